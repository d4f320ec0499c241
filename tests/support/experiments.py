"""The changes that González-Cebrián et al. (2022) make to their two tables, and the labels that each should get."""

import numpy as np
import polars as pl


def trimmed_scores_regression(holed, components=4, rounds=15):
    """Fill the NaNs as Folch-Fortuny, Arteaga and Ferrer (2015) describe."""
    missing = np.isnan(holed)
    centre, scale = np.nanmean(holed, axis=0), np.nanstd(holed, axis=0) + 1e-12
    filled = np.where(missing, 0, (holed - centre) / scale)
    for _ in range(rounds):
        mean, covariance = filled.mean(axis=0), np.cov(filled.T)
        loadings = np.linalg.eigh(covariance)[1][:, -components:]
        for row in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
            gone, known = missing[row], ~missing[row]
            trimmed = loadings[known]
            scores = np.linalg.pinv(trimmed.T @ covariance[known][:, known] @ trimmed, hermitian=True) @ trimmed.T
            filled[row, gone] = mean[gone] + covariance[gone][:, known] @ trimmed @ scores @ (filled[row] - mean)[known]
    return np.where(missing, filled * scale + centre, holed)


def _impute(values, share, rng):
    return trimmed_scores_regression(np.where(rng.random(values.shape) < share, np.nan, values))


def _remove_rows(values, share, rng):
    return values[np.sort(rng.permutation(len(values))[round(share * len(values)) :])]


def _logarithms(values, share, rng):
    chosen = rng.permutation(values.shape[1]) < round(share * values.shape[1])
    return np.where(chosen, np.log1p(values), values)


EXPERIMENTS = {
    "cells imputed": _impute,
    "rows removed": _remove_rows,
    "columns in log(1 + x)": _logarithms,
    "other units": lambda values, _, rng: values * rng.uniform(0.01, 100, values.shape[1]),
    "row percentages": lambda values, _, rng: 100 * values / values.sum(axis=1, keepdims=True),
    "columns shuffled": lambda values, _, rng: rng.permuted(values, axis=0),
}
EXPECTED = {
    **{("cells imputed", share): ("revision", "minor") for share in (0.05, 0.1, 0.2, 0.4)},
    **{("rows removed", share): ("revision", "minor") for share in (0.05, 0.2, 0.4, 0.6)},
    **{("columns in log(1 + x)", share): ("revision", "major") for share in (0.2, 0.6, 1)},
    ("other units", None): ("revision", "major"),
    ("row percentages", None): ("derivation", "major"),
    ("columns shuffled", None): ("derivation", "major"),
}


def changed(frame, experiment, level, seed):
    values = experiment(frame.to_numpy().astype(float), level, np.random.default_rng(seed))
    return pl.DataFrame(values, schema=frame.columns, orient="row")
