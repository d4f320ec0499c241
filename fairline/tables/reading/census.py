"""Counting a CSV block's quotes, separators and line ends, to prove it regular without parsing it."""

from dataclasses import dataclass

import numpy as np

_QUOTE, _NEWLINE = ord('"'), ord("\n")


@dataclass
class Census:
    separators: int  # those that divide cells
    lines: int
    most_breaks_in_a_cell: int = 0


def count_quotes(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == _QUOTE)) if b'"' in data else 0


def take_census(data: bytes, separator: str) -> Census | None:
    """None unless every quote opens a cell, closes one or is doubled. The data must end in a newline."""
    if separator == " ":
        return None  # runs of spaces count as one, which only the careful reader knows
    octets = np.frombuffer(data, np.uint8)
    if b'"' not in data:
        return Census(int(np.count_nonzero(octets == ord(separator))), int(np.count_nonzero(octets == _NEWLINE)))
    quotes, separators, breaks = (np.flatnonzero(octets == octet) for octet in (_QUOTE, ord(separator), _NEWLINE))
    opening, closing = quotes[0::2], quotes[1::2]
    # The last newline also stands for whatever comes before the first byte.
    before, after = octets[opening - 1], octets[closing + 1]
    if len(quotes) % 2 or not np.isin(np.concatenate([before, after]), [ord(separator), _NEWLINE, _QUOTE]).all():
        return None
    starts, ends = opening[before != _QUOTE], closing[after != _QUOTE]
    quoted_separators, quoted_breaks = (
        np.searchsorted(at, ends) - np.searchsorted(at, starts) for at in (separators, breaks)
    )
    return Census(len(separators) - int(quoted_separators.sum()), len(breaks), int(quoted_breaks.max()))
