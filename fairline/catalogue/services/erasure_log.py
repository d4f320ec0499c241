"""A record of erasures outside the database, so that restoring a backup does not undo them."""

import json
import os
from contextlib import suppress

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from fairline.catalogue import jobs
from fairline.catalogue.keys import ERASURES as FOLDER
from fairline.catalogue.models import Dataset, Erasure, Job, User
from fairline.plain import Json


def queue(erasure: Erasure) -> None:
    jobs.enqueue_for_dataset(Job.Kind.ERASURE, erasure.pk, erasure.dataset_id)


def write_down(erasure: Erasure) -> None:
    if not settings.IN_BUCKET:
        add([_line(erasure)])
    with suppress(OSError):  # its job does this too, and waits for the store
        keep_in_bucket(erasure)


def keep_in_bucket(erasure: Erasure) -> None:
    if settings.IN_BUCKET:
        add([_line(erasure)])


def add(entries: list[str]) -> None:
    if not settings.IN_BUCKET:
        with settings.ERASURE_LOG.open("a", encoding="utf-8") as log:
            log.writelines(f"{entry}\n" for entry in entries)
            log.flush()
            os.fsync(log.fileno())
        return
    # Hosts share no folder, and an object cannot be appended to, so each erasure is one.
    for entry in entries:
        if not default_storage.exists(key := f"{FOLDER}/{json.loads(entry)['uuid']}.json"):
            default_storage.save(key, ContentFile(entry.encode()))


def _line(erasure: Erasure) -> str:
    entry = {
        "uuid": str(erasure.uuid),
        "dataset": str(erasure.dataset.uuid),
        "user": erasure.user.username,
        "version": erasure.version.number if erasure.version else "",
        "file": erasure.file.sha256 if erasure.file else "",
        "traces": erasure.traces,
    }
    return json.dumps(entry)


def lines() -> list[str]:
    """Oldest first. An installation that has moved to a bucket has both kinds."""
    text = settings.ERASURE_LOG.read_text(encoding="utf-8") if settings.ERASURE_LOG.exists() else ""
    found = text.split("\n")[:-1]  # a line without its end is still being written
    keys = [f"{FOLDER}/{name}" for name in default_storage.listdir(FOLDER)[1]] if settings.IN_BUCKET else []
    for key in sorted(keys, key=default_storage.get_modified_time):
        with default_storage.open(key) as entry:
            found.append(entry.read().decode())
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
