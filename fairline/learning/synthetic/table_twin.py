"""The twin of a table whose rows stand alone: a holdout is set aside, and rows that equal real ones are redrawn."""

import numpy as np
import polars as pl
from numpy.random import Generator

from fairline.errors import InputError
from fairline.learning.synthetic import gaussian
from fairline.learning.synthetic.columns import CROWD, Codec
from fairline.learning.synthetic.neural import neural
from fairline.learning.synthetic.report import Synthesis, copied, distance_ratio
from fairline.learning.synthetic.trees import trees
from fairline.tables.operation import Context

FAR_ENOUGH = 0.9
_SPARE_DISTANCE = 0.05  # the ratio is measured on a sample
MOST_HELD_OUT = 5_000
_LEAST_DRAWN = 2_000  # the Gaussian methods rank a draw, which takes many rows
_MOST_COINCIDING = 0.5
_FEWEST_LEAVES = 8  # with fewer, no relation between columns would be left
TOO_ALIKE = (
    "These columns have so few combinations of values that too many made-up rows would equal real ones. "
    "Keep more columns, such as a numeric column that varies, or use k-anonymise."
)


def table_twin(real: pl.DataFrame, rows: int, method: str, context: Context, rng: Generator) -> Synthesis:
    order, held = rng.permutation(real.height), min(real.height // 5, MOST_HELD_OUT)
    most = max(2_000, context.by_effort(200_000, 600_000, 3_000_000) // max(real.width, 10))
    holdout, learnt = real[order[:held]], real[order[held : held + most]]
    codec = Codec(learnt, rng)

    def drawn(draw: gaussian.Draw, count: int) -> Synthesis:
        made, redrawn = _without_copies(codec, draw, count, real)
        return Synthesis(made, learnt, holdout, redrawn)

    *cautious, last = _leaf_sizes(method, learnt.height)
    for leaf in cautious:
        draw = _fitted(method, leaf, codec, context, rng)
        trial = codec.frame(draw(_LEAST_DRAWN))
        copies = copied(trial, real)
        if copies.mean() < _MOST_COINCIDING - _SPARE_DISTANCE:
            ratio = distance_ratio(Synthesis(trial.filter(~copies), learnt, holdout))
            if ratio is None or ratio >= FAR_ENOUGH + _SPARE_DISTANCE:
                return drawn(draw, rows)
    return drawn(_fitted(method, last, codec, context, rng), rows)


def _leaf_sizes(method: str, rows: int) -> list[int]:
    """The trees' leaves grow until made-up rows keep their distance from real ones. Other methods have none."""
    first = int(np.clip(np.sqrt(rows) / 4, CROWD, 40))
    larger = [first * times for times in (2, 4, 10) if first * times * _FEWEST_LEAVES <= rows]
    return [first, *larger] if method == "trees" else [0]


def _fitted(method: str, leaf: int, codec: Codec, context: Context, rng: Generator) -> gaussian.Draw:
    def progress(done: float) -> None:
        context.progress(0.1 + 0.6 * done)

    if method == "copula":
        return gaussian.copula(codec.levels, rng)
    if method == "mixture":
        return gaussian.mixture(codec.levels, rng, context.by_effort(8, 20, 40))
    if method == "neural":
        return neural(codec.levels, codec.labelled, rng, context.by_effort(300, 1_000, 4_000), progress)
    return trees(codec.levels, codec.labelled, rng, leaf, lambda _: progress(0))


def _without_copies(codec: Codec, draw: gaussian.Draw, rows: int, real: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    kept: list[pl.DataFrame] = []
    drawn = fresh = 0
    while fresh < rows:
        batch = codec.frame(draw(max(_LEAST_DRAWN, rows - fresh)))
        kept.append(batch.filter(~copied(batch, real)))
        drawn, fresh = drawn + batch.height, fresh + kept[-1].height
        if 1 - fresh / drawn > _MOST_COINCIDING:
            raise InputError(TOO_ALIKE)
    return pl.concat(kept, rechunk=True).head(rows), 1 - fresh / drawn
