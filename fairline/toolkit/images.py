"""Profiling, comparing and augmenting image collections on disk."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fairline.errors import InputError
from fairline.learning.images.archives import drafted, is_collection, opened, write_folder, write_zip
from fairline.learning.images.operation import Augment
from fairline.meter import metered
from fairline.parameters import parameters_of
from fairline.plain import Json, plain
from fairline.tables.limits import MAX_ARCHIVE_MEMBERS
from fairline.toolkit.operations import explain
from fairline.versioning.images import compare_collections


@dataclass
class Augmented:
    steps: list[Json]


def describe_augment() -> Json:
    about = {"description": inspect.getdoc(Augment), "parameters": parameters_of(Augment)}
    return {"name": Augment.name} | about | {"schema": Augment.model_json_schema()}


def augment_settings(parameters: Any) -> Augment:
    try:
        return Augment.model_validate(parameters)
    except ValidationError as error:
        raise InputError(f"{Augment.name}: {explain(error)}") from error


def profile_images(source: Path) -> Json:
    from fairline.learning.images.checks import profile_collection
    from fairline.learning.images.reading import read_collection

    return profile_collection(read_collection(source))


def compare_images(old: Path, new: Path) -> Json:
    from fairline.learning.images.reading import checksum_of, read_files

    sides, contents = [], []
    for path in (old, new):
        with opened(path) as files:
            sides.append(read_files(files).reference())
            contents.append({name: checksum_of(file) for name, file in files.items()})
    result: Json = plain(compare_collections(*sides, identical=contents[0] == contents[1]))
    return result


def augment_to(source: Path, out: Path, settings: Augment) -> Augmented:
    """`out` is a zip, or else a new folder."""
    if not is_collection(source):
        raise InputError(f"augment needs an image collection, as a zip or a folder, and {source} is not one.")
    with drafted(out, source) as draft:
        return Augmented([run_augment(source, draft, settings, zipped=out.suffix.lower() == ".zip")])


def run_augment(
    source: Path, target: Path, settings: Augment, *, zipped: bool, progress: Callable[[float], None] = lambda _: None
) -> Json:
    """Write the result, and give the record of the step."""
    from fairline.learning.images.augmenting import Augmentation

    with metered() as cost, opened(source) as files:
        plan = Augmentation.plan(files, settings)
        if zipped and plan.file_count > MAX_ARCHIVE_MEMBERS:
            raise InputError(
                f"The result would have {plan.file_count:,} files, and the limit for a zip is {MAX_ARCHIVE_MEMBERS:,}. "
                "Lower target or most_copies."
            )
        (write_zip if zipped else write_folder)(plan.entries(progress), target)
    step = {"operation": Augment.name, "parameters": settings.model_dump(exclude={"seed"}), "effort": "balanced"}
    return step | {"seed": settings.seed, "summary": plan.summary(), "report": plan.report(), "cost": plain(cost)}
