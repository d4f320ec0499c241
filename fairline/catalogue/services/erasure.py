"""Erasing a version, a file or one person. A worker does the work, in turn with the dataset's uploads."""

from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet

from fairline.catalogue import audit, purging
from fairline.catalogue.access import Access, datasets_for, find_dataset
from fairline.catalogue.lookups import find_file, find_version
from fairline.catalogue.models import (
    Copy,
    Dataset,
    Erasure,
    Link,
    Reading,
    StreamPart,
    UploadFile,
    User,
    Version,
    VersionFile,
)
from fairline.catalogue.parts import open_table
from fairline.catalogue.services import erasure_log, mentions
from fairline.catalogue.services.withdrawal import take_down
from fairline.catalogue.storage import local_path
from fairline.catalogue.streams.parts import open_part
from fairline.errors import InputError
from fairline.plain import Json


def preview_person(user: User, slug: str, value: str) -> list[Json]:
    """The files and other places that have the person, here and in the derived datasets that the user maintains."""
    source, matches = find_dataset(user, slug, Access.MAINTAIN), []
    for dataset in _with_derived(user, source):
        traces = _traces(value, dataset, source)
        counts, names = matching_readings(dataset, traces), matching_names(dataset, traces)
        files = VersionFile.objects.filter(Q(reading__in=counts) | Q(name__in=names), version__dataset=dataset)
        matches += [
            {
                "dataset": dataset.slug,
                "version": file.version.number,
                "file": file.name,
                "rows": counts.get(file.reading_id, 1),
            }
            for file in files.select_related("version")
        ]
        matches += [
            {"dataset": dataset.slug, "version": "", "file": place, "rows": count}
            for place, count in _outside_files(dataset, traces).items()
            if count
        ]
    return matches


def _outside_files(dataset: Dataset, traces: list[Json]) -> dict[str, int]:
    return {
        "Readings in no version yet": _unreleased_readings(dataset, traces),
        "Records of recipes, reasons and edits": mentions.in_history(dataset, traces),
    } | {f"Not changed by erasing: {place}": 1 for place in mentions.left_to_edit(dataset, traces)}


def _unreleased_readings(dataset: Dataset, traces: list[Json]) -> int:
    from fairline.anonymisation.traces import rows_with
    from fairline.tables.table import Table

    parts = StreamPart.objects.filter(stream__dataset=dataset, version=None).iterator(50)
    return sum(int(rows_with(Table(open_part(part).collect()), traces, dataset.key).sum()) for part in parts)


@transaction.atomic
def request_erasure(user: User, slug: str, *, version: str = "", file: str = "", value: str = "") -> Erasure:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    if bool(value) == bool(version or file):
        raise InputError("Give a version, a file, or the value that identifies a person.")
    if file:
        return _queued(dataset, user, file=find_file(user, slug, version or "latest", file).file)
    if version:
        withdrawn = dataset.versions.filter(number=version, state=Version.State.WITHDRAWN).first()
        return _queued(dataset, user, version=withdrawn or find_version(user, slug, version))
    erasures = [_queued(one, user, traces=_traces(value, one, dataset)) for one in _with_derived(user, dataset)]
    return erasures[0]


def _queued(dataset: Dataset, user: User, **target: object) -> Erasure:
    erasure = dataset.erasures.create(user=user, **target)
    transaction.on_commit(partial(erasure_log.write_down, erasure))
    audit.note(user, f"erased a {erasure.kind}", dataset)
    erasure_log.queue(erasure)
    return erasure


def _with_derived(user: User, source: Dataset) -> list[Dataset]:
    found = [source]
    for parent in found:  # which grows, so that a dataset derived from a derived one is reached too
        children = Link.objects.filter(parent__dataset=parent).values("child__dataset")
        found += datasets_for(user, Access.MAINTAIN).filter(pk__in=children).exclude(pk__in=[one.pk for one in found])
    return found


def _traces(value: str, dataset: Dataset, source: Dataset) -> list[Json]:
    """A derived dataset may hold its own pseudonyms, or its source's."""
    from fairline.anonymisation.traces import traces_of

    return traces_of(value, dataset.key, {source.key, dataset.key})


def matching_readings(dataset: Dataset, traces: list[Json]) -> dict[int, int]:
    """For each reading that has the person, in how many rows or other places."""
    readings = Reading.objects.filter(file__dataset=dataset).select_related("file__dataset")
    return {reading.pk: count for reading in readings if (count := _in_content(reading, traces, dataset.key))}


def matching_names(dataset: Dataset, traces: list[Json]) -> set[str]:
    """The file names that mention the person. The same bytes may be harmless under another name."""
    from fairline.anonymisation.traces import named_after

    released = VersionFile.objects.filter(version__dataset=dataset).values_list("name", flat=True)
    sent = UploadFile.objects.filter(upload__dataset=dataset).values_list("name", flat=True)
    return named_after([*released, *sent], traces, dataset.key)


def count_matches(name: str, reading: Reading, traces: list[Json], key: bytes) -> int:
    """In a file, or else in its name."""
    from fairline.anonymisation.traces import named_after

    return _in_content(reading, traces, key) or len(named_after([name], traces, key))


def _in_content(reading: Reading, traces: list[Json], key: bytes) -> int:
    from fairline.anonymisation.documents.mentions import Search

    tables = [open_table(stored) for stored in reading.tables.all()]
    return Search(traces, key).in_file(local_path(reading.file.key), _name_of(reading), tables)


def _name_of(reading: Reading) -> str:
    """A reading has no name of its own, and a name's suffix says how to get at the text."""
    named = (model.objects.filter(reading=reading).first() for model in (VersionFile, UploadFile, Copy))
    return next((file.name for file in named if file), "")


@transaction.atomic
def leave_tombstones(dataset: Dataset, versions: QuerySet[Version]) -> list[str]:
    """Erase these versions, and give their numbers. Bytes that another version still has stay."""
    erased = list(versions)
    sent = UploadFile.objects.filter(upload__version__in=erased)
    files = {
        *sent.values_list("file", flat=True),
        *VersionFile.objects.filter(version__in=erased).values_list("file", flat=True),
    }
    VersionFile.objects.filter(version__in=erased).delete()
    sent.delete()
    dataset.uploads.filter(version__in=erased).update(holds=[], steps=[], recipe={}, reason="", remove=[])
    dataset.versions.filter(pk__in=[one.pk for one in erased]).update(withdrawn_because="")
    purging.delete_files(files, unless_in=(VersionFile, UploadFile))
    _forget_listed_values(dataset)
    dataset.save(update_fields=["rules"])
    take_down(dataset, erased, Version.State.ERASED)
    return [version.number for version in erased]


def _forget_listed_values(dataset: Dataset) -> None:
    """Proposed rules quote the values of a column of labels."""
    for field in dataset.rules.get("fields", []):
        field.get("constraints", {}).pop("enum", None)
