"""The job queue."""

import os
import socket
from datetime import datetime, timedelta
from typing import Any

import psutil
from django.db import transaction
from django.db.models import Exists, F, Manager, OuterRef, QuerySet
from django.utils import timezone

from fairline.catalogue.models import (
    Baseline,
    BaselineCheck,
    Change,
    Comparison,
    Dataset,
    Erasure,
    HarvestRun,
    Job,
    Preview,
    SyntheticSample,
    Upload,
)

HEARTBEAT_SECONDS = 5
SILENCE_MEANS_DEATH = timedelta(seconds=60)
MOST_ATTEMPTS = 4

_UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)
# Someone is waiting for these. Nobody is for the checks that follow a release.
_PRIORITIES = {Job.Kind.ERASURE: 2, Job.Kind.UPLOAD: 2, Job.Kind.PREVIEW: 2, Job.Kind.COMPARISON: 1}
# These take long, so everything else goes first.
_PRIORITIES |= dict.fromkeys([Job.Kind.BASELINE, Job.Kind.BASELINE_CHECK, Job.Kind.SAMPLE], -1)
_WAITING: dict[str, Manager[Any]] = {
    Job.Kind.COMPARISON: Comparison.objects,
    Job.Kind.PREVIEW: Preview.objects,
    Job.Kind.ERASURE: Erasure.objects,
    Job.Kind.HARVEST: HarvestRun.objects,
    Job.Kind.BASELINE: Baseline.objects,
    Job.Kind.BASELINE_CHECK: BaselineCheck.objects,
    Job.Kind.SAMPLE: SyntheticSample.objects,
}


def enqueue(kind: Job.Kind, subject: int, lane: str = "", not_before: datetime | None = None) -> None:
    when = {"priority": _PRIORITIES.get(kind, 0), "not_before": not_before or timezone.now()}
    Job.objects.create(kind=kind, subject=subject, lane=lane or f"{kind} {subject}", **when)
    transaction.on_commit(_wake)


def enqueue_for_dataset(kind: Job.Kind, subject: int, dataset_id: int) -> None:
    # Under the dataset's lock, jobs commit in the order of their numbers, which is the order they run in.
    Dataset.objects.select_for_update().get(pk=dataset_id)
    enqueue(kind, subject, lane=f"dataset {dataset_id}")


def _wake() -> None:
    from fairline.catalogue.broker import wake_worker

    wake_worker()


def _startable() -> QuerySet[Job]:
    ahead = Job.objects.filter(state__in=_UNFINISHED, lane=OuterRef("lane"), pk__lt=OuterRef("pk"))
    return Job.objects.filter(~Exists(ahead), state=Job.State.QUEUED, not_before__lte=timezone.now())


def claim() -> Job | None:
    """The next job, now running. The update is conditional, so of two workers only one gets it."""
    while job := _startable().order_by("-priority", "pk").first():
        worker = f"{socket.gethostname()}:{os.getpid()}"
        started = {"state": Job.State.RUNNING, "worker": worker, "heartbeat": timezone.now()}
        if _unchanged(job).update(attempts=F("attempts") + 1, **started):
            job.state, job.attempts = Job.State.RUNNING, job.attempts + 1
            return job
    return None


def _unchanged(job: Job) -> QuerySet[Job]:
    """The job, unless it has been taken, queued again or finished since this copy was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, attempts=job.attempts)


def beat(job: Job) -> None:
    _unchanged(job).update(heartbeat=timezone.now())


def finish(job: Job) -> None:
    _unchanged(job).update(state=Job.State.DONE)


@transaction.atomic
def retry_or_fail(job: Job, cause: str) -> None:
    if job.attempts < MOST_ATTEMPTS:
        pause = timedelta(seconds=(job.attempts - 1) ** 2)
        _unchanged(job).update(state=Job.State.QUEUED, not_before=timezone.now() + pause)
    elif _unchanged(job).update(state=Job.State.FAILED):
        error = f"Processing was tried {job.attempts} times, and {cause}."
        if job.kind == Job.Kind.UPLOAD:
            fail_upload(job.subject, error)
        elif waiting := _WAITING.get(job.kind):
            waiting.filter(pk=job.subject).update(error=error)


@transaction.atomic
def fail_upload(upload_id: int, error: str) -> None:
    from fairline.catalogue.changelog import append_for_upload  # it queues jobs itself

    upload = Upload.objects.filter(pk=upload_id)
    if upload.filter(state=Upload.State.PROCESSING).update(state=Upload.State.FAILED, error=error):
        append_for_upload(Change.Kind.FAILED, upload.get())


def sweep() -> None:
    """Queue the jobs of dead workers again, and make up for lost wake-ups. Call it every few seconds."""
    silent_since = timezone.now() - SILENCE_MEANS_DEATH
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if (job.heartbeat and job.heartbeat < silent_since) or _known_dead(job.worker):
            retry_or_fail(job, "its worker died each time, perhaps for lack of memory")
    if _startable().exists():
        _wake()


def _known_dead(worker: str) -> bool:
    """On this machine there is no need to wait for the heartbeat to run out."""
    host, _, pid = worker.rpartition(":")
    try:
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
