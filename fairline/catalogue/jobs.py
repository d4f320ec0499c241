"""The job queue."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, Manager, OuterRef, QuerySet
from django.utils import timezone

from fairline.catalogue.job_lengths import is_long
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
    Worker,
)
from fairline.catalogue.outages import Outage
from fairline.catalogue.processes import known_dead, own_name

HEARTBEAT_SECONDS = 5
MOST_ATTEMPTS = 4
LONG_SECONDS = 30
KEPT_FOR = timedelta(days=7)

_SILENCE = timedelta(seconds=45)
_LAST_CHANCE = timedelta(seconds=15)
_LONGEST_PAUSE_SECONDS = 60
_PRUNED_AT_ONCE = 500
_DIED = "its worker died each time, perhaps for lack of memory"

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
    long = is_long(kind, subject)
    Job.objects.create(kind=kind, subject=subject, lane=lane or f"{kind} {subject}", long=long, **when)
    transaction.on_commit(_wake)


def enqueue_for_dataset(kind: Job.Kind, subject: int, dataset_id: int) -> None:
    # Under the dataset's lock, jobs commit in the order of their numbers, which is the order they run in.
    Dataset.lock(dataset_id)
    enqueue(kind, subject, lane=f"dataset {dataset_id}")


def _wake() -> None:
    from fairline.catalogue.broker import wake_worker

    wake_worker()


def _startable() -> QuerySet[Job]:
    ahead = Job.objects.filter(state__in=_UNFINISHED, lane=OuterRef("lane"), pk__lt=OuterRef("pk"))
    due = Job.objects.filter(~Exists(ahead), state=Job.State.QUEUED, not_before__lte=timezone.now())
    return due if _room_for_long() else due.filter(long=False)


def _room_for_long() -> bool:
    """One worker is kept for short jobs, unless it is the only one."""
    running = Job.objects.filter(state=Job.State.RUNNING, long=True).count()
    lately = timezone.now() - timedelta(seconds=3 * HEARTBEAT_SECONDS)
    return not running or running + 1 < Worker.objects.filter(seen__gte=lately).count()


def claim() -> Job | None:
    """The next job, now running."""
    while job := _startable().order_by("-priority", "pk").first():
        if _take_long(job) if job.long else _take(job):
            job.state, job.attempts = Job.State.RUNNING, job.attempts + 1
            return job
    return None


def _take(job: Job) -> bool:
    """The update is conditional, so of two workers only one gets the job."""
    started = {"state": Job.State.RUNNING, "worker": own_name(), "heartbeat": timezone.now()}
    return bool(_unchanged(job).update(attempts=F("attempts") + 1, **started))


@transaction.atomic
def _take_long(job: Job) -> bool:
    list(Worker.objects.select_for_update().order_by("pk"))  # so that two workers do not both see the last room
    return _room_for_long() and _take(job)


def _unchanged(job: Job) -> QuerySet[Job]:
    """The job, unless it has been taken, queued again or finished since this copy was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, attempts=job.attempts)


def report_present(worker: str) -> None:
    Worker.objects.update_or_create(name=worker, defaults={"seen": timezone.now()})


def beat(job: Job, seconds_run: float) -> None:
    _unchanged(job).update(heartbeat=timezone.now(), long=job.long or seconds_run > LONG_SECONDS)


def finish(job: Job) -> None:
    _unchanged(job).update(state=Job.State.DONE, heartbeat=timezone.now())


def _queue_again(job: Job, seconds: int, *, excused: bool = False) -> bool:
    due = timezone.now() + timedelta(seconds=min(seconds, _LONGEST_PAUSE_SECONDS))
    return bool(_unchanged(job).update(state=Job.State.QUEUED, not_before=due, excused=job.excused + excused))


@transaction.atomic
def wait_out(job: Job, outage: Outage) -> None:
    """The job is not to blame, so this attempt does not count."""
    if _queue_again(job, 2 * job.excused + 1, excused=True) and job.kind == Job.Kind.UPLOAD:
        waiting = {"step": Upload.Step.WAITING, "progress": f"{outage.value} It will be tried again."}
        Upload.objects.filter(pk=job.subject, state=Upload.State.PROCESSING).update(**waiting)


def running_in(worker: str) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, worker=worker)


@transaction.atomic
def retry_or_fail(job: Job, cause: str) -> None:
    if (tries := job.attempts - job.excused) < MOST_ATTEMPTS:
        _queue_again(job, (tries - 1) ** 2)
    elif _unchanged(job).select_for_update().first():
        fail(job, f"Processing was tried {tries} times, and {cause}.")


@transaction.atomic
def fail(job: Job, error: str) -> None:
    """For good, even if it has been queued again meanwhile."""
    if Job.objects.filter(pk=job.pk, state__in=_UNFINISHED).update(state=Job.State.FAILED, heartbeat=timezone.now()):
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


def bury(worker: str) -> None:
    Worker.objects.filter(name=worker).delete()
    for job in running_in(worker):
        retry_or_fail(job, _DIED)


def sweep() -> None:
    """Queue the jobs of dead workers again, and make up for lost wake-ups. Call it every few seconds."""
    for worker in Worker.objects.all():
        if worker.seen < timezone.now() - _SILENCE or known_dead(worker.name):
            worker.delete()
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if known_dead(job.worker) or (job.heartbeat is None and job.not_before < timezone.now()):
            retry_or_fail(job, _DIED)
        elif job.heartbeat and job.heartbeat < timezone.now() - _SILENCE:
            # The database may have been away, so the worker has until `not_before` to be heard again.
            unheard = _unchanged(job).filter(heartbeat=job.heartbeat)
            unheard.update(heartbeat=None, not_before=timezone.now() + _LAST_CHANCE)
    _prune()
    if _startable().exists():
        _wake()


def _prune() -> None:
    old = Job.objects.filter(state__in=(Job.State.DONE, Job.State.FAILED), heartbeat__lt=timezone.now() - KEPT_FOR)
    if batch := list(old.values_list("pk", flat=True)[:_PRUNED_AT_ONCE]):
        Job.objects.filter(pk__in=batch).delete()
