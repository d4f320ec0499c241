"""Setting a holdout aside, learning from the rest, and drawing rows of which none is a real one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from fairline.errors import InputError
from fairline.learning.synthetic import gaussian
from fairline.learning.synthetic.columns import CROWD, Codec, as_numbers, is_label
from fairline.learning.synthetic.neural import neural
from fairline.learning.synthetic.report import Synthesis, copied, distance_ratio
from fairline.learning.synthetic.series import common_period, lagged_correlation, twin
from fairline.learning.synthetic.timing import Stretch, axis_columns, stretches
from fairline.learning.synthetic.trees import trees
from fairline.plain import Json
from fairline.quality.timeline import Timeline
from fairline.tables.operation import Context
from fairline.tables.table import Floats

FAR_ENOUGH = 0.9
LEAST_IN_SERIES = 50
_SPARE_DISTANCE = 0.05  # the ratio is measured on a sample
_MOST_HELD_OUT = 5_000
_LEAST_DRAWN = 2_000  # the Gaussian methods rank a draw, which takes many rows
_MOST_COINCIDING = {"table": 0.5, "series": 0.2}
_MEMORY = 0.5  # the usual column's lag-1 autocorrelation, from which the order of rows matters
_TOO_ALIKE = (
    "These columns have so few combinations of values that too many made-up rows would equal real ones. "
    "Keep more columns, or use k-anonymise."
)


def table_twin(real: pl.DataFrame, rows: int, method: str, context: Context, rng: Generator) -> Synthesis:
    order, held = rng.permutation(real.height), min(real.height // 5, _MOST_HELD_OUT)
    most = max(2_000, context.by_effort(200_000, 600_000, 3_000_000) // max(real.width, 10))
    holdout, learnt = real[order[:held]], real[order[held : held + most]]
    codec = Codec(learnt, rng)

    def drawn(draw: gaussian.Draw, count: int) -> Synthesis:
        made, redrawn = _without_copies(codec, draw, count, real)
        return Synthesis(made, learnt, holdout, redrawn)

    *cautious, last = _settings(method, learnt.height)
    for setting in cautious:
        draw = _fitted(method, setting, codec, context, rng)
        trial = codec.frame(draw(_LEAST_DRAWN))
        copies = copied(trial, real)
        if copies.mean() < _MOST_COINCIDING["table"] - _SPARE_DISTANCE:
            ratio = distance_ratio(Synthesis(trial.filter(~copies), learnt, holdout))
            if ratio is None or ratio >= FAR_ENOUGH + _SPARE_DISTANCE:
                return drawn(draw, rows)
    return drawn(_fitted(method, last, codec, context, rng), rows)


def _settings(method: str, rows: int) -> list[int]:
    """The trees' leaves grow until made-up rows keep their distance from real ones."""
    first = int(np.clip(np.sqrt(rows) / 4, CROWD, 40))
    return [first, 2 * first, 4 * first, 10 * first] if method == "trees" else [0]


def _fitted(method: str, leaf: int, codec: Codec, context: Context, rng: Generator) -> gaussian.Draw:
    def progress(done: float) -> None:
        context.progress(0.1 + 0.6 * done)

    if method == "copula":
        return gaussian.copula(codec.levels, rng)
    if method == "mixture":
        return gaussian.mixture(codec.levels, rng, context.by_effort(8, 20, 40))
    if method == "neural":
        return neural(codec.levels, rng, context.by_effort(300, 1_000, 4_000), progress)
    return trees(codec.levels, codec.labelled, rng, leaf, lambda _: progress(0))


def _without_copies(codec: Codec, draw: gaussian.Draw, rows: int, real: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    kept: list[pl.DataFrame] = []
    drawn = fresh = 0
    while fresh < rows:
        batch = codec.frame(draw(max(_LEAST_DRAWN, rows - fresh)))
        kept.append(batch.filter(~copied(batch, real)))
        drawn, fresh = drawn + batch.height, fresh + kept[-1].height
        if 1 - fresh / drawn > _MOST_COINCIDING["table"]:
            raise InputError(_TOO_ALIKE)
    return pl.concat(kept, rechunk=True).head(rows), 1 - fresh / drawn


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
        grid = _numbers(self.values[self.long[0].rows])
        if not grid.shape[1]:
            return False
        remembers = np.median(lagged_correlation(grid, 1)) > _MEMORY
        if self.timeline:
            return bool(remembers or common_period(grid))
        return bool(remembers and common_period(grid))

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
        held = min(len(stretch.rows) // 10, _MOST_HELD_OUT)
        learnt, holdout = self.values[stretch.rows[:-held]], self.values[stretch.rows[-held:]]
        codec = Codec(learnt, rng)
        grid = stretch.on_grid(codec.levels)
        period = stretch.period(grid)
        made = codec.frame(twin(codec, grid, np.isnan(codec.levels), max(rows, len(grid)), period, rng)[:rows])
        memory = dict(_memory(stretch.on_grid(_numbers(learnt)), _numbers(made), common_period(grid)))
        made = made.hstack(self.real.select(self.labels)[np.full(rows, stretch.rows[0])] if self.labels else [])
        if self.timeline:
            made = made.hstack(axis_columns(self.timeline, stretch, rows, self.real.schema))
        return made, learnt, holdout, memory

    def _nudged(self, made: pl.DataFrame, rng: Generator) -> tuple[pl.DataFrame, float]:
        """A row that equals a real one takes the values of a made-up row nearby."""
        copies = copied(made, self.real)
        share, source = float(copies.mean()), np.arange(made.height)
        if share > _MOST_COINCIDING["series"] and copies.sum() > CROWD:
            raise InputError(_TOO_ALIKE)
        values = made.select(self.values.columns)
        for reach in np.geomspace(1, 10 * made.height, 60).astype(int):
            if not copies.any():
                return made, share
            source[copies] = (np.flatnonzero(copies) + rng.choice([-reach, reach], copies.sum())) % made.height
            made = made.with_columns(values[source])
            copies = copied(made, self.real)
        raise InputError(_TOO_ALIKE)


def _numbers(frame: pl.DataFrame) -> Floats:
    return np.column_stack([np.empty((frame.height, 0)), *(as_numbers(own) for own in frame if not is_label(own))])


def _memory(real: Floats, made: Floats, period: int | None) -> Iterator[tuple[str, float]]:
    """The largest change in any column's autocorrelation, at one step and at one season."""
    for lag in filter(None, (1, period)):
        if real.shape[1] and len(made) > 2 * lag:
            yield f"lag_{lag}", float(np.abs(lagged_correlation(real, lag) - lagged_correlation(made, lag)).max())
