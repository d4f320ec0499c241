"""A table's principal components, on autoscaled data, as in González-Cebrián et al. (2022)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.tables.table import Floats, as_floats

LEAST_ROWS = 3
_EXPLAINED_AT_LEAST = 0.80
_WORTH_A_COMPONENT = 0.03


def numeric_matrix(frame: pl.DataFrame) -> Floats:
    """Rows by columns, with NaN for what is missing."""
    if not frame.width:
        return np.empty((0, 0))
    return np.array([as_floats(values) for values in frame]).T


def varying(matrix: Floats) -> list[int]:
    """The columns that have enough values, and more than one, to be correlated with anything."""
    if len(matrix) < LEAST_ROWS:
        return []
    enough = (~np.isnan(matrix)).sum(axis=0) >= LEAST_ROWS
    return [int(i) for i in np.flatnonzero(enough & (np.fmax.reduce(matrix) > np.fmin.reduce(matrix)))]


def autoscaled(matrix: Floats) -> Floats:
    """Each column with mean 0 and variance 1. A constant column becomes zeros."""
    present = ~np.isnan(matrix)
    counts = np.maximum(present.sum(axis=0), 1)
    # Shrunk first, so that squaring cannot overflow.
    filled = np.where(present, matrix, 0)
    filled /= np.maximum(np.abs(filled).max(axis=0), np.finfo(float).tiny)
    centred = np.where(present, filled - filled.sum(axis=0) / counts, 0)
    spread = np.sqrt((centred**2).sum(axis=0) / counts)
    return np.where(present, centred / np.where(spread > 1e-15, spread, 1), np.nan)


def correlations(scaled: Floats) -> Floats:
    """Pearson's r for each pair of columns, over the rows where both have a value, so no row is dropped."""
    present = ~np.isnan(scaled)
    values = np.where(present, scaled, 0)
    if present.all():
        counts, sums, squares = len(values), values.sum(axis=0)[:, None], (values**2).sum(axis=0)[:, None]
    else:
        weights = present.astype(float)
        counts, sums, squares = weights.T @ weights, values.T @ weights, (values**2).T @ weights
    spread = np.maximum(counts * squares - sums**2, 0)
    scale = np.sqrt(spread * spread.T)
    known = (scale > 1e-9) & (counts >= LEAST_ROWS)
    matrix: Floats = np.where(known, (counts * (values.T @ values) - sums * sums.T) / np.where(known, scale, 1), 0)
    np.fill_diagonal(matrix, 1)
    return matrix.clip(-1, 1)


@dataclass(frozen=True)
class Structure:
    columns: list[str]
    variances: Floats  # each component's share, largest first
    loadings: Floats  # columns by components

    @classmethod
    def of(cls, columns: Sequence[str], correlation: Floats) -> "Structure":
        values, vectors = np.linalg.eigh(correlation)
        # Correlations from different rows need not be consistent, which shows as negative variance.
        values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
        largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
        return cls(list(columns), values / values.sum(), vectors * np.sign(largest))

    @property
    def components(self) -> int:
        """The paper's rule: enough to explain 80%, and every further one that adds over 3%."""
        enough = int(np.searchsorted(self.variances.cumsum(), _EXPLAINED_AT_LEAST)) + 1
        return max(enough, int((self.variances > _WORTH_A_COMPONENT).sum()))

    @property
    def correlation(self) -> Floats:
        return (self.loadings * self.variances * len(self.columns)) @ self.loadings.T
