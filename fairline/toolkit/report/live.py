"""The chart of one sensor's newest readings. Its size is bounded by its width, however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from markupsafe import Markup

from fairline.phrases import counted, figure, moment
from fairline.toolkit.report.charts import svg

_WIDTH, _HEIGHT, _MARGIN = 600, 200, 6
_INTERVALS_IN_A_GAP = 1.5


@dataclass(frozen=True)
class LiveChart:
    drawing: Markup
    low: float
    high: float
    start: datetime
    end: datetime
    readings: int
    outliers: int
    gaps: int
    drifts: int


def live_chart(
    name: str, readings: pl.DataFrame, drifts: Sequence[datetime], interval: float | None
) -> LiveChart | None:
    """`readings` has `time`, `value` and `outlier`, in time order. None if there is no value to draw."""
    known = readings.with_columns(pl.col("value").cast(pl.Float64)).with_row_index().filter(pl.col("value").is_finite())
    if known.is_empty():
        return None
    start, end = readings["time"][0], readings["time"][-1]
    low, high = known["value"].sort().gather([0, -1])
    across = _across(pl.col("time"), start, end)
    share = (
        (high / 2 - pl.col("value") / 2) / (high / 2 - low / 2) if high > low else pl.lit(0.5)
    )  # halves: no overflow
    points = known.with_columns(
        x=across, y=_MARGIN + (_HEIGHT - 2 * _MARGIN) * share, gap=_follows_gap(readings["time"], interval)
    )
    gaps = _gaps(points, readings.height)
    lines = pl.DataFrame({"time": [at for at in drifts if start <= at <= end]}, {"time": readings["time"].dtype})
    outliers = points.filter("outlier")
    body = [*_bands(gaps), *_drift_lines(lines.with_columns(x=across)), *_lines(points), *_marks(outliers)]
    label = f"{name} over time, between {figure(low)} and {figure(high)}, with {counted(outliers.height, 'outlier')}"
    drawing = svg(body, label, "plot live", _WIDTH, _HEIGHT)
    return LiveChart(drawing, low, high, start, end, readings.height, outliers.height, len(gaps), lines.height)


def _across(time: pl.Expr, start: datetime, end: datetime) -> pl.Expr:
    if start == end:
        return pl.lit(_WIDTH / 2)
    return (time - start).dt.total_microseconds() / (end - start).total_seconds() / 1e6 * _WIDTH


def _follows_gap(times: pl.Series, interval: float | None) -> pl.Expr:
    """A gap is a reading without a value, or one that never came."""
    pause = pl.col("time").diff().dt.total_microseconds() / 1e6
    usual = interval or times.to_frame("time").select(pause.filter(pause > 0).median()).item() or 0
    return ((pause > _INTERVALS_IN_A_GAP * usual) | (pl.col("index").diff() > 1)).fill_null(False)


def _gaps(points: pl.DataFrame, readings: int) -> list[tuple[float, float]]:
    between = points.select("gap", pl.col("x").shift().alias("left"), "x").filter("gap").drop("gap").rows()
    before = [(0.0, points["x"][0])] if points["index"][0] > 0 else []
    after = [(points["x"][-1], float(_WIDTH))] if points["index"][-1] < readings - 1 else []
    return [*before, *between, *after]


def _bands(gaps: list[tuple[float, float]]) -> list[Markup]:
    widest = {int(left): right for left, right in gaps}
    band = Markup('<rect class="gap" x="{}" width="{:.1f}" height="{}"/>')
    return [band.format(left, max(right - left, 1), _HEIGHT) for left, right in widest.items()]


def _drift_lines(drifts: pl.DataFrame) -> list[Markup]:
    line = Markup('<path class="drift" d="M{} 0V{}"><title>Drift at {}</title></path>')
    return [line.format(x, _HEIGHT, moment(time)) for x, time in {round(x): time for time, x in drifts.rows()}.items()]


def _lines(points: pl.DataFrame) -> list[Markup]:
    """Each unit of width keeps its first, highest, lowest and last value, so no peak is lost."""
    y = pl.col("y")
    units = points.group_by(pl.col("x").round().alias("unit"), maintain_order=True).agg(
        pl.col("gap").first(), ys=pl.concat_list(y.first(), y.min(), y.max(), y.last()).first()
    )
    runs: list[list[str]] = []
    for x, after_gap, ys in units.rows():
        if after_gap or not runs:
            runs.append([])
        runs[-1] += [f"{x:g},{y:.1f}" for y in (ys[:1] if ys[1] == ys[2] else ys)]
    return [Markup('<polyline points="{}"/>').format(" ".join(run if len(run) > 1 else run * 2)) for run in runs]


def _marks(outliers: pl.DataFrame) -> list[Markup]:
    # A round cap on a line of no length stays a circle when the chart is stretched.
    mark = Markup('<path class="outlier" d="M{:.0f} {:.1f}h0"><title>Outlier at {}: {}</title></path>')
    furthest = outliers.sort((pl.col("y") - _HEIGHT / 2).abs()).filter(pl.col("x").round().is_last_distinct())
    return [mark.format(x, y, moment(at), figure(v)) for x, y, at, v in furthest["x", "y", "time", "value"].rows()]
