"""How like the real rows a result is, how useful, and how near to them. Only scores and column names go in it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.learning.numbers import as_numbers
from fairline.learning.synthetic.columns import CROWD, is_label
from fairline.plain import Json
from fairline.quality.structure import Structure, autoscaled, correlations, numeric_matrix, varying
from fairline.tables.table import Floats, Mask, sample_rows
from fairline.versioning.similarity.fingerprint import LEAST_COLUMNS, LEAST_ROWS
from fairline.versioning.similarity.pca import latent_size, overlap

_ROWS_SCORED = 20_000
_ROWS_MEASURED = 2_000
_LABELS_CODED = 20
_LEAST_TO_TRAIN = 20


@dataclass
class Synthesis:
    made: pl.DataFrame
    learnt: pl.DataFrame
    holdout: pl.DataFrame
    redrawn: float = 0  # the share of drawn rows that equalled a real one
    autocorrelation: Json | None = None


def _some(frame: pl.DataFrame, most: int = _ROWS_SCORED) -> pl.DataFrame:
    return frame[sample_rows(frame.height, most)]


def copied(made: pl.DataFrame, real: pl.DataFrame) -> Mask:
    return made.hash_rows().is_in(real.select(made.columns).hash_rows().implode()).to_numpy()


def _commonest(values: pl.Series) -> pl.Series:
    counts = values.drop_nulls().rename("label").value_counts().sort("count", "label", descending=True)
    return counts["label"].head(_LABELS_CODED)


def _features(frame: pl.DataFrame, like: pl.DataFrame) -> Floats:
    """Numbers in standard deviations of `like`, and labels as flags that put unlike ones at a distance of 1."""
    found = [np.empty((frame.height, 0))]
    for values in like:
        own = frame[values.name]
        if is_label(values):
            found += [own.eq_missing(label).to_numpy() / np.sqrt(2) for label in _commonest(values)]
        elif len(known := (numbers := as_numbers(values))[~np.isnan(numbers)]):
            size = np.abs(known).max() or 1  # so that squaring cannot overflow
            found.append((as_numbers(own) / size - (known / size).mean()) / ((known / size).std() or 1))
    return np.column_stack(found)


def fidelity(synthesis: Synthesis) -> Json:
    real, made = _some(synthesis.learnt), _some(synthesis.made)
    columns = {values.name: _marginal(values, made[values.name]) for values in real}
    return {
        "marginals": float(np.mean(list(columns.values()))),
        "correlations": _correlations(real, made),
        "pca": _pca(real, made),
        "columns": columns,
    } | ({"autocorrelation": synthesis.autocorrelation} if synthesis.autocorrelation else {})


def _marginal(real: pl.Series, made: pl.Series) -> float:
    """One less the total variation distance for labels, or the Kolmogorov-Smirnov statistic for numbers."""
    if is_label(real):
        weights = np.repeat([1 / len(real), -1 / len(made)], [len(real), len(made)])
        both = pl.DataFrame({"label": pl.concat([real, made]), "weight": weights})
        shifts = both.group_by("label", maintain_order=True).sum()["weight"].to_numpy()
        return float(1 - np.abs(shifts).sum() / 2)
    old, new = np.sort(as_numbers(real)), np.sort(as_numbers(made))
    points = np.concatenate([old, new])
    return float(
        1 - np.abs(old.searchsorted(points, "right") / len(old) - new.searchsorted(points, "right") / len(new)).max()
    )


def _correlations(real: pl.DataFrame, made: pl.DataFrame) -> float | None:
    """Weighted by strength, since any generator gets the many pairs that are unrelated right."""
    old, new = _features(real, real), _features(made, real)
    if old.shape[1] < 2 or made.height < LEAST_ROWS:
        return None
    old, new = (correlations(autoscaled(side))[np.triu_indices(side.shape[1], 1)] for side in (old, new))
    weights = np.maximum(np.abs(old), np.abs(new)) + 1e-9
    return max(0.0, float(1 - np.average(np.abs(old - new), weights=weights)))


def _pca(real: pl.DataFrame, made: pl.DataFrame) -> float | None:
    sides = [numeric_matrix(frame.select(pl.selectors.numeric())) for frame in (real, made)]
    shared = sorted(set(varying(sides[0])) & set(varying(sides[1])))
    if len(shared) < LEAST_COLUMNS or made.height < LEAST_ROWS:
        return None
    old, new = (Structure.of(list(map(str, shared)), correlations(autoscaled(side[:, shared]))) for side in sides)
    return overlap(old, new, latent_size(old))


def distance_ratio(synthesis: Synthesis) -> float | None:
    """The median distance to the nearest learnt row: of made-up rows, over that of real rows that were not learnt."""
    from sklearn.metrics import pairwise_distances_argmin

    like = _some(synthesis.learnt)
    learnt, made, holdout = (
        np.nan_to_num(_features(frame, like)).astype(np.float32)
        for frame in (synthesis.learnt, _some(synthesis.made, _ROWS_MEASURED), _some(synthesis.holdout, _ROWS_MEASURED))
    )
    if not learnt.shape[1]:
        return None
    ours, usual = (
        float(np.median(np.linalg.norm(rows - learnt[pairwise_distances_argmin(rows, learnt)], axis=1)))
        for rows in (made, holdout)
    )
    return ours / usual if usual else None


def usual_target(frame: pl.DataFrame) -> str | None:
    """The last column of a few classes, or else the last of numbers."""
    classes = [values.name for values in frame if _is_classes(values)]
    return next(reversed(classes or frame.select(pl.selectors.numeric()).columns), None)


def _is_classes(values: pl.Series) -> bool:
    return 2 <= values.drop_nulls().n_unique() <= (_LABELS_CODED if is_label(values) else 2)


def utility(synthesis: Synthesis, target: str | None) -> Json | None:
    """The same model, trained on equally many real and made-up rows, and scored on the holdout."""
    if target is None or synthesis.learnt.width < 2:
        return None
    classes = is_label(synthesis.learnt[target]) or _is_classes(synthesis.learnt[target])
    real, made, test = (
        frame.drop_nulls(target) if classes else frame.filter(~np.isnan(as_numbers(frame[target])))
        for frame in (synthesis.learnt, synthesis.made, synthesis.holdout)
    )
    rows = min(real.height, made.height, _ROWS_SCORED)
    if rows < _LEAST_TO_TRAIN or test.height < CROWD or test[target].n_unique() < 2:
        return None
    real, made = _some(real, rows), _some(made, rows)
    scores = [_score(train, test, real, target, classes=classes) for train in (real, made)]
    if None in scores:
        return None
    return {"target": target, "metric": "roc_auc" if classes else "r2", "real": scores[0], "synthetic": scores[1]}


def _score(train: pl.DataFrame, test: pl.DataFrame, like: pl.DataFrame, target: str, *, classes: bool) -> float | None:
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.metrics import r2_score, roc_auc_score

    inputs, tested = (np.nan_to_num(_features(frame, like.drop(target)), nan=-1e6) for frame in (train, test))
    if not inputs.shape[1]:
        return None

    def predicted(truth: Floats) -> Floats:
        leaf = int(np.clip(train.height // 20, 2, 20))
        model = HistGradientBoostingRegressor(
            max_iter=30, learning_rate=0.2, min_samples_leaf=leaf, early_stopping=False
        )
        return np.asarray(model.fit(inputs, truth).predict(tested))

    if not classes:
        return float(r2_score(as_numbers(test[target]), predicted(as_numbers(train[target]))))
    labels = _commonest(test[target])
    # Each of the commonest classes against the rest. Two classes are one such question.
    asked = labels.head(1 if len(labels) == 2 else CROWD)
    areas = [roc_auc_score(test[target] == one, predicted((train[target] == one).to_numpy() * 1.0)) for one in asked]
    return float(np.mean(areas))
