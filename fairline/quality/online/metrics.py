"""Running completeness, timeliness and precision, by the formulas of SEDIMARK D3.1, section 3.5.1."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median_low

from fairline.quality.online.checks import Checks

_TIMES_KEPT = 256


@dataclass
class Spread:
    """A population's standard deviation. It forms no squares, which overflow or vanish at extreme scales."""

    count: int = 0
    mean: float = 0.0
    deviation: float = 0.0

    def add(self, cells: list[float | None]) -> None:
        values = [value for value in cells if value is not None]
        if not (count := len(values)):
            return
        mean = values[0] if values.count(values[0]) == count else math.fsum(values) / count
        deviation = math.dist(values, [mean] * count) / math.sqrt(count)
        total = self.count + count
        old, new, apart = math.sqrt(self.count / total), math.sqrt(count / total), mean - self.mean
        self.deviation = math.hypot(old * self.deviation, new * deviation, old * new * apart)
        self.mean += apart * (count / total)
        self.count = total


@dataclass
class Tally:
    """What is counted alike for a sensor and for the whole stream."""

    spreads: dict[str, Spread]
    readings: int = 0
    outliers: int = 0
    timeliness: float | None = None

    def arrive(self, times: list[float], received: float, checks: Checks) -> None:
        self.readings += len(times)
        alpha, volatility, mean = checks.alpha, checks.volatility_seconds, self.timeliness
        for time in times:
            recency = received - time
            raw = 1.0 if recency <= 0 else 0.0 if recency >= volatility else 1 - recency / volatility
            mean = raw if mean is None else alpha * mean + (1 - alpha) * raw
        self.timeliness = mean

    def precision(self) -> dict[str, float | None]:
        return {name: spread.deviation if spread.count else None for name, spread in self.spreads.items()}


@dataclass
class Schedule:
    """When a sensor has reported. Its first time and its latest times are the same in any order of arrival."""

    stated_interval: float | None
    first: float = math.inf
    latest: list[float] = field(default_factory=list)

    def add(self, times: list[float]) -> None:
        self.first = min(self.first, times[0])
        self.latest += times
        self.latest.sort()
        del self.latest[:-_TIMES_KEPT]

    def interval(self) -> float | None:
        if self.stated_interval:
            return self.stated_interval
        if not (gaps := [after - before for before, after in pairwise(self.latest) if after > before]):
            return None
        # The median ignores missed readings, and the mean around it cancels jitter.
        usual = median_low(gaps)
        return float(f"{fmean(gap for gap in gaps if usual / 2 < gap < usual * 1.5):.9g}")

    def expected(self, interval: float | None) -> int:
        return round((self.latest[-1] - self.first) / interval) + 1 if interval else 0


def completeness(counts: Iterable[tuple[int, int]]) -> float | None:
    """(window - missed * rate) / window, from each sensor's received and expected readings."""
    expected = missed = 0
    for received, due in counts:
        expected += due
        missed += max(0, due - received)
    return (expected - missed) / expected if expected else None
