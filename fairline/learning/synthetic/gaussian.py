"""The Gaussian copula and the Gaussian mixture, both on normal scores."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairline.quality.structure import Structure, correlations
from fairline.tables.table import Floats

Draw = Callable[[int], Floats]  # that many rows of levels

_ROWS_PER_DIMENSION = 10  # for each component; with fewer, one would hug a handful of real rows
_LEAST_SHOWN = 0.5  # or the chance correlations of a nearly constant column would be blown up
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


def _tied_means(levels: Floats, scores: Floats) -> Floats:
    ties = np.unique(levels, return_inverse=True)[1]
    return np.asarray((np.bincount(ties, scores) / np.bincount(ties))[ties])


class _Scores:
    """A score for each column, and one more for the gaps of each column that has any."""

    def __init__(self, levels: Floats, rng: Generator) -> None:
        self._rng, self._missing = rng, np.isnan(levels).mean(axis=0)
        self._gappy = np.flatnonzero(self._missing)
        self._tied = np.hstack([levels, np.isnan(levels[:, self._gappy])])
        self.real = normal_scores(self._tied, rng)

    def correlations(self) -> Floats:
        """Those of the scores that lie behind the columns: ties, as among labels, make them look weaker."""
        means = np.column_stack([_tied_means(*pair) for pair in zip(self._tied.T, self.real.T, strict=True)])
        shown = np.sqrt(np.nansum(means**2, axis=0) / (np.nansum(self.real**2, axis=0) + 1e-9)).clip(_LEAST_SHOWN)
        found = (correlations(means) / np.outer(shown, shown)).clip(-1, 1)
        np.fill_diagonal(found, 1)
        return np.asarray(found)

    def levels(self, scores: Floats) -> Floats:
        values, gaps = np.hsplit(scores, [len(self._missing)])
        for column, gap in zip(self._gappy, gaps.T, strict=True):
            values[evened(gap, self._rng) > 1 - self._missing[column], column] = np.nan
        return np.column_stack([evened(column, self._rng) for column in values.T])


def copula(levels: Floats, rng: Generator) -> Draw:
    scores = _Scores(levels, rng)
    width = scores.real.shape[1]
    structure = Structure.of([""] * width, scores.correlations())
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
