"""How far each column's distribution moved. Autoscaling hides exactly this from the PCA."""

from dataclasses import dataclass

import numpy as np

from fairline.tables.table import Floats

LEVELS = np.linspace(0.025, 0.975, 39)


@dataclass
class Drift:
    column: str
    distance: float  # the largest gap between the two cumulative distributions (Kolmogorov–Smirnov)
    shift: float  # of the median, in the old column's interquartile ranges
    scale: float | None  # the new interquartile range over the old
    substantial: bool


def quantiles(values: Floats) -> Floats:
    """The inner quantiles only: a minimum or a maximum is one row's own value."""
    return np.quantile(values[~np.isnan(values)], LEVELS)


def drift(column: str, old: Floats, new: Floats, rows: tuple[int, int]) -> Drift:
    """From each side's `quantiles`, so that it needs no rows."""
    points = np.concatenate([old, new])
    gaps = np.searchsorted(old, points, "right") - np.searchsorted(new, points, "right")
    distance = float(np.abs(gaps).max() / len(LEVELS))
    (old_low, old_median, old_high), (new_low, new_median, new_high) = old[9::10], new[9::10]
    spread = old_high - old_low or np.ptp(old)
    by_chance = 1.95 * np.sqrt(1 / rows[0] + 1 / rows[1])  # the two-sample test at the 0.1% level
    return Drift(
        column,
        distance,
        shift=float((new_median - old_median) / spread) if spread else 0.0,
        scale=float((new_high - new_low) / (old_high - old_low)) if old_high > old_low else None,
        substantial=bool(distance > max(by_chance, 0.1)),
    )
