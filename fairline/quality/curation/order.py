"""The order in which series operations see the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairline.quality.regularity import REGULAR, usual_step
from fairline.quality.timeline import Timeline, find_timeline
from fairline.tables.table import Floats, Rows, Table

_DAY, _WEEK = 86_400_000_000, 7 * 86_400_000_000


@dataclass
class Order:
    """By series and then by time. A table without a time axis is one series, in the order of its rows."""

    rows: Rows
    ticks: Rows
    spans: list[slice]
    timeline: Timeline | None

    @classmethod
    def of(cls, table: Table) -> "Order":
        if (timeline := find_timeline(table)) is None:
            return cls(np.arange(table.rows), np.arange(table.rows), [slice(0, table.rows)], None)
        return cls(timeline.rows, timeline.ticks, timeline.spans, timeline)

    @property
    def axis(self) -> list[str]:
        """The columns that say where a row stands, which no series operation alters."""
        return [*self.timeline.columns, *self.timeline.series] if self.timeline else []

    @cached_property
    def step(self) -> int:
        return usual_step(self.ticks[self.timeline.longest]) if self.timeline else 1

    @cached_property
    def is_regular(self) -> bool:
        """Whether the rows are readings at a steady rate, rather than records that happen to have a date."""
        if self.timeline is None or not self.step:
            return False
        steps = np.diff(self.ticks[self.timeline.longest])
        return len(steps) >= 10 and bool((np.abs(steps - self.step) <= self.step / 10).mean() >= REGULAR)

    @property
    def _cycles(self) -> list[int]:
        lengths = {"microsecond": [_DAY, _WEEK], "month": [12], "working day": [5]}
        return [cycle for cycle in lengths[self.timeline.unit] if cycle >= 2 * self.step > 0] if self.timeline else []

    @property
    def cycle_steps(self) -> list[int]:
        """The steps in a day, a week or a year."""
        return [round(cycle / self.step) for cycle in self._cycles]

    def seasons(self, span: slice) -> list[Rows]:
        """Each row's place in each of those cycles that the series covers several times."""
        ticks = self.ticks[span]
        covered = [cycle for cycle in self._cycles if len(ticks) and np.ptp(ticks) >= 4 * cycle]
        return [ticks % cycle // max(self.step, cycle // 2016) for cycle in covered]


def seasonal_profile(values: Floats, seasons: list[Rows]) -> Floats:
    """The usual value at each row's place in the season that predicts best; the overall one if none helps."""
    known = ~np.isnan(values)
    best = np.full(len(values), np.median(values[known]))
    least = 0.9 * np.abs(values - best)[known].mean()
    for places in seasons:
        frame = pl.DataFrame({"place": places, "value": values}, nan_to_null=True)
        usual = pl.col("value").median().over("place")
        profile = frame.select(usual.fill_null(best[0])).to_series().to_numpy()
        # A profile with few rows for each place fits itself, and its error must be scaled up for that.
        freedom = max(0.05, 1 - len(np.unique(places[known])) / known.sum())
        if (error := np.abs(values - profile)[known].mean() / freedom) < least:
            best, least = profile, error
    return best
