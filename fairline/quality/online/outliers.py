"""River's anomaly detectors, applied to how far a value departs from those just before it."""

import math
from typing import Any

from river import anomaly, neighbors, stats

from fairline.quality.online.checks import Checks, Method

WARM_UP = 100
_SCALE_WARM_UP = 20
_SCALE_WINDOW = 200
_NORMAL_90TH = 1.645  # the 90th percentile of a standard normal's absolute value
# In standard deviations:
_ORDINARY = 3  # some scores always lie above a quantile, but a departure this small is no outlier
_WILD = 5  # not learnt, or spikes would hide each other
_LARGEST = 1e6  # keeps squares finite


class OutlierScorer:
    def __init__(self, checks: Checks) -> None:
        self._method = checks.method
        self._threshold = checks.threshold
        self._detector = _detector(checks.method)
        self._takes_number = checks.method in ("gaussian", "absolute_deviation")
        self._sizes = stats.RollingQuantile(0.9, _SCALE_WINDOW)
        self._scores = stats.Quantile(checks.quantile)
        self._seen = 0

    def judge(self, departure: float) -> tuple[float | None, bool]:
        """The score, which is None during the warm-up, and whether it makes an outlier."""
        if not departure:
            # Repeats are not learnt: a coarse or resting sensor's scale would be 0, and its every step an outlier.
            return 0.0, False
        usual = self._sizes.get()
        self._sizes.update(abs(departure))
        self._seen += 1
        if self._seen <= _SCALE_WARM_UP or not usual:
            return None, False
        deviations = departure / usual * _NORMAL_90TH
        size = abs(deviations)
        if size > _LARGEST:
            deviations = math.copysign(_LARGEST, deviations)
        point: Any = (None, deviations) if self._takes_number else (_features(self._method, deviations),)
        score = self._detector.score_one(*point) if self._seen > WARM_UP else None
        if size < _WILD:
            self._detector.learn_one(*point)
        if score is None:
            return None, False
        if self._method == "one_class_svm":
            score = -score  # river's is high for ordinary points
        if self._threshold is not None:
            return score, score >= self._threshold
        outlier = size > _ORDINARY and score >= (self._scores.get() or -math.inf)
        if size < _WILD:
            self._scores.update(score)
        return score, outlier


def _detector(method: Method) -> Any:
    match method:
        case "gaussian":
            return anomaly.GaussianScorer(grace_period=0)
        case "absolute_deviation":
            return anomaly.StandardAbsoluteDeviation()
        case "half_space_trees":
            limits: Any = {"x": (-2.0 * _WILD, 2.0 * _WILD)}
            return anomaly.HalfSpaceTrees(height=5, window_size=WARM_UP - _SCALE_WARM_UP, limits=limits, seed=0)
        case "lof":
            return anomaly.LocalOutlierFactor(engine=neighbors.LazySearch(window_size=WARM_UP))
        case "one_class_svm":
            return anomaly.OneClassSVM(nu=0.2)


def _features(method: Method, deviations: float) -> dict[str, float]:
    if method != "one_class_svm":
        return {"x": deviations}
    # River's SVM is linear and parts the data from the origin. Bell curves put far values there, on either side.
    return {str(centre): math.exp(-((deviations - centre) ** 2) / 8) for centre in (-1, 0, 1)}
