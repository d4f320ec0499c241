"""A record of erasures outside the database, so that restoring a backup does not undo them."""

import json
import os
from contextlib import suppress

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from fairline.catalogue import jobs, purging
from fairline.catalogue.keys import ERASURES as FOLDER
from fairline.catalogue.models import Comparison, Dataset, Erasure, Job, Upload, User, Version
from fairline.catalogue.streams.cuts import drop_discarded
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
        "uploads": _uploads_behind(erasure),
    }
    return json.dumps(entry)


def _uploads_behind(erasure: Erasure) -> list[str]:
    """A backup may have them from before they became the version, or made the file."""
    if not erasure.version_id and not erasure.file_id:
        return []
    having = {"version": erasure.version_id} if erasure.version_id else {"files__file": erasure.file_id}
    return sorted({str(uuid) for uuid in erasure.dataset.uploads.filter(**having).values_list("uuid", flat=True)})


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
    Dataset.lock(dataset.pk)
    erasure = dataset.erasures.create(
        uuid=entry["uuid"],
        # The backup may be older than the account.
        user=User.objects.filter(username=entry["user"]).first() or User.objects.earliest("pk"),
        version=_version_meant(entry, dataset),
        file=dataset.files.filter(sha256=entry["file"]).first(),
        traces=entry["traces"],
    )
    if not erasure.file:  # a file that is here is erased wherever it is, which spares the rest of its upload
        for upload in dataset.uploads.filter(uuid__in=entry.get("uploads", []), version=None):
            _discard(upload)
    queue(erasure)


def _version_meant(entry: Json, dataset: Dataset) -> Version | None:
    """By its uploads where the entry has them, since a restored catalogue gives its numbers out again."""
    if entry["version"] and entry.get("uploads"):
        return dataset.versions.filter(uploads__uuid__in=entry["uploads"]).first()
    return dataset.versions.filter(number=entry["version"]).first()


def _discard(upload: Upload) -> None:
    blank = {"holds": [], "steps": [], "recipe": {}, "reason": "", "remove": [], "error": ""}
    Upload.objects.filter(pk=upload.pk).update(state=Upload.State.DISCARDED, **blank)
    Comparison.objects.filter(upload=upload).delete()
    drop_discarded(upload)
    purging.drop(upload.files.all())
