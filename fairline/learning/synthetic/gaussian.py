"""The Gaussian copula and the Gaussian mixture, both on normal scores."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairline.quality.structure import Structure, correlations
from fairline.tables.table import Floats

Draw = Callable[[int], Floats]  # that many rows of levels

_ROWS_PER_DIMENSION = 10  # for each component; with fewer, one would hug a handful of real rows
_MIXTURE_CELLS = 300_000


def evened(numbers: Floats, rng: Generator) -> Floats:
    """Ranks from 0 to 1, with ties in random order and NaN left as it is."""
    present = rng.permutation(np.flatnonzero(~np.isnan(numbers)))
    ranks = np.full(len(numbers), np.nan)
    ranks[present[np.argsort(numbers[present], kind="stable")]] = (np.arange(len(present)) + 0.5) / max(len(present), 1)
    return ranks


def normal_scores(numbers: Floats, rng: Generator) -> Floats:
    from scipy.special import ndtri

    return np.column_stack([ndtri(evened(column, rng)) for column in numbers.T])


class _Scores:
    """A score for each column, and one more for the gaps of each column that has any."""

    def __init__(self, levels: Floats, rng: Generator) -> None:
        self._rng, self._missing = rng, np.isnan(levels).mean(axis=0)
        self._gappy = np.flatnonzero(self._missing)
        self.real = normal_scores(np.hstack([levels, np.isnan(levels[:, self._gappy])]), rng)

    def levels(self, scores: Floats) -> Floats:
        values, gaps = np.hsplit(scores, [len(self._missing)])
        for column, gap in zip(self._gappy, gaps.T, strict=True):
            values[evened(gap, self._rng) > 1 - self._missing[column], column] = np.nan
        return np.column_stack([evened(column, self._rng) for column in values.T])


def copula(levels: Floats, rng: Generator) -> Draw:
    scores = _Scores(levels, rng)
    width = scores.real.shape[1]
    structure = Structure.of([""] * width, correlations(scores.real))
    factor = structure.loadings * np.sqrt(structure.variances)
    return lambda rows: scores.levels(rng.normal(size=(rows, width)) @ factor.T)


def mixture(levels: Floats, rng: Generator, most_components: int) -> Draw:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    scores = _Scores(levels, rng)
    width = scores.real.shape[1]
    real = rng.permutation(scores.real)[: max(_MIXTURE_CELLS // width, 2 * width)]
    real = np.where(np.isnan(real), rng.normal(size=real.shape), real)
    components = int(np.clip(len(real) // (_ROWS_PER_DIMENSION * width), 1, most_components))
    model = GaussianMixture(
        components, reg_covar=0.01, max_iter=50, random_state=np.random.RandomState(rng.bit_generator)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(real)
    return lambda rows: scores.levels(rng.permutation(model.sample(rows)[0]))
