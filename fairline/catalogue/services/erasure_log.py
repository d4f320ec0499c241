"""A record of erasures outside the database, so that restoring a backup does not undo them."""

import json
import os
from contextlib import suppress

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from fairline.catalogue import jobs
from fairline.catalogue.models import Dataset, Erasure, Job, User
from fairline.plain import Json

FOLDER = "erasures"


def queue(erasure: Erasure) -> None:
    jobs.enqueue_for_dataset(Job.Kind.ERASURE, erasure.pk, erasure.dataset_id)


def write_down(erasure: Erasure) -> None:
    if settings.IN_BUCKET:
        with suppress(OSError):  # its job does this too, and waits for the store
            keep_in_bucket(erasure)
        return
    with settings.ERASURE_LOG.open("a", encoding="utf-8") as log:
        log.write(_line(erasure))
        log.flush()
        os.fsync(log.fileno())


def keep_in_bucket(erasure: Erasure) -> None:
    """Hosts share no folder, and an object cannot be appended to, so each erasure is one."""
    if settings.IN_BUCKET and not default_storage.exists(key := f"{FOLDER}/{erasure.uuid}.json"):
        default_storage.save(key, ContentFile(_line(erasure).encode()))


def _line(erasure: Erasure) -> str:
    entry = {
        "uuid": str(erasure.uuid),
        "dataset": str(erasure.dataset.uuid),
        "user": erasure.user.username,
        "version": erasure.version.number if erasure.version else "",
        "file": erasure.file.sha256 if erasure.file else "",
        "traces": erasure.traces,
    }
    return json.dumps(entry) + "\n"


def lines() -> list[str]:
    """Oldest first. An installation that has moved to a bucket has both kinds."""
    found = settings.ERASURE_LOG.read_text(encoding="utf-8").splitlines() if settings.ERASURE_LOG.exists() else []
    keys = [f"{FOLDER}/{name}" for name in default_storage.listdir(FOLDER)[1]] if settings.IN_BUCKET else []
    for key in sorted(keys, key=default_storage.get_modified_time):
        with default_storage.open(key) as entry:
            found.append(entry.read().decode().strip())
    return found


def erase_again() -> None:
    """Queue the erasures that the database does not know of."""
    for entry in map(json.loads, lines()):
        dataset = Dataset.objects.filter(uuid=entry["dataset"]).first()
        if dataset and not dataset.erasures.filter(uuid=entry["uuid"]).exists():
            _repeat(entry, dataset)


@transaction.atomic
def _repeat(entry: Json, dataset: Dataset) -> None:
    erasure = dataset.erasures.create(
        uuid=entry["uuid"],
        # The backup may be older than the account.
        user=User.objects.filter(username=entry["user"]).first() or User.objects.earliest("pk"),
        version=dataset.versions.filter(number=entry["version"]).first(),
        file=dataset.files.filter(sha256=entry["file"]).first(),
        traces=entry["traces"],
    )
    queue(erasure)
