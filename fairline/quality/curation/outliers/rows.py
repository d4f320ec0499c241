"""Outliers among rows that have no order."""

import warnings

import numpy as np

from fairline.quality.curation.outliers.detectors import CORE, Scorer, fit_ensemble, fit_named, precision_of
from fairline.tables.operation import Context
from fairline.tables.table import Floats

_SCORED_AT_ONCE = 50_000
_SIMULATED_ROWS = 3_000
_CLEAN_SHARE = 0.0005
_THRESHOLD_POINTS = 400
_ROWS_PER_AXIS = 4


def score_rows(values: Floats, method: str, context: Context) -> tuple[Floats, float]:
    """Each row's score, and the threshold. `values` are autoscaled, with nothing missing."""
    rng = np.random.default_rng(context.seed)
    fitted = rng.permutation(len(values))[: context.by_effort(1_000, 4_000, 12_000)]
    if _is_too_wide(values[fitted]):
        values = values @ _main_axes(values[fitted])
    sample = values[fitted]
    scorer = fit_ensemble(sample, context) if method == "auto" else fit_named(method, sample, context)
    parts = []
    for start in range(0, len(values), _SCORED_AT_ONCE):
        context.progress(start / len(values))
        parts.append(scorer(values[start : start + _SCORED_AT_ONCE]))
    scores = np.concatenate(parts)
    return scores, _threshold(scores[fitted], _clean_scores(scorer, sample, rng))


def _is_too_wide(rows: Floats) -> bool:
    """With more columns than ordinary rows, a model fits those exactly, and every other row looks far away."""
    return bool(rows.shape[1] > CORE * len(rows))


def _main_axes(sample: Floats) -> Floats:
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2]
    return np.asarray(axes[: len(sample) // _ROWS_PER_AXIS].T)


def _clean_scores(scorer: Scorer, sample: Floats, rng: np.random.Generator) -> Floats:
    """What the model makes of Gaussian rows with the table's own means and covariances."""
    covariance = np.atleast_2d(np.cov(sample.T))
    return scorer(
        rng.multivariate_normal(sample.mean(axis=0), covariance, _SIMULATED_ROWS, check_valid="ignore", method="eigh")
    )


def _threshold(scores: Floats, clean: Floats) -> float:
    """pythresh splits any scores in two, even those of clean data. So it is asked only if the tail is too long."""
    from pythresh.thresholds.regr import REGR

    low, middle, high = np.quantile(scores, [0.25, 0.5, 0.75])
    ceiling = float(np.quantile(clean, 1 - _CLEAN_SHARE))
    same_bulk = abs(np.median(clean) - middle) < 0.5 * (high - low)
    if same_bulk and (scores > ceiling).mean() < 0.01 + 1 / np.sqrt(len(scores)) / 3:
        return ceiling
    # Quantiles stand in for the scores, to bound the cost.
    points = np.quantile(scores, np.linspace(0, 1, _THRESHOLD_POINTS))
    if not np.ptp(points):
        return float(points[0])
    with warnings.catch_warnings(action="ignore"):
        share = (REGR().eval(points) == 1).mean()
    return float(np.quantile(scores, 1 - share))


def blame(values: Floats, marked: np.ndarray) -> Floats:
    """How much each column adds to each marked row's distance from the other rows."""
    ordinary = values[~marked][:20_000]
    offsets = values[marked] - ordinary.mean(axis=0)
    pulls = offsets if _is_too_wide(ordinary) else offsets @ precision_of(ordinary)
    return np.asarray(np.maximum(offsets * pulls, 0))
