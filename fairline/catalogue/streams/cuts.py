"""Asking for cuts, and what a cut's end does to the readings. A worker makes the cut itself."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, QuerySet, Sum
from django.utils import timezone

from fairline.catalogue import audit, jobs
from fairline.catalogue.access import Access
from fairline.catalogue.models import (
    Cut,
    Dataset,
    Job,
    SetAside,
    Stream,
    StreamPart,
    Upload,
    User,
    Version,
    VersionFile,
)
from fairline.catalogue.models.uploads import UploadFile
from fairline.catalogue.streams.queries import find_stream
from fairline.errors import ConflictError


@transaction.atomic
def request_cut(user: User, slug: str) -> Upload:
    """If nothing has arrived since the last cut, that one is the answer."""
    stream = locked_stream(find_stream(user, slug, Access.MAINTAIN).dataset_id)
    if uncut_parts(stream).exists() or failed_parts(stream).exists():
        audit.note(user, "cut the stream", stream.dataset)
        return _start_cut(stream, user)
    if last := stream.cuts.filter(parts__isnull=False).order_by("pk").last():
        return last.upload
    raise ConflictError("There are no readings to cut.")


def locked_stream(dataset_id: int) -> Stream:
    """The dataset's lock guards its stream and parts."""
    dataset = Dataset.lock(dataset_id)
    stream = Stream.objects.defer("monitor").get(dataset=dataset)
    stream.dataset = dataset
    return stream


def uncut_parts(stream: Stream) -> QuerySet[StreamPart]:
    return stream.parts.filter(cut=None)


def failed_parts(stream: Stream) -> QuerySet[StreamPart]:
    """The next cut takes these on."""
    failed = Cut.objects.filter(upload__in=Upload.objects.filter(state=Upload.State.FAILED), stream=stream)
    return StreamPart.objects.filter(cut__in=failed)


def _start_cut(stream: Stream, user: User) -> Upload:
    waiting = Upload.objects.filter(state=Upload.State.PROCESSING, cut__stream=stream, files=None).first()
    if waiting:
        return waiting
    upload = stream.dataset.uploads.create(user=user)
    stream.cuts.create(upload=upload)
    jobs.enqueue_for_dataset(Job.Kind.UPLOAD, upload.pk, stream.dataset_id)
    return upload


@transaction.atomic
def cut_if_due(dataset_id: int, *, drifted: bool = False) -> None:
    if not Stream.objects.filter(dataset=dataset_id).exists():
        return  # a timer may outlive its dataset
    stream = locked_stream(dataset_id)
    uncut = uncut_parts(stream).aggregate(rows=Sum("rows"), since=Min("received"))
    if not uncut["rows"]:
        return
    due = uncut["since"] + timedelta(seconds=stream.cut_seconds) if stream.cut_seconds else None
    full = stream.cut_count and uncut["rows"] >= stream.cut_count
    if full or (drifted and stream.cut_on_drift) or (due and due <= timezone.now()):
        _start_cut(stream, stream.user)
    elif due:
        timers = Job.objects.filter(state=Job.State.QUEUED, lane=f"{Job.Kind.CUT_TIMER} {dataset_id}")
        if not timers.update(not_before=due):
            jobs.enqueue(Job.Kind.CUT_TIMER, dataset_id, not_before=due)


def queue_checks(stream: Stream) -> None:
    """One waiting job does for any number of batches. Call it under the dataset's lock."""
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane=f"dataset {stream.dataset_id}", kind=Job.Kind.STREAM)
    if not waiting.select_for_update().first():
        jobs.enqueue_for_dataset(Job.Kind.STREAM, stream.dataset_id, stream.dataset_id)


@transaction.atomic
def resume_stream(dataset: Dataset) -> None:
    """A draft's readings wait until it has been described."""
    if Stream.objects.filter(dataset=dataset).exists():
        queue_checks(locked_stream(dataset.pk))


def restart_checks(stream: Stream) -> None:
    """Drop all that the checks have learnt. The worker rebuilds it from the readings that there are now."""
    stream.monitor, stream.metrics, stream.drifts, stream.revision = b"", {}, [], stream.revision + 1
    stream.save(update_fields=["monitor", "metrics", "drifts", "revision"])
    queue_checks(stream)


def lift_holds(stream: Stream, upload: Upload) -> None:
    """This cut has been decided on. Unless another still waits, the readings since are scanned afresh."""
    others = Upload.objects.filter(state=Upload.State.HELD, cut__stream=stream).exclude(pk=upload.pk)
    if stream.holds and not any(other.needs_reason for other in others):
        stream.holds = []
        stream.save(update_fields=["holds"])
    if uncut_parts(stream).exists():
        queue_checks(stream)


def drop_discarded(upload: Upload) -> None:
    if upload.is_cut:
        stream = locked_stream(upload.dataset_id)
        if upload.cut.parts.all().delete()[0]:
            restart_checks(stream)
            lift_holds(stream, upload)


def drop_versions(dataset: Dataset, versions: list[Version], state: Version.State) -> None:
    """The readings of these cuts leave every answer. Call it under the dataset's lock."""
    if not Stream.objects.filter(dataset=dataset).exists():
        return
    parts = StreamPart.objects.filter(version__in=versions)
    if state == Version.State.ERASED:
        set_aside = SetAside.objects.filter(stream__dataset=dataset)
        for first, last in parts.values_list("first", "last"):
            set_aside.filter(time__range=(first, last)).delete()
        set_aside.filter(cut__in=parts.values("cut")).delete()
    if parts.delete()[0]:
        restart_checks(locked_stream(dataset.pk))


def period_files(version: Version) -> QuerySet[VersionFile]:
    """Those of a version's files that were cut from the stream."""
    cut = UploadFile.objects.filter(upload__cut__isnull=False, reading=OuterRef("reading"))
    return version.files.filter(Exists(cut), name__regex=r"^readings-[0-9]+\.parquet$")


def has_readings(version: Version) -> bool:
    """Whether the version stands for the stream's readings up to it."""
    if version.state != Version.State.RELEASED or not hasattr(version.dataset, "stream"):
        return False
    return version.dataset.stream.parts.filter(version__lte=version.pk).exists()
