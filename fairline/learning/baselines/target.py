"""The column to predict: as the models see it, and how their predictions are scored."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.learning.baselines.encoding import Matrix, spread
from fairline.phrases import quoted
from fairline.tables.table import Floats, as_floats

_MOST_CLASSES = 100
_ON_SHARE = 0.02  # of an appliance's peak power


@dataclass
class Target:
    """Models put out a column for each class's probability, or one column with the scaled number."""

    name: str
    task: str
    classes: list[str | bool | int | float] = field(default_factory=list)
    centre: float = 0.0
    scale: float = 1.0
    on_above: float = 0.0  # in disaggregation: below this, the appliance is taken to be on standby
    standby: float = 0.0

    @classmethod
    def of_classes(cls, values: pl.Series) -> "Target":
        classes = _labels(values).drop_nulls().unique().sort()
        if len(classes) > _MOST_CLASSES:
            raise InputError(f"{quoted(values.name)} has {len(classes):,} classes. The most is {_MOST_CLASSES}.")
        return cls(values.name, "classification", classes.to_list())

    @classmethod
    def of_numbers(cls, training: pl.Series, task: str) -> "Target":
        numbers = as_floats(training)
        target = cls(training.name, task, centre=float(np.median(numbers)), scale=spread(numbers))
        if task == "disaggregation":
            low, peak = np.quantile(numbers, [0.01, 0.999])
            target.on_above = float(low + _ON_SHARE * (peak - low))
            target.standby = float(np.median(numbers[numbers <= target.on_above]))
        return target

    @property
    def metric(self) -> str:
        return {0: "mae", 2: "roc_auc"}.get(len(self.classes), "log_loss")

    @property
    def higher_is_better(self) -> bool:
        return self.metric == "roc_auc"

    def encode(self, values: pl.Series) -> Matrix:
        if self.classes:
            return _labels(values).replace_strict(self.classes, range(len(self.classes)), default=-1).to_numpy()
        return (as_floats(values) - self.centre) / self.scale

    def decode(self, outputs: Matrix) -> Matrix:
        """Probabilities, or a column in the target's own unit."""
        if self.classes:
            return outputs
        numbers = outputs.astype(float) * self.scale + self.centre
        return np.where(numbers <= self.on_above, self.standby, numbers) if self.task == "disaggregation" else numbers

    def trivial(self, training: Matrix, rows: int) -> Matrix:
        """The best that can be said without looking at a row: the classes' shares, or the median."""
        if self.classes:
            return np.tile(np.bincount(training, minlength=len(self.classes)) / len(training), (rows, 1))
        return np.full((rows, 1), np.median(training))

    def score(self, truth: Matrix, outputs: Matrix) -> float:
        if self.metric == "mae":
            return float(np.abs(self.decode(outputs)[:, 0] - self._numbers(truth)).mean())
        return _roc_auc(truth, outputs[:, 1]) if self.metric == "roc_auc" else _log_loss(truth, outputs)

    def loss(self, truth: Matrix, outputs: Matrix) -> float:
        """What the search lowers. For two classes, a little log loss settles the ties that ROC AUC leaves."""
        score = self.score(truth, outputs)
        return 1 - score + 0.05 * _log_loss(truth, outputs) if self.higher_is_better else score

    def metrics(self, truth: Matrix, outputs: Matrix) -> dict[str, float]:
        found = {self.metric: self.score(truth, outputs)}
        if self.classes:
            right = outputs.argmax(axis=1) == truth
            balanced = float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))
            return found | {"accuracy": float(right.mean()), "balanced_accuracy": balanced}
        actual, predicted = self._numbers(truth), self.decode(outputs)[:, 0]
        mse = float(np.square(actual - predicted).mean())
        found |= {"mse": mse, "r2": 1 - _ratio(mse, actual.var())}
        return found | (energy_metrics(actual, predicted, self.on_above) if self.task == "disaggregation" else {})

    def _numbers(self, truth: Matrix) -> Floats:
        return truth * self.scale + self.centre


def energy_metrics(actual: Floats, predicted: Floats, on_above: float) -> dict[str, float]:
    on, said_on = actual > on_above, predicted > on_above
    hits, error = (on & said_on).sum(), np.abs(actual - predicted).sum()
    return {
        "accuracy": float((on == said_on).mean()),
        "precision": _ratio(hits, said_on.sum()),
        "recall": _ratio(hits, on.sum()),
        "f1": _ratio(2 * hits, on.sum() + said_on.sum()),
        "relative_energy_error": _ratio(abs(predicted.sum() - actual.sum()), max(predicted.sum(), actual.sum())),
        "nad": _ratio(error, np.abs(actual).sum()) ** 0.5,
        "disaggregation_accuracy": 1 - _ratio(error, 2 * np.abs(actual).sum()),
    }


def _labels(values: pl.Series) -> pl.Series:
    if values.dtype.is_float() or values.dtype.is_decimal():
        return pl.Series(as_floats(values), nan_to_null=True)
    return values.cast(pl.String) if values.dtype.is_temporal() else values


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def _log_loss(truth: Matrix, probabilities: Matrix) -> float:
    return float(-np.log(probabilities[np.arange(len(truth)), truth].clip(1e-7)).mean())


def _roc_auc(truth: Matrix, scores: Matrix) -> float:
    """By ranks: scikit-learn's checks of its input would cost more than a small model's fit."""
    negatives, positives = np.sort(scores[truth == 0]), scores[truth == 1]
    if not len(negatives) or not len(positives):
        return 0.5
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / 2 / len(negatives))
