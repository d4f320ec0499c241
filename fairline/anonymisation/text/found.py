"""A stretch of text that holds personal data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# A space or hyphen, an initial, a particle, or a nickname in quotes.
_WITHIN_A_NAME = re.compile(
    r"""[ '’-]?| [^\W\d_a-z]\.? | (?:d[aeiu]|v[ao]n|der|bin|al) | ?["“”] ?| ["“][\w ]{1,20}["”] """
)


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    kind: str


def without_overlaps(candidates: Iterable[Found], text: str) -> list[Found]:
    """Where candidates overlap the earlier one wins; the later keeps the rest, so that nothing goes uncovered."""
    if not (candidates := list(candidates)):
        return []
    taken = bytearray(len(text))
    kept = []
    for found in candidates:
        start = found.start
        while (start := taken.find(0, start, found.end)) >= 0:
            end = taken.find(1, start, found.end)
            end = found.end if end < 0 else end
            taken[start:end] = b"\1" * (end - start)
            kept.append(found if (start, end) == (found.start, found.end) else _trimmed(start, end, found.kind, text))
            start = end
    return _joined(sorted((found for found in kept if found.start < found.end), key=lambda found: found.start), text)


def _trimmed(start: int, end: int, kind: str, text: str) -> Found:
    while start < end and not text[start].isalnum():
        start += 1
    while start < end and not text[end - 1].isalnum():
        end -= 1
    return Found(start, end, kind)


def _joined(ordered: list[Found], text: str) -> list[Found]:
    """The parts of one name or address become one span."""
    joined: list[Found] = []
    for found in ordered:
        if joined and _continues(joined[-1], found, text):
            joined[-1] = Found(joined[-1].start, found.end, joined[-1].kind)
        else:
            joined.append(found)
    return joined


def _continues(left: Found, right: Found, text: str) -> bool:
    gap = text[left.end : right.start]
    if left.kind == "address" and right.kind in ("address", "place"):
        return len(gap) <= 3 and not gap.strip(", \n")
    if left.kind == right.kind == "place":
        return gap in ("", " ", "-")
    if gap == ". " and not text[left.end - 2 : left.end - 1].isalpha():  # after an initial
        gap = " "
    return left.kind == right.kind == "name" and _WITHIN_A_NAME.fullmatch(gap) is not None
