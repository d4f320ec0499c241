"""Telling webhooks of a stream's drift and silence."""

from datetime import datetime, timedelta
from typing import Literal

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from fairline.catalogue import changelog, jobs
from fairline.catalogue.models import Change, Job, Membership, Stream, Watch
from fairline.catalogue.streams.queries import is_guarded
from fairline.plain import Json

SILENT_INTERVALS = 5
# Fast sensors are sent in batches, and the pause between two is no silence.
_LEAST_PATIENCE = timedelta(minutes=5)
_MOST_PATIENCE = timedelta(days=3650)


def announce(stream: Stream, kind: Literal["drift", "silence"]) -> None:
    """Call it in a transaction. A drift waits for the scan of its readings, which may yet hold them."""
    if kind == "drift":
        jobs.enqueue_for_dataset(Job.Kind.DRIFT, stream.pk, stream.dataset_id)
    else:
        _tell(stream, Change.Kind.SILENCE)


def tell_of_drift(stream_id: int) -> None:
    if stream := Stream.objects.defer("monitor").filter(pk=stream_id).first():
        _tell(stream, Change.Kind.DRIFT)


def _tell(stream: Stream, kind: Change.Kind) -> None:
    """To those who may read the data, or to the maintainers alone while the checks' results are theirs alone."""
    maintainers = stream.dataset.organisation.memberships.filter(role__in=Membership.MAINTAINERS)
    users: list[int | None] = list(maintainers.values_list("user", flat=True)) if is_guarded(stream) else [None]
    changelog.append(*(Change(kind=kind, dataset=stream.dataset.uuid, user=user) for user in users))


def _patience(stream: Stream) -> timedelta | None:
    if not (interval := stream.interval_seconds):
        return None
    return max(_LEAST_PATIENCE, timedelta(seconds=min(SILENT_INTERVALS * interval, _MOST_PATIENCE.total_seconds())))


def watch_for_silence(stream: Stream) -> None:
    """Call this when readings have come. A job that is waiting will do, as it moves itself on."""
    if not stream.last_received or not (patience := _patience(stream)):
        return
    due = stream.last_received + patience
    waiting = Job.objects.filter(kind=Job.Kind.SILENCE, subject=stream.pk, state=Job.State.QUEUED)
    if (job := waiting.first()) is None:
        jobs.enqueue(Job.Kind.SILENCE, stream.pk, not_before=due)
    elif job.not_before > due:  # the interval has shrunk
        waiting.update(not_before=due)


@transaction.atomic
def look_for_silence(stream_id: int) -> None:
    stream = Stream.objects.defer("monitor").filter(pk=stream_id).first()
    if stream is None or not stream.last_received or not (patience := _patience(stream)):
        return
    watch = Watch.objects.select_for_update().get_or_create(dataset=stream.dataset)[0]
    if timezone.now() >= stream.last_received + patience:
        news, watch.silent_after = watch.silent_after != stream.last_received, stream.last_received
    else:
        news = _note_sensors(watch, stream.metrics.get("sensors", {}), patience)
        watch_for_silence(stream)
    watch.save()
    if news:
        announce(stream, "silence")


def _note_sensors(watch: Watch, sensors: dict[str, Json], patience: timedelta) -> bool:
    """Whether one has newly fallen silent. Counts are compared, because a sensor's own clock may be wrong."""
    now, noted, news = timezone.now(), {}, False
    for name, measures in sensors.items():
        key = salted_hmac("sensor", name).hexdigest()[:16]  # a name may be personal, and this needs no erasing
        readings, since, told = watch.sensors.get(key, (None, "", False))
        if readings != measures["readings"]:
            since, told = now.isoformat(), False
        silent = now - datetime.fromisoformat(since) >= patience
        news |= silent and not told
        noted[key] = (measures["readings"], since, silent)
    watch.sensors = noted
    return news
