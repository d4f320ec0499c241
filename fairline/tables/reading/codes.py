"""Codes that pass for numbers, such as version 1.10 beside 1.1, or well 1E5.

A price may be written both as 1.10 and as 1.1 too, so two spellings of one number are not enough:
the heading, the numbering or the cells' own type must also point to codes.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from fairline.phrases import quoted

_MOST_CODES = 100_000  # a column with more distinct values is no code list, and would be costly to remember
_DOTTED = re.compile(r"\d+(\.\d{1,6})?")
_PADDED = re.compile(r"\d+\.\d{1,5}0")
# Programs write an exponent with a sign, a point or a small e.
_LETTERED = re.compile(r"\d+(E\d+)?")
_CODE_HEADING = re.compile(
    r"(?i)(^|[\W_])(id|identifier|code|version|ver|release|section|chapter|clause|sku|icd)"
    r"s?([\W_]*(\d+|no\.?|number))?$"
)


@dataclass
class CodeWatch:
    """Gathers one column's spellings, to judge them once all are seen."""

    heading: str
    text_cells: bool  # in a format that could have stored numbers
    spellings: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))

    def is_needed(self, sample: Sequence[str]) -> bool:
        """Judged from a sample, so that ordinary columns of numbers cost nothing."""
        if _are_lettered(sample):
            return True
        uneven = len({len(text.partition(".")[2]) for text in sample}) > 1 and any(map(_PADDED.fullmatch, sample))
        may_count = (uneven or self.text_cells) and _are_counters(sample)
        return all(map(_DOTTED.fullmatch, sample)) and (may_count or _names_codes(self.heading))

    def see(self, texts: pl.Series, numbers: pl.Series) -> None:
        if len(self.spellings) <= _MOST_CODES:
            fresh = texts.filter(numbers.is_not_null()).unique().str.strip_chars()
            self.spellings = self.spellings.append(fresh).unique()

    def reason(self) -> str | None:
        """Why the column holds codes, if it does."""
        if len(self.spellings) > _MOST_CODES:
            return None
        texts = set(self.spellings)
        if _are_lettered(texts):
            return f"{quoted(min(text for text in texts if 'E' in text))} looks like a code, not a power of ten"
        padded = sorted(filter(_PADDED.fullmatch, texts))
        twins = [(text, twin) for text in padded if (twin := _shorter_twin(text, texts))]
        if not twins or not all(map(_DOTTED.fullmatch, texts)):
            return None
        # Where a last zero never stands without its twin, it is there to tell the two apart.
        zeros_tell_apart = self.text_cells and len(twins) == len(padded) and _are_counters(texts)
        if _names_codes(self.heading) or zeros_tell_apart or _count_up(texts):
            return f"{' and '.join(map(quoted, twins[0]))} look like different codes, but would be one number"
        return None


def _names_codes(heading: str) -> bool:
    return _CODE_HEADING.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)) is not None


def _are_lettered(texts: Collection[str]) -> bool:
    return any("E" in text for text in texts) and all(map(_LETTERED.fullmatch, texts))


def _shorter_twin(text: str, texts: Collection[str]) -> str | None:
    while _PADDED.fullmatch(text):
        if (text := text[:-1]) in texts:
            return text
    return None


def _are_counters(texts: Collection[str]) -> bool:
    """A count after the point has no leading zero, unlike the cents of 1.05."""
    return not any(re.search(r"\.0\d", text) for text in texts)


def _count_up(texts: Collection[str]) -> bool:
    """Whether the parts after the point run without a gap, as in 1.1 to 1.9, then 1.10."""
    runs = defaultdict(set)
    for whole, _, part in (text.partition(".") for text in texts):
        runs[whole].add(int(part or 0))
    return _are_counters(texts) and all(max(run) - min(run) < len(run) for run in runs.values())
