"""Where a table's series lie, and the times that their twins get."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.learning.synthetic.columns import CROWD
from fairline.learning.synthetic.series import common_period
from fairline.quality.regularity import usual_step
from fairline.quality.timeline import MICROSECONDS, Timeline
from fairline.tables.table import Floats, Rows

_NEARLY = 0.05


@dataclass
class Stretch:
    """One series. Without a timeline, it is the rows in their order."""

    rows: Rows
    slots: Rows  # each row's number of steps from the first
    step: int = 1
    regular: bool = True

    def on_grid(self, values: Floats) -> Floats:
        """`values` are those of its first rows."""
        slots = self.slots[: len(values)]
        grid = np.full((slots[-1] + 1, values.shape[1]), np.nan)
        grid[slots] = values
        return grid

    def periods(self, grid: Floats) -> list[int]:
        """Its seasons in steps, shortest first. One step stands for none."""
        found = common_period(grid) or 1
        day, left = divmod(MICROSECONDS["day"], self.step)
        if found > 1 and not left and abs(found - day) <= _NEARLY * day:
            # What has a daily round often has a weekly one too.
            return [day, 7 * day] if len(grid) >= CROWD * 7 * day else [day]
        return [found]


def stretches(timeline: Timeline | None, rows: int) -> list[Stretch]:
    if timeline is None:
        return [Stretch(np.arange(rows), np.arange(rows))]
    return [_stretch(timeline.rows[span], timeline.ticks[span]) for span in timeline.spans]


def _stretch(rows: Rows, ticks: Rows) -> Stretch:
    step = max(1, usual_step(ticks))
    slots = np.rint((ticks - ticks[0]) / step).astype(np.int64)
    regular = slots[-1] < 2 * len(rows) and len(np.unique(slots)) > 0.9 * len(rows)
    return Stretch(rows, slots if regular else np.arange(len(rows)), step, bool(regular))


def axis_columns(timeline: Timeline, stretch: Stretch, count: int, schema: pl.Schema) -> list[pl.Series]:
    """Equal steps from the series' start, spelt as the real columns are."""
    start = timeline.moments.gather(np.full(count, stretch.rows[0]))
    steps = pl.Series(np.arange(count) * stretch.step)
    if timeline.unit == "month":
        moments = start.dt.offset_by(steps.cast(pl.String) + "mo")
        real = timeline.moments.drop_nulls()
        moments = moments.dt.month_end() if (real == real.dt.month_end()).all() else moments
    elif timeline.unit == "working day":
        moments = start.dt.add_business_days(steps)
    else:
        moments = start + steps.cast(pl.Duration("us"))
    return timeline.spelt(moments, schema)
