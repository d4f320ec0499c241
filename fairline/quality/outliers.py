"""Marks on the rows that stand apart from the rest."""

from dataclasses import dataclass

import numpy as np

from fairline.quality.structure import autoscaled, numeric_matrix, varying
from fairline.tables.table import NUMERIC_TYPES, Floats, Rows, Table, sample_rows

LEAST_ROWS = 30
_FITTED_ROWS = 20_000
_MOST_COLUMNS = 50
_SCORED_AT_ONCE = 200_000
_FENCE = 3  # interquartile ranges above the upper quartile: Tukey's "far out"


@dataclass
class Outliers:
    method: str
    rows: Rows  # counted from 0, the most unusual first
    scores: Floats


def find_outliers(table: Table) -> Outliers | None:
    """Rows with a far-out isolation forest score. None where there is too little to judge by."""
    from pyod.models.iforest import IForest

    matrix = numeric_matrix(table.select(table.names_of(*NUMERIC_TYPES)[:_MOST_COLUMNS]))
    if table.rows < LEAST_ROWS or not (usable := varying(matrix)):
        return None
    values = np.nan_to_num(autoscaled(matrix[:, usable]), copy=False).astype(np.float32)
    forest = IForest(n_estimators=64, random_state=0).fit(values[sample_rows(len(values), _FITTED_ROWS)])
    starts = range(0, len(values), _SCORED_AT_ONCE)
    scores = np.concatenate([forest.decision_function(values[at : at + _SCORED_AT_ONCE]) for at in starts])
    lower, upper = np.quantile(scores, [0.25, 0.75])
    rows = np.flatnonzero(scores > upper + _FENCE * (upper - lower))
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return Outliers("isolation forest", rows, scores[rows])
