"""Models that score rows. Each is fitted on a sample, so its cost grows only linearly with the table."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from fairline.tables.operation import Context
from fairline.tables.table import Floats

Scorer = Callable[[Floats], Floats]

PYOD = {
    "abod": "abod.ABOD",
    "autoencoder": "auto_encoder.AutoEncoder",
    "feature-bagging": "feature_bagging.FeatureBagging",
    "hbos": "hbos.HBOS",
    "isolation-forest": "iforest.IForest",
    "knn": "knn.KNN",
    "lof": "lof.LOF",
    "mcd": "mcd.MCD",
    "ocsvm": "ocsvm.OCSVM",
    "pca": "pca.PCA",
    "deep-svdd": "deep_svdd.DeepSVDD",
    "ecod": "ecod.ECOD",
}
CORE = 0.75  # the share of rows that is taken to be ordinary


def fit_named(method: str, sample: Floats, context: Context) -> Scorer:
    module, name = PYOD[method].split(".")
    model = getattr(import_module(f"pyod.models.{module}"), name)
    seeded = {"random_state": context.seed}
    neural = seeded | {"verbose": 0, "batch_size": min(64, len(sample))}
    settings: dict[str, dict[str, Any]] = {
        "autoencoder": neural | {"epoch_num": context.by_effort(3, 10, 40)},
        "deep-svdd": neural | {"n_features": sample.shape[1], "epochs": context.by_effort(3, 10, 40)},
        "feature-bagging": seeded | {"n_estimators": context.by_effort(3, 10, 30)},
        "isolation-forest": seeded | {"n_estimators": context.by_effort(30, 100, 300)},
        "mcd": seeded,
        "pca": seeded,
    }
    with warnings.catch_warnings(action="ignore"):
        fitted = model(**settings.get(method, {})).fit(sample)

    def score(values: Floats) -> Floats:
        with warnings.catch_warnings(action="ignore"):
            scores = np.asarray(fitted.decision_function(values), float)
        finite = scores[np.isfinite(scores)]
        return (
            np.nan_to_num(scores, nan=np.median(finite), posinf=finite.max()) if len(finite) else np.zeros(len(values))
        )

    return score


def fit_ensemble(sample: Floats, context: Context) -> Scorer:
    """Three views that miss different things: isolation, distance from the bulk's ellipsoid, and from its rows.

    The last two are fitted without the likely outliers, since a cluster of those would vouch for itself.
    """
    from sklearn.ensemble import IsolationForest

    forest = IsolationForest(n_estimators=context.by_effort(20, 60, 200), random_state=context.seed).fit(sample)
    core = sample[np.argsort(-forest.score_samples(sample))[: int(CORE * len(sample))]]
    views = [lambda values: -forest.score_samples(values), fit_ellipsoid(sample, core)]
    if context.effort != "frugal":
        views.append(
            _fit_neighbours(
                core[np.random.default_rng(context.seed).permutation(len(core))[: context.by_effort(0, 1500, 6000)]]
            )
        )
    quartiles = [np.quantile(np.log(view(sample) + 1e-3), [0.25, 0.5, 0.75]) for view in views]

    def score(values: Floats) -> Floats:
        scaled = [
            (np.log(view(values) + 1e-3) - q[1]) / max(q[2] - q[0], 0.05)
            for view, q in zip(views, quartiles, strict=True)
        ]
        return np.asarray((np.mean(scaled, axis=0) + np.max(scaled, axis=0)) / 2)

    return score


def fit_ellipsoid(sample: Floats, core: Floats) -> Scorer:
    """The Mahalanobis distance, refitted on the nearest rows as the minimum covariance determinant is."""
    for _ in range(4):
        centre, precision = core.mean(axis=0), precision_of(core)

        def distance(values: Floats, centre: Floats = centre, precision: Floats = precision) -> Floats:
            squares = (((values - centre) @ precision) * (values - centre)).sum(axis=1)
            return np.asarray(np.sqrt(np.maximum(squares, 0)))

        core = sample[np.argsort(distance(sample))[: len(core)]]
    return distance


def precision_of(values: Floats) -> Floats:
    from sklearn.covariance import ledoit_wolf

    return np.linalg.inv(ledoit_wolf(values)[0] + 1e-3 * np.eye(values.shape[1]))


def _fit_neighbours(core: Floats) -> Scorer:
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=min(6, len(core)), algorithm="brute").fit(core)
    # The nearest is left out, because for a row of the core that is the row itself.
    return lambda values: index.kneighbors(values)[0][:, 1:].mean(axis=1)
