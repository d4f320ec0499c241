"""How columns of numbers follow one another when no cell has kept its value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairline.quality.structure import autoscaled, correlations, numeric_matrix
from fairline.tables.table import NUMERIC_TYPES, Floats
from fairline.versioning.diff.pairs import Alignment, Pairing
from fairline.versioning.diff.values import combined

_MOST_COLUMNS = 64


def numeric_names(pairing: Pairing) -> list[str]:
    old_types, new_types = pairing.old.types, pairing.new.types
    return [
        name
        for name in pairing.names
        if new_types[name] in NUMERIC_TYPES and old_types[pairing.old_names[name]] in NUMERIC_TYPES
    ]


def measurements(pairing: Pairing) -> list[str]:
    """Shared numeric columns that are not in order. Ordered ones follow each other in any two tables."""
    names = numeric_names(pairing)[:_MOST_COLUMNS]
    return [name for name in names if not any(map(is_ordered, pairing.columns(name)))]


def is_ordered(values: pl.Series) -> bool:
    present = values.drop_nulls()
    return present.is_sorted() or present.is_sorted(descending=True)


def aligned_matrices(pairing: Pairing, names: Sequence[str], rows: Alignment) -> tuple[Floats, Floats]:
    old = pairing.old.take(rows.old, [pairing.old_names[name] for name in names])
    return numeric_matrix(old), numeric_matrix(pairing.new.take(rows.new, names))


def rank_correlation(old: Floats, new: Floats) -> float:
    both = ~np.isnan(old + new)
    if both.sum() < 3:
        return 0.0
    ranks = np.array([pl.Series(values[both]).rank().to_numpy() for values in (old, new)], float).T
    return float(correlations(autoscaled(ranks))[0, 1])


def is_row_wise(old: Floats, new: Floats) -> bool:
    """Whether each row was rescaled by numbers of its own, as in row percentages or row z-scores."""
    enough = (~np.isnan(old + new)).sum(axis=1) >= min(old.shape[1], 4)
    old, new = old[enough], new[enough]
    if old.shape[1] < 2 or len(old) < 4:
        return False
    by_column = _misfit(new, _fitted_lines(old.T, new.T, intercept=True).T)
    intercepts = [False, True] if old.shape[1] >= 4 else [False]
    by_row = min(_misfit(new, _fitted_lines(old, new, intercept=intercept)) for intercept in intercepts)
    return by_column > 1e-6 and by_row < min(0.1, 0.25 * by_column)


def _fitted_lines(x: Floats, y: Floats, *, intercept: bool) -> Floats:
    """The least-squares line of y on x within each row."""
    present = ~np.isnan(x + y)
    counts = np.maximum(present.sum(axis=1, keepdims=True), 1)
    x_mean, y_mean = (np.where(present, v, 0).sum(axis=1, keepdims=True) / counts * intercept for v in (x, y))
    dx, dy = np.where(present, x - x_mean, 0), np.where(present, y - y_mean, 0)
    with np.errstate(all="ignore"):
        slope = np.nan_to_num((dx * dy).sum(axis=1, keepdims=True) / (dx * dx).sum(axis=1, keepdims=True))
    return np.where(present, y_mean + slope * dx, np.nan)


def _misfit(actual: Floats, fitted: Floats) -> float:
    """The typical error against the column's own spread, in the column that is worse than half of them."""
    errors = []
    for values, guesses in zip(actual.T, fitted.T, strict=True):
        known = ~np.isnan(guesses)
        if known.any() and (spread := np.median(np.abs(values[known] - np.median(values[known])))) > 0:
            errors.append(np.median(np.abs(values - guesses)[known]) / spread)
    return float(sorted(errors)[len(errors) // 2]) if len(errors) > 1 else np.inf


def follows_by_position(old: Floats, new: Floats) -> bool:
    """Whether the rows at each position are the same observation, rather than the same hour of another day."""
    ranks = [abs(rank_correlation(before, after)) for before, after in zip(old.T, new.T, strict=True)]
    if len(old) < 5:
        return False
    if np.median(ranks) > (0.98 if len(old) > 10 else 0.999) or is_row_wise(old, new):
        return True
    before, after = np.nan_to_num(autoscaled(old[:1000])), np.nan_to_num(autoscaled(new[:1000]))
    nearest = ((before**2).sum(axis=1) - 2 * after @ before.T).argmin(axis=1)
    return len(old) >= 20 and bool((nearest == np.arange(len(nearest))).mean() > 0.6)


def same_values(old: pl.Series, new: pl.Series) -> bool:
    """Whether two columns hold the same values, in any order."""
    return len(old) == len(new) and old.n_unique() > 1 and old.sort().equals(new.sort(), check_names=False)


def stay_together(pairing: Pairing, names: Sequence[str]) -> bool:
    """Whether some columns combine their values as before, as a station's coordinates do in every period."""
    old, new = (np.sort(combined(side)) for side in zip(*map(pairing.hashes, names), strict=True))
    return np.array_equal(old, new)
