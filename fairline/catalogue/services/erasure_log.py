"""A record of erasures outside the database, so that restoring a backup does not undo them."""

import json
import os

from django.conf import settings
from django.db import transaction

from fairline.catalogue import jobs
from fairline.catalogue.models import Dataset, Erasure, Job, User
from fairline.plain import Json


def queue(erasure: Erasure) -> None:
    jobs.enqueue_for_dataset(Job.Kind.ERASURE, erasure.pk, erasure.dataset_id)


def write_down(erasure: Erasure) -> None:
    entry = {
        "uuid": str(erasure.uuid),
        "dataset": str(erasure.dataset.uuid),
        "user": erasure.user.username,
        "version": erasure.version.number if erasure.version else "",
        "file": erasure.file.sha256 if erasure.file else "",
        "traces": erasure.traces,
    }
    with settings.ERASURE_LOG.open("a", encoding="utf-8") as log:
        log.write(json.dumps(entry) + "\n")
        log.flush()
        os.fsync(log.fileno())


def erase_again() -> None:
    """Queue the erasures that the database does not know of."""
    lines = settings.ERASURE_LOG.read_text(encoding="utf-8").splitlines() if settings.ERASURE_LOG.exists() else []
    for entry in map(json.loads, lines):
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
