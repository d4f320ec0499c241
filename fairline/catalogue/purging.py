"""Deleting bytes, with everything that was computed from them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.db.models.signals import pre_delete
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.keys import HOLDERS
from fairline.catalogue.models import Copy, Dataset, File, Job, Transfer, UploadFile, VersionFile


def _delete_stored(sender: type[Model], instance: Model, **_: Any) -> None:
    for key in HOLDERS[sender].keys_of(instance):
        transaction.on_commit(partial(_delete_or_collect, key))


def _delete_or_collect(key: str) -> None:
    """The rows are gone for good, so a store that is away must not fail the caller. The job waits for it."""
    try:
        delete_bytes(key)
    except OSError:
        if not Job.objects.filter(kind=Job.Kind.COLLECTION, state=Job.State.QUEUED).exists():
            jobs.enqueue(Job.Kind.COLLECTION, 0)


for _model in HOLDERS:
    pre_delete.connect(_delete_stored, _model)


def delete_bytes(key: str) -> bool:
    """Only an original's key can be taken again, by the same bytes arriving. They then stay."""
    dataset, original, sha256 = key.partition("/files/")
    if not original:
        default_storage.delete(key)
        return True
    with transaction.atomic():
        locked = Dataset.objects.select_for_update().filter(uuid=dataset).first()  # as `store_file` does
        if locked and locked.files.filter(sha256=sha256).exists():
            return False
        default_storage.delete(key)
    return True


def expiry() -> datetime:
    return timezone.now() + timedelta(days=settings.ORIGINALS_DAYS)


@transaction.atomic
def drop(named: QuerySet[UploadFile] | QuerySet[Copy]) -> None:
    """Take these out of their uploads, and delete the bytes that nothing else uses."""
    files = {*named.values_list("file", flat=True)}
    if named.model is UploadFile:
        files |= {*Copy.objects.filter(original__in=named.values("pk")).values_list("file", flat=True)}
    named.delete()
    delete_files(files, unless_in=(VersionFile, UploadFile, Copy))


@transaction.atomic
def delete_files(files: Iterable[int], unless_in: Iterable[Any]) -> None:
    """They are locked first, or deleting one could cascade to an upload of the same bytes that has just been taken."""
    locked = File.objects.filter(pk__in=files).order_by("pk").select_for_update()
    unused = File.objects.filter(pk__in=list(locked.values_list("pk", flat=True)))
    for model in unless_in:
        unused = unused.exclude(pk__in=model.objects.values("file"))
    unused.delete()


def drop_expired() -> None:
    if (abandoned := Transfer.objects.filter(expires__lte=timezone.now())).exists():
        abandoned.delete()
    if (expired := UploadFile.objects.filter(expires__lte=timezone.now())).exists():
        drop(expired)
        empty_log()


def empty_log() -> None:
    """SQLite's write-ahead log keeps old copies of the pages that were changed."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
