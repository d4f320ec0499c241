"""A stream and its readings, as far as one user may see them."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404

from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import Dataset, SetAside, Stream, StreamPart, Version
from fairline.catalogue.streams.parts import dtype_of, is_annotation, joined, open_part
from fairline.errors import InputError

if TYPE_CHECKING:
    import polars as pl


def find_stream(user: Visitor, slug: str, needed: Access = Access.DATA) -> Stream:
    """For anyone but a maintainer, it lacks whatever may quote readings that they cannot see."""
    dataset = find_dataset(user, slug, needed)
    # The checks run before the scan, and in between their results tell of readings that may yet be held.
    unscanned = Exists(StreamPart.objects.filter(stream=OuterRef("pk"), stage=StreamPart.Stage.CHECKED))
    streams = Stream.objects.filter(dataset=dataset).annotate(unscanned=unscanned)
    if (stream := streams.defer("monitor").first()) is None:
        raise Http404("This dataset has no stream.")
    stream.dataset = dataset
    if dataset.access < Access.MAINTAIN:
        if dataset.access < Access.DATA or stream.unscanned or is_guarded(stream):
            stream.metrics, stream.drifts = {}, []
        stream.columns = [pair for pair in stream.columns if pair[0] in (*stream.shown_columns, *stream.key_columns)]
        stream.holds = [{"kind": hold["kind"]} for hold in stream.holds]
    return stream


def is_guarded(stream: Stream) -> bool:
    """Whether the checks' results are for maintainers alone: they name sensors and columns as those were sent."""
    dataset = stream.dataset
    names = {*stream.key_columns, *stream.value_columns}
    return bool(stream.holds or dataset.draft or dataset.standing_recipe or treated_columns(dataset).keys() & names)


def treated_columns(dataset: Dataset) -> dict[str, str]:
    """Each column that a review chose to treat, and how."""
    decided = ((key.partition(" in column ")[2], how) for key, how in dataset.decisions.items())
    return {column: how for column, how in decided if column and how != "keep"}


def readings_between(
    user: Visitor,
    slug: str,
    start: datetime | None = None,
    end: datetime | None = None,
    sensor: str | None = None,
    version: str | Version | None = None,
    newest: int | None = None,
) -> "pl.LazyFrame":
    """In time order, from `start` up to but without `end`. Times are in UTC, and sensors are text."""
    import polars as pl

    stream = find_stream(user, slug, Access.DATA)
    if sensor is not None and not stream.sensor_column:
        raise InputError("sensor: this stream has only one.")
    parts = stream.parts.all()
    if stream.dataset.access < Access.MAINTAIN:
        parts = parts.filter(stage=StreamPart.Stage.SHOWN)
    if version:
        parts = parts.filter(version__lte=find_version(user, slug, str(version), Access.DATA).pk)
    time, wanted = pl.col(stream.time_column), [pl.lit(True)]
    if start:
        parts, wanted = parts.filter(last__gte=_in_utc(start)), [*wanted, time >= _in_utc(start)]
    if end:
        parts, wanted = parts.filter(first__lt=_in_utc(end)), [*wanted, time < _in_utc(end)]
    if sensor is not None:
        wanted.append(pl.col(stream.sensor_column) == sensor)
    nothing = _no_readings(stream, stream.key_columns)
    frames = _frames(stream, parts, nothing, wanted, newest)
    if not frames:
        return _no_readings(stream, [name for name, _ in stream.columns])
    readings = joined(frames).sort(stream.key_columns)
    names = readings.collect_schema().names()
    readings = readings.select(pl.selectors.by_name(sorted(names, key=is_annotation)))
    return readings if newest is None else readings.tail(newest)


def _frames(
    stream: Stream, parts: QuerySet[StreamPart], nothing: "pl.LazyFrame", wanted: list["pl.Expr"], newest: int | None
) -> list["pl.LazyFrame"]:
    """Oldest first. With `newest`, only as many parts are opened as can have one of those readings."""
    frames: list[pl.LazyFrame] = []
    times = nothing.select(stream.time_column).collect().to_series() if stream.time_column else None
    for part in parts.order_by("-last").iterator(50):
        if newest and times is not None and len(times) >= newest and part.last < times.min():  # type: ignore[operator]
            break
        frames.append(joined([nothing, _as_seen(stream, part)]).filter(wanted))
        if newest and times is not None:
            times = times.append(frames[-1].select(stream.time_column).collect().to_series()).top_k(newest)
    return frames[::-1]


def _as_seen(stream: Stream, part: StreamPart) -> "pl.LazyFrame":
    """Columns are treated when their cut is released. Until then, others go without them."""
    readings = open_part(part)
    if part.version_id or stream.dataset.access >= Access.MAINTAIN or not (treated := treated_columns(stream.dataset)):
        return readings
    if treated.keys() & set(stream.key_columns):
        readings = readings.clear()
    hidden = [name for column in treated for name in (column, f"{column} (filled)")]
    return readings.drop(hidden, strict=False)


def _no_readings(stream: Stream, names: list[str]) -> "pl.LazyFrame":
    import polars as pl

    kinds = dict(stream.columns) | {stream.sensor_column: "text", stream.time_column: "datetime"}
    schema = {name: dtype_of(kinds[name]) for name in [*stream.key_columns, *names]}
    return pl.LazyFrame(schema=schema | {"outlier_score": pl.Float64(), "outlier": pl.Boolean()})


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def set_aside_readings(user: Visitor, slug: str) -> QuerySet[SetAside]:
    return find_stream(user, slug, Access.MAINTAIN).set_aside.all()
