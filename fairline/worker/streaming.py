"""The job that follows a stream's batches: the online checks, then the scan, then a cut if one is due."""

from collections.abc import Iterable
from contextlib import suppress

import polars as pl
from django.db import transaction
from django.db.models import QuerySet

from fairline.anonymisation.scan import Scan
from fairline.anonymisation.traces import named_after, rows_with
from fairline.catalogue import notices
from fairline.catalogue.models import Stream, StreamPart, Upload
from fairline.catalogue.services.mentions import erased_traces
from fairline.catalogue.services.review import IN_GROUPS
from fairline.catalogue.streams.alerts import announce, watch_for_silence
from fairline.catalogue.streams.cuts import cut_if_due, locked_stream, queue_checks, uncut_parts
from fairline.catalogue.streams.parts import joined, new_part, open_part, read_parts, without_annotations
from fairline.catalogue.streams.queries import treated_columns
from fairline.catalogue.streams.settings import note_change
from fairline.plain import Json, plain
from fairline.quality.online import Checks, Monitor
from fairline.tables.table import Table
from fairline.worker.findings import column_findings

Stage = StreamPart.Stage
_READINGS_AT_ONCE = 50_000
_PARTS_AT_ONCE = 500
_SMALL_PART = 2_000
_DRIFTS_KEPT = 100
# Until a stream has this many readings, its interval is measured again with each batch.
_SETTLING_READINGS = 100


def process_stream(dataset_id: int) -> None:
    """A share of what waits. The rest gets a job of its own, so that the lane's other jobs have their turn."""
    if not Stream.objects.filter(dataset=dataset_id).exists():
        return
    drifted = check_received(dataset_id)
    unscanned = _scan_checked(dataset_id)
    _join_small_parts(dataset_id)
    cut_if_due(dataset_id, drifted=drifted)
    with transaction.atomic():
        stream = locked_stream(dataset_id)
        watch_for_silence(stream)
        if unscanned or uncut_parts(stream).filter(stage=Stage.RECEIVED).exists():
            queue_checks(stream)


def _current(dataset_id: int) -> Stream:
    return Stream.objects.select_related("dataset").get(dataset=dataset_id)


def _some(parts: QuerySet[StreamPart]) -> list[StreamPart]:
    chosen, rows = list[int](), 0
    for pk, count in parts.values_list("pk", "rows")[:_PARTS_AT_ONCE]:
        if rows < _READINGS_AT_ONCE:
            chosen, rows = [*chosen, pk], rows + count
    return list(parts.filter(pk__in=chosen))


def check_received(dataset_id: int) -> bool:
    """Whether there was drift. The annotations and the monitor's state are saved together, or neither is."""
    stream = _current(dataset_id)
    parts = _some(uncut_parts(stream).filter(stage=Stage.RECEIVED).order_by("pk"))
    if not parts and (stream.monitor or not stream.last_received):
        return False
    remeasured = _measure_interval(stream)
    monitor, drifts, checked = _monitor(stream, afresh=remeasured), list[Json](), []
    for part in parts:
        readings = _complete(stream, [part])
        seen = monitor.observe(readings, part.received)
        checked.append(readings.hstack(seen.annotations).lazy())
        drifts += plain(seen.drifts)
    state, metrics = monitor.dump(), plain(monitor.metrics())  # before the lock, as with many sensors it takes a while
    with transaction.atomic():
        if locked_stream(dataset_id).revision != stream.revision:
            return False  # whatever overtook this run has left a job behind it
        if parts:
            _replace(stream, parts, joined(checked).collect(), Stage.CHECKED)
        stream.monitor, stream.metrics, stream.revision = state, metrics, stream.revision + 1
        stream.drifts = [*stream.drifts, *drifts][-_DRIFTS_KEPT:]
        stream.save(update_fields=["monitor", "metrics", "drifts", "revision", "interval_seconds"])
        if remeasured:
            note_change(stream)
        if drifts:
            announce(stream, "drift")
    return bool(drifts)


def _complete(stream: Stream, parts: Iterable[StreamPart]) -> pl.DataFrame:
    """Without annotations, and with every column that the checks look at."""
    readings = without_annotations(read_parts(stream, parts).lazy()).collect()
    absent = [name for name in stream.value_columns if name not in readings.columns]
    return readings.with_columns(pl.lit(None, pl.Int64).alias(name) for name in absent)


def _replace(stream: Stream, parts: list[StreamPart], readings: pl.DataFrame, stage: str) -> None:
    StreamPart.objects.filter(pk__in=[part.pk for part in parts]).delete()
    new_part(stream, readings, stage=stage, received=min(part.received for part in parts)).save()


def _measure_interval(stream: Stream) -> bool:
    """Whether it changed. It is the middle one of the steps between a sensor's readings."""
    counts = stream.parts.values_list("rows", "stage")[:_SETTLING_READINGS]
    if "interval_seconds" in stream.given or (
        stream.interval_seconds and sum(rows for rows, stage in counts if stage != Stage.RECEIVED) >= _SETTLING_READINGS
    ):
        return False
    if not (parts := _some(stream.parts.filter(fingerprints="").order_by("-last"))):
        return False
    step = pl.col(stream.time_column).dt.epoch("us").diff()
    step = step.over(stream.sensor_column) if stream.sensor_column else step
    middle = read_parts(stream, parts).select(step.quantile(0.5, "lower")).item()
    before, stream.interval_seconds = stream.interval_seconds, middle / 1e6 if middle else stream.interval_seconds
    return stream.interval_seconds != before


def _monitor(stream: Stream, *, afresh: bool) -> Monitor:
    if stream.monitor and not afresh:
        with suppress(ValueError):
            if (saved := Monitor.load(bytes(stream.monitor))).value_columns == stream.value_columns:
                return saved
    checks = Checks.model_validate(stream.checks)
    monitor = Monitor(checks, stream.time_column, stream.sensor_column, stream.value_columns, stream.interval_seconds)
    recent = stream.parts.exclude(stage=Stage.RECEIVED)
    if treated_columns(stream.dataset).keys() & {*stream.key_columns, *stream.value_columns}:
        recent = recent.filter(fingerprints="")  # treated readings would pass for other sensors, or for drift
    for part in reversed(_some(recent.order_by("-last"))):
        monitor.observe(_complete(stream, [part]).tail(_READINGS_AT_ONCE), part.received)
    return monitor


def _scan_checked(dataset_id: int) -> bool:
    """Show what has no finding. Whether more is left to scan."""
    stream = _current(dataset_id)
    waiting = uncut_parts(stream).filter(stage=Stage.CHECKED).order_by("pk")
    # A standing recipe may be there to take something out, so only its results are shown.
    if stream.holds or stream.dataset.draft or stream.dataset.standing_recipe or not (parts := _some(waiting)):
        return False
    table = Table(without_annotations(read_parts(stream, parts).lazy()).collect())
    holds = _holds(stream, table)
    if not holds and IN_GROUPS in stream.dataset.decisions.values():
        return False  # groups are only formed in a cut
    with transaction.atomic():
        locked_stream(dataset_id)
        if holds:
            stream.holds = holds
            subject = f"New readings of {stream.dataset.title} are held until their cut is reviewed"
            notices.tell(notices.maintainers_of(stream.dataset), stream.dataset, subject)
        else:
            waiting.filter(pk__in=[part.pk for part in parts]).update(stage=Stage.SHOWN)
            stream.shown_columns = sorted({*stream.shown_columns, *table.names})
        stream.save(update_fields=["holds" if holds else "shown_columns"])
    return not holds and waiting.exists()


def _holds(stream: Stream, table: Table) -> list[Json]:
    dataset, scan = stream.dataset, Scan(stream.dataset.credited)
    scan.add_table(table)
    holds: list[Json] = [
        {"kind": Upload.Hold.PERSONAL.value, "message": one.message, "finding": one.key, "column": one.column}
        for one in column_findings("New readings", plain(scan))
        if one.key not in dataset.decisions
    ]
    messages = [(Upload.Hold.UNCHECKED, f"Not checked for personal data. {cause}") for cause in scan.unchecked]
    if scan.spans and not set(table.names) <= set(stream.shown_columns):
        messages.append((Upload.Hold.PERSONAL, "Personal data in the headings of new readings."))
    traces = erased_traces(dataset)
    if traces and (rows_with(table, traces, dataset.key).any() or named_after(table.names, traces, dataset.key)):
        messages.append((Upload.Hold.PERSONAL, "New readings mention someone who was erased."))
    return holds + [{"kind": kind.value, "message": message} for kind, message in messages]


@transaction.atomic
def _join_small_parts(dataset_id: int) -> None:
    """So that readings which come one at a time do not each stay a part."""
    stream = locked_stream(dataset_id)
    for stage in (Stage.CHECKED, Stage.SHOWN):
        small = _some(uncut_parts(stream).filter(stage=stage, rows__lt=_SMALL_PART).order_by("pk"))
        if len(small) > 1:
            _replace(stream, small, joined(map(open_part, small)).collect(), stage)
