"""The numeric columns along the time axis: their dynamics, and enough points to draw them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairline.quality.dynamics import Dynamics, measure_dynamics
from fairline.quality.regularity import usual_step
from fairline.quality.timeline import Timeline
from fairline.tables.table import NUMERIC_TYPES, Floats, Rows, Table, as_floats, sample_rows

MOST_COLUMNS = 24
DYNAMICS_STEPS = 5_000
PLOTTED_ROWS = 50_000
_PLOT_POINTS = 240


@dataclass
class ColumnSeries:
    column: str
    start: Any
    end: Any
    dynamics: Dynamics | None
    # For each of some equal stretches of time; null where it has no value.
    low: Floats
    mean: Floats
    high: Floats


def describe_series(table: Table, timeline: Timeline, *, regular: bool) -> list[ColumnSeries]:
    """Of the longest series, where the table holds several."""
    rows, ticks = timeline.rows[timeline.longest], timeline.ticks[timeline.longest]
    if ticks[-1] == ticks[0]:
        return []
    axis = {*timeline.columns, *timeline.series}
    names = [name for name in table.names_of(*NUMERIC_TYPES) if name not in axis][:MOST_COLUMNS]
    step = usual_step(ticks[-DYNAMICS_STEPS:]) or usual_step(ticks)
    recent = np.flatnonzero(ticks > ticks[-1] - DYNAMICS_STEPS * step)
    slots = np.rint((ticks[recent] - ticks[recent[0]]) / step).astype(int)
    plotted = sample_rows(len(rows), PLOTTED_ROWS)
    points = int(min(_PLOT_POINTS, (ticks[-1] - ticks[0]) // step + 1))
    stretches = np.rint((ticks[plotted] - ticks[0]) / (ticks[-1] - ticks[0]) * (points - 1)).astype(int)
    start, end = timeline.moments[int(rows[0])], timeline.moments[int(rows[-1])]
    found = []
    for values in table.take(rows[np.concatenate([recent, plotted])], names):
        latest, drawn = np.split(as_floats(values), [len(recent)])
        if not np.isnan(drawn).all():
            dynamics = measure_dynamics(_on_grid(latest, slots)) if regular else None
            found.append(ColumnSeries(values.name, start, end, dynamics, *_envelope(drawn, stretches, points)))
    return found


def _on_grid(values: Floats, slots: Rows) -> Floats:
    grid = np.full(slots[-1] + 1, np.nan)
    grid[slots] = values
    return grid


def _envelope(values: Floats, stretches: Rows, points: int) -> tuple[Floats, Floats, Floats]:
    known = ~np.isnan(values)
    values, stretches = values[known], stretches[known]
    starts = np.flatnonzero(np.diff(stretches, prepend=-1))
    low, mean, high = np.full((3, points), np.nan)
    low[stretches[starts]] = np.minimum.reduceat(values, starts)
    high[stretches[starts]] = np.maximum.reduceat(values, starts)
    mean[stretches[starts]] = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return low, mean, high
