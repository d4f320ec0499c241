"""Numbers such as -200 or 9999 that probably stand for 'missing'. They are reported, never assumed."""

import re
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

_NINES = re.compile(r"-?9{2,}(\.9+)?|-9(\.9+)?|-?3276[78]|65535|-?214748364[78]")
_ROUND = re.compile(r"-([1-9]0*|7{2,}|8{2,})")
_LEAST_OTHERS = 5


@dataclass
class SuspectedMarker:
    value: Any
    count: int


def suspected_marker(ordered: NDArray[Any]) -> SuspectedMarker | None:
    """A telltale number at either end of the sorted values that stands clear of the others."""
    lows, highs = int(ordered.searchsorted(ordered[0], "right")), len(ordered) - int(ordered.searchsorted(ordered[-1]))
    ends = [(ordered[0], lows, ordered[lows:]), (ordered[-1], highs, ordered[: len(ordered) - highs][::-1])]
    for value, count, others in ends:
        spelt = f"{value:.12g}"
        nines = bool(_NINES.fullmatch(spelt))
        telltale = nines or (count >= 3 and bool(_ROUND.fullmatch(spelt)))
        if telltale and len(others) >= _LEAST_OTHERS and _stands_clear(float(value), count, others, nines=nines):
            return SuspectedMarker(value.item(), count)
    return None


def _stands_clear(value: float, count: int, others: NDArray[Any], *, nines: bool) -> bool:
    """`others` runs from the value's nearest neighbour away from it."""
    nearest, far = float(others[0]), float(others[len(others) * 3 // 4])
    if value < 0 <= nearest and far != nearest:
        # -1 beside a zero that is as common is simply the next value down.
        return nines or nearest - value > 1 or count > 2 * int((others[:count] == 0).sum())
    return abs(nearest - value) > (1 if nines else 2) * max(abs(far - nearest), 1) and (count > 1 or abs(value) > 99)
