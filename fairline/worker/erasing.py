"""Carrying out an erasure."""

from django.db import transaction
from django.db.models import Q

from fairline.anonymisation.traces import rows_with
from fairline.catalogue import purging
from fairline.catalogue.models import Comparison, Dataset, Erasure, Reading, Upload, UploadFile, Version, VersionFile
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.erasure import bury, matching_readings
from fairline.tables.table import Table
from fairline.toolkit.recipes import Run
from fairline.worker.pipeline import process_upload
from fairline.worker.storing import Store, result_name


def erase(erasure_id: int) -> None:
    erasure = Erasure.objects.select_related("dataset__latest").get(pk=erasure_id)
    if erasure.erased is None:
        _erase(erasure, erasure.dataset)
    if erasure.cleaned_id:
        process_upload(erasure.cleaned_id)
    purging.empty_log()


def _erase(erasure: Erasure, dataset: Dataset) -> None:
    if erasure.traces:
        readings = set(matching_readings(dataset, erasure.traces))
    else:
        readings = set(Reading.objects.filter(file=erasure.file_id).values_list("pk", flat=True))
    having = VersionFile.objects.filter(reading__in=readings).values("version")
    versions = dataset.versions.filter(Q(pk__in=having) | Q(pk=erasure.version_id), state=Version.State.RELEASED)
    stale = dataset.latest if readings and dataset.latest in versions else None
    remaining = _remaining(erasure, stale, readings) if stale else []
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().get(pk=dataset.pk)
        if not Erasure.objects.filter(pk=erasure.pk, erased__isnull=True).exists():
            return  # another run of the same job got here first
        _empty_uploads(dataset, readings, originals=bool(erasure.traces))
        if remaining:
            erasure.cleaned = dataset.uploads.create(user=erasure.user, confirm=True)
            for file in remaining:
                file.upload = erasure.cleaned
            UploadFile.objects.bulk_create(remaining)
            dataset.latest = None  # the cleaned version must not take on the files of an older one
        erasure.erased = bury(dataset, versions)
        erasure.save(update_fields=["erased", "cleaned"])


def _remaining(erasure: Erasure, latest: Version, readings: set[int]) -> list[UploadFile]:
    """The latest version's files without the person's rows. An attachment that has the person is left out."""
    store, files = Store(erasure.dataset), []
    for file in latest.files.select_related("reading"):
        if file.reading_id not in readings:
            files.append(UploadFile(name=file.name, file_id=file.file_id, reading=file.reading))
        elif erasure.traces:
            tables = [open_table(stored).loaded() for stored in file.reading.tables.all()]
            for table in tables:
                rest = Table(table.to_polars().filter(~rows_with(table, erasure.traces, erasure.dataset.key)))
                name = result_name(file.name, table.name if len(tables) > 1 else "")
                reading = store.made(Run(rest), name, erasure.dataset.rules)
                files.append(UploadFile(name=name, file=reading.file, reading=reading, made=True))
    return files


def _empty_uploads(dataset: Dataset, readings: set[int], *, originals: bool) -> None:
    """Originals and failed uploads have no tables to search, so a person's erasure takes them all."""
    files = UploadFile.objects.filter(upload__dataset=dataset)
    unsearched = Q(reading=None) & ~Q(upload__state=Upload.State.PROCESSING) if originals else Q(pk=None)
    doomed = files.filter(Q(reading__in=readings) | unsearched)
    unreleased = list(dataset.uploads.filter(pk__in=doomed.values("upload"), version=None).values_list("pk", flat=True))
    Comparison.objects.filter(upload__in=unreleased).delete()
    dataset.uploads.filter(pk__in=doomed.values("upload")).update(holds=[], error="")
    dataset.uploads.filter(pk__in=unreleased).update(state=Upload.State.DISCARDED, steps=[])
    purging.drop(doomed)
    purging.delete_files(Reading.objects.filter(pk__in=readings).values_list("file", flat=True), [VersionFile])
