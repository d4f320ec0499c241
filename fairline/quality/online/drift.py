"""Lasting shifts of a column's level.

River's drift detectors expect independent values, so they fire on every daily cycle and slow wander. Here, the change
between two adjacent windows is judged by how much such windows have differed before, which includes both.
"""

import math
from operator import sub
from statistics import median

from fairline.quality.online.checks import Sensitivity

_LIMITS = {"low": 8.0, "medium": 5.5, "high": 4.5}  # in standard deviations of the change between windows
_BLOCKS = 4  # in a window
_SHORT_BLOCK = 6  # readings
_LONG_BLOCK = 8  # short blocks
_DAY = 86_400
_QUARTER = _DAY / _BLOCKS
_SLOT = 1_800
_DAYS_REMEMBERED = 7
_WARM_UP = 12  # changes
_MEMORY = 500  # changes
_DEVIATION_PER_MEAN_SIZE = math.sqrt(math.pi / 2)


class _Windows:
    """Two adjacent windows of block levels, at one time scale."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._levels: list[float] = []
        self._unlearnt: list[float] = []
        self._usual = 0.0
        self._learnt = 0

    def restart(self) -> None:
        self._levels.clear()
        self._unlearnt.clear()

    def add(self, level: float) -> float:
        """The size of the shift that this level completes, or 0."""
        levels = self._levels
        levels.append(level)
        if len(levels) < 2 * _BLOCKS:
            return 0.0
        steps = list(map(sub, levels[_BLOCKS:], levels))
        del levels[0]
        change = sum(steps) / _BLOCKS
        size, limit = abs(change), self._current_limit()
        # Learning lags, so that the start of a shift does not raise the limit for its end.
        self._unlearnt.append(min(size, limit or size))
        if len(self._unlearnt) > _BLOCKS:
            self._learnt += 1
            self._usual += (self._unlearnt.pop(0) - self._usual) / min(self._learnt, _MEMORY)
        # Every block must have moved: a burst of spikes is no shift.
        return size if size > limit and all(step / change > 0.4 for step in steps) else 0.0

    def _current_limit(self) -> float:
        if self._learnt < _WARM_UP:
            return math.inf
        caution = 1 + 24 / self._learnt  # an estimate from few windows may be far too low
        return self._limit * caution * self._usual * _DEVIATION_PER_MEAN_SIZE


class DriftDetector:
    """Watches windows of 24 readings, of 192 readings and of a day. Values must come in time order."""

    def __init__(self, sensitivity: Sensitivity) -> None:
        self._short, self._long, self._daily = (_Windows(_LIMITS[sensitivity]) for _ in range(3))
        self._values: list[float] = []
        self._medians: list[float] = []
        self._quarter = 0.0  # of a day, counted from 1970
        self._quarter_mean = 0.0
        self._quarter_count = 0
        self._previous: float | None = None
        self._resolution = math.inf
        self._moves = 0
        self._shifts: dict[int, float] = {}  # the largest in each half hour

    def skip_gap(self) -> None:
        """Windows that count readings must not span a gap, in which a cycle moves on."""
        self._values.clear()
        self._medians.clear()
        self._short.restart()
        self._long.restart()

    def update(self, time: float, value: float) -> bool:
        shift = 0.0
        if (quarter := time // _QUARTER) != self._quarter:
            shift = self._begin_quarter(quarter)
        self._quarter_count += 1
        self._quarter_mean += (value - self._quarter_mean) / self._quarter_count
        self._values.append(value)
        if len(self._values) == _SHORT_BLOCK:
            shift = max(shift, self._end_block())
        return shift > 0 and self._confirm(time, value, shift)

    def _begin_quarter(self, quarter: float) -> float:
        shift = self._daily.add(self._quarter_mean) if self._quarter_count else 0.0
        if quarter != self._quarter + 1:
            self._daily.restart()
        self._quarter, self._quarter_mean, self._quarter_count = quarter, 0.0, 0
        return shift

    def _end_block(self) -> float:
        self._learn_resolution()
        level = median(self._values)
        self._values.clear()
        self._medians.append(level)
        shift = self._short.add(level)
        if len(self._medians) == _LONG_BLOCK:
            shift = max(shift, self._long.add(median(self._medians)))
            self._medians.clear()
        return shift

    def _learn_resolution(self) -> None:
        before, last = self._values[-2:]
        if self._previous is not None and last != self._previous:
            self._moves += 1
            self._resolution = min(self._resolution, abs(last - self._previous), abs(last - before) or math.inf)
        self._previous = last

    def _confirm(self, time: float, value: float, shift: float) -> bool:
        # A coarse sensor flips between neighbouring values, unlike a constant that moves for the first time.
        if shift <= abs(value) * 1e-12 or (self._moves > 1 and shift <= 1.5 * self._resolution):
            return False
        self.skip_gap()
        self._daily.restart()
        self._quarter_mean, self._quarter_count = 0.0, 0
        return not self._recurs(int(time // _SLOT), shift)

    def _recurs(self, slot: int, shift: float) -> bool:
        """Remember a shift, and tell whether a recent day had its like at this hour, as when heating starts."""
        day = _DAY // _SLOT
        self._shifts = {at: size for at, size in self._shifts.items() if slot - at <= _DAYS_REMEMBERED * day + 2}
        alike = [size for at, size in self._shifts.items() if slot - at > 2 and (slot - at + 2) % day <= 4]
        self._shifts[slot] = max(shift, self._shifts.get(slot, 0.0))
        return shift < 2 * max(alike, default=0.0)
