"""Similarity of two principal component models."""

from dataclasses import dataclass

import numpy as np

from fairline.quality.structure import Structure, correlations
from fairline.tables.table import Floats

RESAMPLES = 30
# With very many rows, sampling noise vanishes, and a difference that matters to nobody would count.
_LEAST_DIFFERENCE = 0.01


@dataclass
class PcaSimilarity:
    overall: float
    components: list[float | None]
    interval: tuple[float, float] | None
    noise_floor: float  # two samples of one table score above this 95 times in 100
    substantial: bool


def latent_size(structure: Structure) -> int:
    """The paper's number of components, short of the point where any two tables span the same space."""
    return max(1, min(structure.components, len(structure.columns) // 2))


def vector_correlations(old: Floats, new: Floats) -> list[float | None]:
    """The paper's measure: the absolute correlation of each column of `old` with the same one of `new`."""
    found: list[float | None] = []
    for before, after in zip(old.T, new.T, strict=True):
        flat = min(before.std(), after.std()) < 1e-9
        found.append(None if flat else min(1.0, abs(float(np.corrcoef(before, after)[0, 1]))))
    return found


def overlap(old: Structure, new: Structure, size: int) -> float:
    """The share of each table's main variance that the other's components capture; the lower of the two.

    Unlike single loading vectors, this does not move when components of similar size swap or rotate.
    """
    cosines = (old.loadings.T @ new.loadings) ** 2
    of_old = old.variances @ cosines[:, :size].sum(axis=1) / old.variances[:size].sum()
    of_new = new.variances @ cosines[:size].sum(axis=0) / new.variances[:size].sum()
    return float(min(of_old, of_new, 1))


def resampled(structure: Structure, scaled: Floats, seed: int) -> list[Structure]:
    rng = np.random.default_rng(seed)
    draws = (scaled[rng.integers(len(scaled), size=len(scaled))] for _ in range(RESAMPLES))
    return [Structure.of(structure.columns, correlations(draw)) for draw in draws]


def sampling_noise(structure: Structure, resamples: list[Structure], size: int) -> float:
    return float(np.quantile([1 - overlap(structure, other, size) for other in resamples], 0.95))


def pca_similarity(
    old: Structure, new: Structure, noise: float, resamples: list[tuple[Structure, Structure]]
) -> PcaSimilarity:
    size = latent_size(old)
    overall = overlap(old, new, size)
    interval = None
    if resamples:
        low, high = np.quantile([overlap(before, after, size) for before, after in resamples], [0.025, 0.975])
        interval = min(float(low), overall), max(float(high), overall)
    components = vector_correlations(old.loadings[:, : old.components], new.loadings[:, : old.components])
    floor = max(0.0, 1 - noise)
    return PcaSimilarity(overall, components, interval, floor, overall < floor - _LEAST_DIFFERENCE)
