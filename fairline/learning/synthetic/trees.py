"""Sequential trees: a cell is drawn from the real rows that a tree on the earlier columns puts in the same leaf."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from fairline.learning.synthetic.columns import binned, is_common
from fairline.learning.synthetic.gaussian import Draw
from fairline.quality.structure import autoscaled, correlations
from fairline.tables.table import Floats, Rows

_MOST_PREDICTORS = 24
_GAP = -0.5  # below every level, so that one split sets the gaps apart


def drawing_order(levels: Floats) -> list[int]:
    """Coarse columns first: a tree predicts a number from labels better than a label from numbers."""
    return sorted(range(levels.shape[1]), key=lambda column: len(np.unique(levels[:, column])))


def donors(real: Rows, wanted: Rows, rng: Generator) -> Rows:
    """For each wanted group, a random real row of that group."""
    order = np.argsort(real, kind="stable")
    return order[rng.integers(real[order].searchsorted(wanted, "left"), real[order].searchsorted(wanted, "right"))]


def trees(
    levels: Floats, labelled: Sequence[bool], rng: Generator, leaf: int, progress: Callable[[float], None]
) -> Draw:
    real, order = np.nan_to_num(levels, nan=_GAP), drawing_order(levels)
    related = np.abs(correlations(autoscaled(real)))
    steps = []
    for done, column in enumerate(order[1:], start=1):
        progress(done / len(order))
        predictors = np.array(order[:done])[np.argsort(-related[column, order[:done]])[:_MOST_PREDICTORS]]
        tree = _fitted(real[:, predictors], real[:, column], leaf, rng, labelled=labelled[column])
        steps.append((column, predictors, tree, tree.apply(real[:, predictors])))

    def draw(rows: int) -> Floats:
        made = np.empty((rows, len(order)))
        made[:, order[0]] = rng.choice(real[:, order[0]], rows)
        for column, predictors, tree, leaves in steps:
            made[:, column] = _from_leaves(real[:, column], leaves, tree.apply(made[:, predictors]), rng)
        return np.where(made == _GAP, np.nan, made)

    return draw


def _from_leaves(real: Floats, leaves: Rows, wanted: Rows, rng: Generator) -> Floats:
    """A rare value moves towards the next in its leaf. Left as it is, beside the same labels, it would show its row."""
    order = np.lexsort((real, leaves))
    real, leaves = real[order], leaves[order]
    rare = ~is_common(pl.Series(real)) & (real != _GAP)
    movable = rare[:-1] & rare[1:] & (leaves[:-1] == leaves[1:])
    reach = np.append(np.where(movable, np.diff(real), 0), 0)
    rows = donors(leaves, wanted, rng)
    return np.asarray(real[rows] + reach[rows] * rng.random(len(rows)))


def _fitted(predictors: Floats, target: Floats, leaf: int, rng: Generator, *, labelled: bool) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if labelled else DecisionTreeRegressor
    tree = kind(min_samples_leaf=leaf, random_state=rng.integers(2**32))
    return tree.fit(predictors, binned(target) if labelled else target)
