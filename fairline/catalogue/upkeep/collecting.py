"""Deleting what a crash or a refused upload left behind."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from fairline.catalogue import jobs, keys, purging
from fairline.catalogue.models import Change, Dataset, File, Installation, Job

# Bytes are stored before the row that uses them is committed. No request or job takes this long over it.
GRACE = timedelta(days=1)
_EVERY = timedelta(days=1)


def collect_if_due() -> None:
    due = Installation.objects.filter(collected__lte=timezone.now() - _EVERY)
    if due.exists():
        with transaction.atomic():
            if due.update(collected=timezone.now()):
                jobs.enqueue(Job.Kind.COLLECTION, 0)


def collect_as_job(_: int) -> None:
    collect()


def collect() -> int:
    """How many files were deleted."""
    before = timezone.now() - GRACE
    return _drop_unused_rows(before) + _drop_unnamed_bytes(before)


def _drop_unused_rows(before: datetime) -> int:
    unused, count = File.objects.filter(~keys.in_use(), touched__lt=before), 0
    for dataset in set(unused.values_list("dataset", flat=True)):
        with transaction.atomic():
            Dataset.objects.select_for_update().filter(pk=dataset).first()  # an upload touches the row under this lock
            count += unused.filter(dataset=dataset).delete()[1].get(File._meta.label, 0)
    return count


def _drop_unnamed_bytes(before: datetime) -> int:
    # The store is listed first, so a key that gains its row meanwhile is seen to have one.
    unnamed = set(keys.stored_keys())
    unnamed -= {named.key for named in keys.needed()}
    count = 0
    for key in sorted(unnamed):
        with suppress(FileNotFoundError):
            if _is_ours(key) and default_storage.get_modified_time(key) < before:
                count += purging.delete_bytes(key)
    return count


def _is_ours(key: str) -> bool:
    """A store that is opened with the wrong database must lose nothing, so the dataset must be or have been here."""
    folder = key.partition("/")[0]
    try:
        uuid = UUID(folder)
    except ValueError:
        return folder == "transfers"
    return Dataset.objects.filter(uuid=uuid).exists() or Change.everything.filter(dataset=uuid).exists()
