"""Deleting bytes, with everything that was computed from them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone

from fairline.catalogue.models import (
    Baseline,
    ChangeIndex,
    Copy,
    File,
    StoredCollection,
    StoredTable,
    StreamPart,
    SyntheticSample,
    Transfer,
    UploadFile,
    VersionFile,
)


@receiver(pre_delete, sender=File)
@receiver(pre_delete, sender=StoredTable)
@receiver(pre_delete, sender=ChangeIndex)
@receiver(pre_delete, sender=Transfer)
@receiver(pre_delete, sender=Baseline)
@receiver(pre_delete, sender=SyntheticSample)
@receiver(pre_delete, sender=StoredCollection)
def _delete_stored(
    instance: File | StoredTable | StoredCollection | ChangeIndex | Transfer | Baseline | SyntheticSample, **_: Any
) -> None:
    for key in [instance.key] if isinstance(instance, File) else instance.parts:
        transaction.on_commit(partial(default_storage.delete, key))


@receiver(pre_delete, sender=StreamPart)
def _delete_readings(instance: StreamPart, **_: Any) -> None:
    for key in filter(None, [instance.key, instance.fingerprints]):
        transaction.on_commit(partial(default_storage.delete, key))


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


def delete_files(files: Iterable[int], unless_in: Iterable[Any]) -> None:
    unused = File.objects.filter(pk__in=files)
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
