"""Ways to fill a matrix of numbers. Each gives a guess for every cell, or NaN where it has none."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairline.quality.curation.gaps.gaussian import complete
from fairline.quality.curation.order import Order
from fairline.tables.operation import Context
from fairline.tables.table import Floats, Mask, sample_rows

_COLUMNS_TOGETHER = 120
_SKEWED = 0.7
_LONGEST_LAG = 400


@dataclass
class Holes:
    """Autoscaled values with NaNs, in the order's order."""

    values: Floats
    order: Order
    context: Context

    @cached_property
    def missing(self) -> Mask:
        return np.isnan(self.values)

    @property
    def open_columns(self) -> list[int]:
        return np.flatnonzero(self.missing.any(axis=0) & ~self.missing.all(axis=0)).tolist()

    def by_series(self, fill: Callable[[Floats, slice], Floats]) -> Floats:
        """One column of one series at a time, so that nothing leaks from a sensor to the next."""
        guesses = self.values.copy()
        for j in self.open_columns:
            for span in self.order.spans:
                if 0 < self.missing[span, j].sum() < span.stop - span.start:
                    guesses[span, j] = fill(self.values[span, j], span)
        return guesses


def _constant(statistic: Callable[[Floats], float]) -> Callable[[Holes], Floats]:
    return lambda holes: holes.by_series(lambda values, _: np.full(len(values), statistic(values[~np.isnan(values)])))


def _mode(values: Floats) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def previous(holes: Holes) -> Floats:
    return holes.by_series(
        lambda values, _: values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]
    )


def interpolation(holes: Holes) -> Floats:
    def fill(values: Floats, span: slice) -> Floats:
        ticks, known = holes.order.ticks[span] - holes.order.ticks[span.start], ~np.isnan(values)
        return np.asarray(np.interp(ticks, ticks[known], values[known]))

    return holes.by_series(fill)


def knn(holes: Holes) -> Floats:
    from sklearn.impute import KNNImputer

    donors = holes.values[sample_rows(len(holes.values), holes.context.by_effort(500, 1_500, 5_000))]
    model = KNNImputer(n_neighbors=7, weights="distance", keep_empty_features=True).fit(donors)
    guesses, rows = holes.values.copy(), np.flatnonzero(holes.missing.any(axis=1))
    for start in range(0, len(rows), 2_000):
        holes.context.progress(start / len(rows))
        guesses[rows[start : start + 2_000]] = model.transform(holes.values[rows[start : start + 2_000]])
    return guesses


def iterative(holes: Holes) -> Floats:
    """From the row's other columns and, in a series, from the season and the times before and after."""
    # Counts and concentrations vary more where they are high. Their square roots vary evenly.
    skewed = np.nanmean(holes.values**3, axis=0) > _SKEWED
    floor = np.nanmin(holes.values, axis=0) - 0.3
    even = np.where(skewed, np.sqrt(holes.values - floor), holes.values)
    centre, spread = np.nanmean(even, axis=0), np.nanstd(even, axis=0) + 1e-12
    even = (even - centre) / spread
    series = np.repeat(np.arange(len(holes.order.spans)), [span.stop - span.start for span in holes.order.spans])
    for start in range(0, even.shape[1], _COLUMNS_TOGETHER):
        part = slice(start, start + _COLUMNS_TOGETHER)
        even[:, part] = complete(even[:, part], series, _lags(holes.order), holes.context)
    even = even * spread + centre
    return np.asarray(np.where(skewed, np.maximum(even, 0) ** 2 + floor, even))


def _lags(order: Order) -> list[int]:
    """The last few steps, and those around the same time in the cycles that a series covers several times."""
    if not order.is_regular:
        return []
    length = len(order.rows) / len(order.spans)
    cycles = [steps for steps in order.cycle_steps if steps <= min(length / 5, _LONGEST_LAG)]
    return sorted(
        lag
        for lag in {1, 2, 3, *(steps + offset for steps in cycles[:1] for offset in (-1, 0, 1)), *cycles}
        if lag < length / 3
    )


METHODS: dict[str, Callable[[Holes], Floats]] = {
    "mean": _constant(lambda values: float(values.mean())),
    "median": _constant(lambda values: float(np.median(values))),
    "mode": _constant(_mode),
    "previous": previous,
    "interpolation": interpolation,
    "knn": knn,
    "iterative": iterative,
}
