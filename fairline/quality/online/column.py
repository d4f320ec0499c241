"""One column of one sensor. Its latest values are kept in time order, so a late value meets its true neighbours."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean, median, mode

from fairline.quality.online.checks import Checks
from fairline.quality.online.drift import DriftDetector
from fairline.quality.online.outliers import OutlierScorer

_KEPT = 200
_FILL_WINDOW = 100
_NEIGHBOURS = 5
_MIDDLE = _NEIGHBOURS // 2
_GAP = 10  # usual spacings
_REACH = _NEIGHBOURS + _GAP
_FILLERS: dict[str, Callable[[list[float]], float]] = {
    "previous": lambda values: values[-1],
    "mean": fmean,
    "median": median,
    "mode": lambda values: mode(reversed(values)),  # the latest wins a tie
}


class Verdicts:
    """What the checks find in a batch, by row. A row's score is the highest of its columns'."""

    def __init__(self, rows: int) -> None:
        self.scores: list[float | None] = [None] * rows
        self.outliers = [False] * rows


class Column:
    def __init__(self, checks: Checks) -> None:
        self._fill = checks.fill
        self._scorer = OutlierScorer(checks)
        self._drift = None if checks.drift_sensitivity == "off" else DriftDetector(checks.drift_sensitivity)
        self._times: list[float] = []
        self._values: list[float] = []
        self._spacing = 0.0
        self._seen = 0
        self._next_spacing = 2

    def check(self, times: list[float], values: list[float | None], rows: range, verdicts: Verdicts) -> list[float]:
        """Check rows that are in time order, fill their missing values in place, and return the times of drifts."""
        # This loop runs for every cell of the stream, hence the local names.
        kept_times, kept, scores, drift = self._times, self._values, verdicts.scores, self._drift
        judge, drifts = self._scorer.judge, []
        for row in rows:
            time, value = times[row], values[row]
            if value is None:
                values[row] = self._filling(time)
                continue
            gap = time - kept_times[-1] if kept else 0.0
            place = bisect_right(kept_times, time) if gap < 0 else len(kept)
            kept_times.insert(place, time)
            kept.insert(place, value)
            self._seen += 1
            if self._seen >= self._next_spacing:
                self._learn_spacing()
            first = place - _NEIGHBOURS
            if first >= 0 and time - kept_times[first] <= _REACH * self._spacing:
                score, outlier = judge(value - sorted(kept[first:place])[_MIDDLE])
                if score is not None and ((highest := scores[row]) is None or score > highest):
                    scores[row] = score
                if outlier:
                    verdicts.outliers[row] = True
            if drift and gap >= 0:  # a late value tells nothing of the present level
                if gap > _GAP * self._spacing:
                    drift.skip_gap()
                if drift.update(time, value):
                    drifts.append(time)
        del kept_times[:-_KEPT], kept[:-_KEPT]
        return drifts

    def _learn_spacing(self) -> None:
        gaps = [after - before for before, after in pairwise(self._times[-16:]) if after > before]
        self._spacing = median(gaps) if gaps else self._spacing
        self._next_spacing = self._seen + min(self._seen, 64)

    def _filling(self, time: float) -> float | None:
        if self._fill == "off" or not (end := bisect_left(self._times, time)):
            return None
        return _FILLERS[self._fill](self._values[max(0, end - _FILL_WINDOW) : end])
