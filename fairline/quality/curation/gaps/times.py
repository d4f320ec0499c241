"""Inserting a row for each time that a regular series skips."""

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.quality.curation.order import Order
from fairline.quality.regularity import usual_step
from fairline.quality.timeline import Timeline
from fairline.tables.table import Rows, Table

_MOST_GROWTH = 10


def with_missing_times(table: Table, order: Order) -> pl.DataFrame:
    """Each new row follows the last row before its gap, so the order of the others does not change."""
    if order.timeline is None or not order.is_regular:
        raise InputError("insert_times: the table has no time axis with a regular step.")
    gaps = [_gaps(order.ticks[span], span.start) for span in order.spans]
    before, counts, steps = (np.concatenate(part) for part in zip(*gaps, strict=True))
    if counts.sum() > _MOST_GROWTH * table.rows:
        raise InputError(f"insert_times: that would add {counts.sum():,} rows. Remove stray dates, or resample.")
    places = np.repeat(before, counts)
    nth = np.arange(len(places)) - np.repeat(counts.cumsum() - counts, counts) + 1
    moments = _moments(order.timeline, order.ticks[places] + nth * np.repeat(steps, counts))
    frame = table.to_polars()
    added = pl.DataFrame([*frame.select(order.timeline.series)[order.rows[places]]] if order.timeline.series else [])
    added = pl.DataFrame([*added, *order.timeline.spelt(moments, table.schema)])
    rank = np.concatenate([np.arange(table.rows), order.rows[places]])
    return pl.concat([frame, added], how="diagonal")[np.argsort(rank, kind="stable")]


def _gaps(ticks: Rows, start: int) -> tuple[Rows, Rows, Rows]:
    step = usual_step(ticks) or 1
    counts = np.maximum(np.rint(np.diff(ticks) / step).astype(np.int64) - 1, 0)
    places = np.flatnonzero(counts)
    return start + places, counts[places], np.full(len(places), step)


def _moments(timeline: Timeline, ticks: Rows) -> pl.Series:
    if timeline.unit == "microsecond":
        return pl.Series(ticks).cast(pl.Datetime("us"))
    first = timeline.moments.drop_nulls().head(1)
    return _days(timeline, ticks) + (first - first.dt.truncate("1d"))


def _days(timeline: Timeline, ticks: Rows) -> pl.Series:
    if timeline.unit == "working day":
        return pl.Series(np.busday_offset(np.datetime64("1970-01-01"), ticks).astype("datetime64[us]"))
    starts, known = pl.Series(ticks.astype("datetime64[M]").astype("datetime64[us]")), timeline.moments.drop_nulls()
    return (
        starts.dt.month_end() if (known.dt.month_end() == known).all() else starts.dt.offset_by(f"{known[0].day - 1}d")
    )
