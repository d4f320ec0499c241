"""`fairline.apply`, on a table, an image collection or other files."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError
from fairline.plain import Json, read_text
from fairline.toolkit.inputs import files_below, is_path, read

if TYPE_CHECKING:
    from fairline.anonymisation.media.batch import Copies
    from fairline.toolkit.images import Augmented
    from fairline.toolkit.recipes import Recipe, Run


def apply(
    source: Any,
    operation: str | None = None,
    /,
    *,
    out: str | PathLike[str] | None = None,
    recipe: Any = None,
    effort: str | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> "Run | Copies | Augmented":
    """Run one operation with its parameters, or a recipe: a list of steps, a map with `steps`, or its file.

    The result has the new `table`, the `steps` with their reports and costs, and the `marks`. `out` is a file
    to write the table to. `anonymise` also copies a picture, a video, a text or a folder of them to `out`, with
    `style` and `keep_sound`; that result has the `files` and those `skipped`. `augment` writes an image collection
    to `out`, and its result has only the `steps`.
    """
    from fairline.tables.writing import write_table, writer_for
    from fairline.toolkit.recipes import run_recipe

    if recipe is None and operation == "augment":
        return augmented(source, out, parameters, seed)
    if recipe is None and makes_copies(source, operation, out):
        return anonymised_copies(Path(source), out, parameters)
    if out is not None:
        writer_for(Path(out).suffix)
    run = run_recipe(recipe_from(operation, parameters, recipe, effort, seed), read(source))
    if out is not None:
        write_table(run.table, Path(out))
    return run


def augmented(source: Any, out: str | PathLike[str] | None, parameters: Json, seed: int | None) -> "Augmented":
    from fairline.toolkit.images import augment_settings, augment_to

    if out is None or not is_path(source):
        raise InputError("augment takes the path of an image collection, and out, the zip or folder to write.")
    return augment_to(Path(source), Path(out), augment_settings(parameters | {"seed": seed or 0}))


def makes_copies(source: Any, operation: str | None, out: str | PathLike[str] | None) -> bool:
    """A text file may hold a table, so there the name of the result tells which is meant."""
    if operation != "anonymise" or not is_path(source):
        return False
    from fairline.anonymisation.media import is_media
    from fairline.anonymisation.scan import is_plain_text

    path = Path(source)
    as_text = out is not None and is_plain_text(path.name) and is_plain_text(Path(out).name)
    return as_text or path.is_dir() or is_media(path.name)


def anonymised_copies(source: Path, out: str | PathLike[str] | None, parameters: Json) -> "Copies":
    from pydantic import ValidationError

    from fairline.anonymisation.media.batch import Covering, copy_file, copy_folder
    from fairline.toolkit.operations import explain

    if out is None:
        raise InputError("Say where to write the copy, with out.")
    try:
        covering = Covering.model_validate(parameters)
    except ValidationError as error:
        raise InputError(f"anonymise: {explain(error)}") from error
    if source.is_dir():
        return copy_folder(source, files_below(source), Path(out), covering)
    return copy_file(source, Path(out), covering)


def recipe_from(operation: str | None, parameters: Json, recipe: Any, effort: str | None, seed: int | None) -> "Recipe":
    from fairline.toolkit.recipes import Recipe

    if (operation is None) == (recipe is None) or (parameters and operation is None):
        raise InputError("Give either an operation, with its parameters, or a recipe.")
    parsed = Recipe.parse(
        [{operation: parameters}] if operation else read_text(Path(recipe)) if is_path(recipe) else recipe
    )
    overrides = {name: value for name, value in (("effort", effort), ("seed", seed)) if value is not None}
    return Recipe.parse(parsed.to_json() | overrides)
