"""The twin of a table of one or more series."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from fairline.errors import InputError
from fairline.learning.numbers import as_numbers
from fairline.learning.synthetic.columns import CROWD, Codec, is_label
from fairline.learning.synthetic.report import Synthesis, copied
from fairline.learning.synthetic.series import common_period, lagged_correlation, steps_of, twin
from fairline.learning.synthetic.table_twin import MOST_HELD_OUT, TOO_ALIKE
from fairline.learning.synthetic.timing import Stretch, axis_columns, stretches
from fairline.plain import Json
from fairline.quality.structure import autoscaled
from fairline.quality.timeline import Timeline
from fairline.tables.table import Floats

LEAST_IN_SERIES = 50
_MEMORY = 0.5  # the usual column's lag-1 autocorrelation, from which the order of rows matters
_MOST_TRIES = 8
_CELLS_TRIED = 2_000_000
_SMALL_CHANGE = 0.05
_MOST_COINCIDING = 0.2


@dataclass
class Series:
    """A table seen as one or more series."""

    real: pl.DataFrame
    timeline: Timeline | None

    def __post_init__(self) -> None:
        self.stretches = stretches(self.timeline, self.real.height)
        self.long = [stretch for stretch in self.stretches if len(stretch.rows) >= LEAST_IN_SERIES]
        self.labels = self.timeline.series if self.timeline else []
        self.values = self.real.drop(*self.labels, *(self.timeline.columns if self.timeline else []))

    @property
    def is_possible(self) -> bool:
        return bool(self.values.width and self.long)

    @property
    def is_evident(self) -> bool:
        """Whether rows follow from earlier ones. Sorted rows do too, so without times there must also be a season."""
        covered = sum(len(stretch.rows) for stretch in self.long if stretch.regular)
        if not self.is_possible or covered < 0.9 * self.real.height:
            return False
        grid = _numbers(self.values[max(self.long, key=lambda stretch: len(stretch.rows)).rows])
        if not grid.shape[1]:
            return False
        remembers = np.median(lagged_correlation(grid, 1)) > _MEMORY
        return bool(remembers or common_period(grid)) if self.timeline else bool(remembers and common_period(grid))

    def twin(self, rows: int, rng: Generator) -> Synthesis:
        shares = np.cumsum([0, *(len(stretch.rows) for stretch in self.long)])
        counts = np.diff(shares * rows // shares[-1]).tolist()
        parts = [self._one(stretch, count, rng) for stretch, count in zip(self.long, counts, strict=True)]
        made, learnt, holdout = (pl.concat(frames) for frames in zip(*(part[:3] for part in parts), strict=True))
        made, redrawn = self._nudged(made.select(self.real.columns), rng)
        return Synthesis(made, learnt, holdout, redrawn, parts[int(np.argmax(counts))][3])

    def _one(
        self, stretch: Stretch, rows: int, rng: Generator
    ) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, Json | None]:
        # The holdout is the end: rows taken from the middle would be told by their neighbours.
        held = min(len(stretch.rows) // 10, MOST_HELD_OUT)
        learnt, holdout = self.values[stretch.rows[:-held]], self.values[stretch.rows[-held:]]
        codec = Codec(learnt, rng)
        grid = stretch.on_grid(codec.levels)
        periods, numbers = stretch.periods(grid), stretch.on_grid(_numbers(learnt))
        tries = []
        # Chance moves the autocorrelation of a short or sparse column a good deal, so the best of some draws is taken.
        for _ in range(int(np.clip(_CELLS_TRIED // (grid.size * len(self.long)), 1, _MOST_TRIES))):
            whole = codec.frame(twin(codec, grid, np.isnan(codec.levels), max(rows, len(grid)), periods, rng))
            changes = [*_memory(numbers, whole, periods[0]).values(), _step_change(numbers, whole) / 2]
            tries.append((max(changes), whole))
            if tries[-1][0] <= _SMALL_CHANGE:
                break
        made = min(tries, key=lambda one: one[0])[1].head(rows)
        memory = _memory(numbers, made, periods[0])
        made = made.hstack(self.real.select(self.labels)[np.full(rows, stretch.rows[0])] if self.labels else [])
        if self.timeline:
            made = made.hstack(axis_columns(self.timeline, stretch, rows, self.real.schema))
        return made, learnt, holdout, memory

    def _nudged(self, made: pl.DataFrame, rng: Generator) -> tuple[pl.DataFrame, float]:
        """A row that equals a real one takes the values of a made-up row nearby."""
        copies = copied(made, self.real)
        share, source = float(copies.mean()), np.arange(made.height)
        if share > _MOST_COINCIDING and copies.sum() > CROWD:
            raise InputError(TOO_ALIKE)
        values = made.select(self.values.columns)
        for reach in np.geomspace(1, 10 * made.height, 60).astype(int):
            if not copies.any():
                return made, share
            # Mirrored at the ends: going round would take the start of a trend to its end.
            places = (np.flatnonzero(copies) + rng.choice([-reach, reach], copies.sum())) % (2 * made.height)
            source[copies] = np.minimum(places, 2 * made.height - 1 - places)
            made = made.with_columns(values[source])
            copies = copied(made, self.real)
        raise InputError(TOO_ALIKE)


def _numbers(frame: pl.DataFrame) -> Floats:
    return np.column_stack([np.empty((frame.height, 0)), *(as_numbers(own) for own in frame if not is_label(own))])


def _step_change(real: Floats, made: pl.DataFrame) -> float:
    """The largest relative change in the size of a column's steps, which a trend hides from the autocorrelation."""
    if not real.shape[1]:
        return 0.0
    old, new = (
        np.array([np.sqrt(np.sum(steps**2) / max(len(steps), 1)) for steps in map(steps_of, autoscaled(side).T)])
        for side in (real, _numbers(made))
    )
    return float((np.abs(new - old) / np.maximum(np.maximum(old, new), 1e-9)).max())


def _memory(real: Floats, made: pl.DataFrame, period: int) -> Json:
    """The largest change in any column's autocorrelation, at one step and at one season."""
    lags = [lag for lag in sorted({1, period}) if real.shape[1] and made.height > 2 * lag]
    changes = (np.abs(lagged_correlation(real, lag) - lagged_correlation(_numbers(made), lag)) for lag in lags)
    return {f"lag_{lag}": float(change.max()) for lag, change in zip(lags, changes, strict=True)}
