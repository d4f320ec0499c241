"""Carrying out an erasure."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Model, Q

from fairline.anonymisation.traces import named_after, rows_with
from fairline.catalogue import changelog, purging
from fairline.catalogue.models import (
    Change,
    Comparison,
    Dataset,
    Erasure,
    Reading,
    Upload,
    UploadFile,
    Version,
    VersionFile,
)
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.erasure import leave_tombstones, matching_names, matching_readings
from fairline.catalogue.services.erasure_log import keep_in_bucket
from fairline.catalogue.services.mentions import blank_history
from fairline.catalogue.streams.cuts import period_files
from fairline.tables.table import Table
from fairline.toolkit.recipes import Run
from fairline.worker.erasing_streams import StreamErasure
from fairline.worker.pipeline import process_upload
from fairline.worker.storing import Store, result_name


def erase(erasure_id: int) -> None:
    erasure = Erasure.objects.select_related("dataset__latest").get(pk=erasure_id)
    if erasure.erased is None:
        keep_in_bucket(erasure)
        _erase(erasure, erasure.dataset)
    if erasure.cleaned_id:
        process_upload(erasure.cleaned_id)
    purging.empty_log()


def _erase(erasure: Erasure, dataset: Dataset) -> None:
    if erasure.traces:
        readings, names = set(matching_readings(dataset, erasure.traces)), matching_names(dataset, erasure.traces)
        _forget_names(erasure, dataset)
    else:
        readings, names = set(Reading.objects.filter(file=erasure.file_id).values_list("pk", flat=True)), set()
    having = VersionFile.objects.filter(Q(reading__in=readings) | Q(name__in=names)).values("version")
    versions = dataset.versions.filter(Q(pk__in=having) | Q(pk=erasure.version_id)).exclude(state=Version.State.ERASED)
    stale = dataset.latest if (readings or names) and dataset.latest in versions else None
    remaining = _remaining(erasure, stale, readings, names) if stale else []
    stream = StreamErasure(erasure, dataset.stream) if hasattr(dataset, "stream") else None
    remaining += stream.prepare(versions) if stream else []
    with transaction.atomic():
        dataset = Dataset.lock(dataset.pk)
        if not Erasure.objects.filter(pk=erasure.pk, erased__isnull=True).exists():
            return  # another run of the same job got here first
        _empty_uploads(dataset, readings, names, originals=bool(erasure.traces))
        if remaining:
            erasure.cleaned = dataset.uploads.create(user=erasure.user, confirm=True)
            for file in remaining:
                file.upload = erasure.cleaned
            UploadFile.objects.bulk_create(remaining)
        if remaining and stale:
            dataset.latest = None  # the cleaned version must not take on the files of an older one
        if stream:
            stream.carry_out()
        erasure.erased = leave_tombstones(dataset, versions)
        erasure.save(update_fields=["erased", "cleaned"])


def _remaining(erasure: Erasure, latest: Version, readings: set[int], names: set[str]) -> list[UploadFile]:
    """The latest version's files without the person. Of a file that has them, only the tables are kept."""
    files, taken = [], set(latest.files.values_list("name", flat=True))
    for file in latest.files.exclude(name__in=names).exclude(pk__in=period_files(latest)).select_related("reading"):
        if file.reading_id not in readings:
            files.append(UploadFile(name=file.name, file_id=file.file_id, reading=file.reading))
        elif erasure.traces:
            taken.remove(file.name)
            files += _cleaned_tables(erasure, file, taken)
    return files


def _cleaned_tables(erasure: Erasure, file: VersionFile, taken: set[str]) -> Iterator[UploadFile]:
    """A sheet or a column that is named after someone is about them, so it goes whole."""
    dataset, tables = erasure.dataset, [open_table(stored) for stored in file.reading.tables.all()]
    for table in tables:
        theirs = named_after([table.name, *table.names], erasure.traces, dataset.key)
        if table.name not in theirs and (columns := [name for name in table.names if name not in theirs]):
            kept = Table(table.select(columns))
            rest = Table(kept.to_polars().filter(~rows_with(kept, erasure.traces, dataset.key)))
            name = result_name(file.name, table.name if len(tables) > 1 else "", taken)
            reading = Store(dataset).made(Run(rest), name, dataset.rules)
            yield UploadFile(name=name, file=reading.file, reading=reading, made=True)


@transaction.atomic
def _forget_names(erasure: Erasure, dataset: Dataset) -> None:
    """Settings quote headings, names and values. A rule that stayed would name its column again, as missing."""
    settings = ["rules", "units", "column_notes", "decisions", "kept_values", "reading_options"]
    dataset.refresh_from_db(fields=settings, from_queryset=Dataset.objects.select_for_update())
    changed = [_forget_in(erasure, dataset, settings), blank_history(dataset, erasure.traces)]
    changed += [_forget_in(erasure, version, ["units"]) for version in dataset.versions.all()]
    for upload in dataset.uploads.all():
        _forget_in(erasure, upload, ["options", "remove", "treatments"])
    if any(changed):  # some of these are published, and there may be no version to erase
        changelog.record(Change.Kind.EDITED, dataset)


def _forget_in(erasure: Erasure, row: Model, fields: list[str]) -> bool:
    rests = {field: _without_names(erasure, getattr(row, field)) for field in fields}
    changed = [field for field, rest in rests.items() if rest != getattr(row, field)]
    for field in changed:
        setattr(row, field, rests[field])
    row.save(update_fields=changed)
    return bool(changed)


def _without_names(erasure: Erasure, value: Any) -> Any:
    if not value or not isinstance(value, dict | list):
        return value
    labels = [str(item.get("name", item.get("value", "")) if isinstance(item, dict) else item) for item in value]
    theirs = named_after(labels, erasure.traces, erasure.dataset.key)
    if isinstance(value, dict):
        return {key: _without_names(erasure, item) for key, item in value.items() if key not in theirs}
    return [_without_names(erasure, item) for item, label in zip(value, labels, strict=True) if label not in theirs]


def _empty_uploads(dataset: Dataset, readings: set[int], names: set[str], *, originals: bool) -> None:
    """Originals and failed uploads have no tables to search, so a person's erasure takes them all."""
    files = UploadFile.objects.filter(upload__dataset=dataset)
    unsearched = Q(reading=None) & ~Q(upload__state=Upload.State.PROCESSING) if originals else Q(pk=None)
    doomed = files.filter(Q(reading__in=readings) | Q(name__in=names, reading__isnull=False) | unsearched)
    unreleased = list(dataset.uploads.filter(pk__in=doomed.values("upload"), version=None).values_list("pk", flat=True))
    Comparison.objects.filter(upload__in=unreleased).delete()
    dataset.uploads.filter(pk__in=doomed.values("upload")).update(holds=[], error="")
    dataset.uploads.filter(pk__in=unreleased).update(state=Upload.State.DISCARDED, steps=[])
    purging.drop(doomed)
    purging.delete_files(Reading.objects.filter(pk__in=readings).values_list("file", flat=True), [VersionFile])
