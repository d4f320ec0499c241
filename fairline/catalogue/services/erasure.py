"""Erasing a version, a file or one person. A worker does the work, in turn with the dataset's uploads."""

from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from fairline.catalogue import changelog, purging
from fairline.catalogue.access import Access, Visitor, datasets_for, find_dataset
from fairline.catalogue.lookups import find_file, find_version
from fairline.catalogue.models import (
    Change,
    Comparison,
    Dataset,
    Erasure,
    Link,
    Reading,
    UploadFile,
    User,
    Version,
    VersionFile,
)
from fairline.catalogue.parts import open_table
from fairline.catalogue.services import erasure_log
from fairline.catalogue.storage import local_path
from fairline.errors import InputError
from fairline.plain import Json

_NOTICES_LAST = timedelta(days=90)


def erasures_to_tell(user: Visitor) -> list[Erasure]:
    """Those who were granted the data may still hold copies of what was erased."""
    recent = Erasure.objects.filter(dataset__grants__user__pk=user.pk or 0, created__gt=timezone.now() - _NOTICES_LAST)
    return [erasure for erasure in recent.select_related("dataset") if erasure.erased]


def preview_person(user: User, slug: str, value: str) -> list[Json]:
    """The files that would be erased, here and in the derived datasets that the user maintains."""
    source, matches = find_dataset(user, slug, Access.MAINTAIN), []
    for dataset in _with_derived(user, source):
        counts = matching_readings(dataset, _traces(value, dataset, source))
        files = VersionFile.objects.filter(reading__in=counts).select_related("version")
        matches += [
            {
                "dataset": dataset.slug,
                "version": file.version.number,
                "file": file.name,
                "rows": counts[file.reading_id],
            }
            for file in files
        ]
    return matches


@transaction.atomic
def request_erasure(user: User, slug: str, *, version: str = "", file: str = "", value: str = "") -> Erasure:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    if bool(value) == bool(version or file):
        raise InputError("Give a version, a file, or the value that identifies a person.")
    if file:
        return _queued(dataset, user, file=find_file(user, slug, version or "latest", file).file)
    if version:
        return _queued(dataset, user, version=find_version(user, slug, version))
    erasures = [_queued(one, user, traces=_traces(value, one, dataset)) for one in _with_derived(user, dataset)]
    return erasures[0]


def _queued(dataset: Dataset, user: User, **target: object) -> Erasure:
    erasure = dataset.erasures.create(user=user, **target)
    transaction.on_commit(partial(erasure_log.write_down, erasure))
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
    """For each reading that has the person, in how many rows or lines."""
    readings = Reading.objects.filter(file__dataset=dataset).select_related("file__dataset")
    return {reading.pk: count for reading in readings if (count := count_matches(reading, traces, dataset.key))}


def count_matches(reading: Reading, traces: list[Json], key: bytes) -> int:
    from fairline.anonymisation.traces import lines_with, rows_with

    if tables := reading.tables.all():
        return sum(int(rows_with(open_table(stored), traces, key).sum()) for stored in tables)
    return lines_with(local_path(reading.file.key), traces, key)


@transaction.atomic
def bury(dataset: Dataset, versions: QuerySet[Version]) -> list[str]:
    """Leave tombstones of these versions. Bytes that another version still has stay."""
    buried = list(versions)
    sent = UploadFile.objects.filter(upload__version__in=buried)
    files = {
        *sent.values_list("file", flat=True),
        *VersionFile.objects.filter(version__in=buried).values_list("file", flat=True),
    }
    Comparison.objects.filter(Q(old__in=buried) | Q(new__in=buried)).delete()
    Link.objects.filter(Q(child__in=buried) | Q(parent__in=buried)).delete()
    VersionFile.objects.filter(version__in=buried).delete()
    sent.delete()
    dataset.uploads.filter(version__in=buried).update(holds=[], steps=[], recipe={}, reason="", remove=[])
    dataset.versions.filter(pk__in=[one.pk for one in buried]).update(state=Version.State.ERASED, steps=[])
    purging.delete_files(files, unless_in=(VersionFile, UploadFile))
    _forget_listed_values(dataset)
    if dataset.latest in buried:
        dataset.latest = dataset.versions.filter(state=Version.State.RELEASED).first()
    dataset.save(update_fields=["latest", "rules"])
    for version in buried:
        changelog.record(Change.Kind.ERASED, dataset, version.number)
    return [version.number for version in buried]


def _forget_listed_values(dataset: Dataset) -> None:
    """Proposed rules quote the values of a column of labels."""
    for field in dataset.rules.get("fields", []):
        field.get("constraints", {}).pop("enum", None)
