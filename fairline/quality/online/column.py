"""One column of one sensor. Its latest values are kept in time order, so a late value meets its true neighbours."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median, mode

from fairline.quality.online.checks import Checks
from fairline.quality.online.drift import DriftDetector
from fairline.quality.online.outliers import OutlierScorer

_KEPT = 200
_FILL_WINDOW = 100
_NEIGHBOURS = 5
_GAP = 10  # usual spacings
_FILLERS: dict[str, Callable[[list[float]], float]] = {
    "previous": lambda values: values[-1],
    "mean": fmean,
    "median": median,
    "mode": lambda values: mode(reversed(values)),  # the latest wins a tie
}


@dataclass
class Verdicts:
    """What the checks found in a run of values. `drifts` holds positions in it."""

    scores: list[float | None] = field(default_factory=list)
    outliers: list[bool] = field(default_factory=list)
    drifts: list[int] = field(default_factory=list)


class Column:
    def __init__(self, checks: Checks) -> None:
        self._fill = checks.fill
        self._scorer = OutlierScorer(checks)
        self._drift = None if checks.drift_sensitivity == "off" else DriftDetector(checks.drift_sensitivity)
        self._times: list[float] = []
        self._values: list[float] = []
        self._spacing = 0.0
        self._seen = 0

    def check(self, times: list[float], values: list[float | None]) -> Verdicts:
        """Check values that are in time order. If filling is on, the missing ones are replaced in place."""
        verdicts = Verdicts()
        for position, (time, value) in enumerate(zip(times, values, strict=True)):
            if value is None:
                values[position] = self._filling(time)
                score, outlier = None, False
            else:
                place = self._insert(time, value)
                score, outlier = self._judge(place)
                if self._drifts(place):
                    verdicts.drifts.append(position)
            verdicts.scores.append(score)
            verdicts.outliers.append(outlier)
        del self._times[:-_KEPT], self._values[:-_KEPT]
        return verdicts

    def _insert(self, time: float, value: float) -> int:
        times = self._times
        place = bisect_right(times, time) if times and time < times[-1] else len(times)
        times.insert(place, time)
        self._values.insert(place, value)
        self._seen += 1
        if self._seen < 16 or not self._seen % 64:
            gaps = [after - before for before, after in pairwise(times[-16:]) if after > before]
            self._spacing = median(gaps) if gaps else self._spacing
        return place

    def _judge(self, place: int) -> tuple[float | None, bool]:
        first = place - _NEIGHBOURS
        if first < 0 or self._times[place] - self._times[first] > (_NEIGHBOURS + _GAP) * self._spacing:
            return None, False
        return self._scorer.judge(self._values[place] - sorted(self._values[first:place])[_NEIGHBOURS // 2])

    def _drifts(self, place: int) -> bool:
        times = self._times
        if self._drift is None or place < len(times) - 1:  # a late value tells nothing of the present level
            return False
        if times[place] - times[place - 1] > _GAP * self._spacing:
            self._drift.skip_gap()
        return self._drift.update(times[place], self._values[place])

    def _filling(self, time: float) -> float | None:
        if self._fill == "off" or not (end := bisect_left(self._times, time)):
            return None
        return _FILLERS[self._fill](self._values[max(0, end - _FILL_WINDOW) : end])
