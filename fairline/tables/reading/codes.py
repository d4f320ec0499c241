"""Codes that pass for numbers, such as version 1.10 beside 1.1, or well 1E5.

A price may be written both as 1.10 and as 1.1 too, so two spellings of one number are not enough:
the heading, the numbering or the cells' own type must also point to codes.
Where nothing does, a note says what was merged.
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
    # Most columns never show a last zero that could merge, and until one does, nothing is gathered.
    gathering: bool = False
    skipped: bool = False

    def is_needed(self, sample: Sequence[str]) -> bool:
        """Judged from a sample, so that most columns of numbers cost nothing."""
        dotted = all(map(_DOTTED.fullmatch, sample))
        likely = _are_lettered(sample) or (dotted and _names_codes(self.heading))
        self.gathering |= likely or any(map(_PADDED.fullmatch, sample))
        return likely or (dotted and _are_counters(sample))

    def see(self, texts: pl.Series, numbers: pl.Series) -> None:
        self.gathering = self.gathering or texts.filter(texts.str.ends_with("0")).str.contains(r"\.\d\d").any()
        self.skipped |= not self.gathering
        if self.gathering and len(self.spellings) <= _MOST_CODES:
            fresh = texts.filter(numbers.is_not_null()).unique().str.strip_chars()
            self.spellings = self.spellings.append(fresh).unique()

    def wants_another_pass(self) -> bool:
        """True once, if it began to gather too late to have seen every spelling."""
        late, self.skipped = self.gathering and self.skipped, False
        return late and _are_counters(self._texts())

    def reason(self) -> str | None:
        """Why the column holds codes, if it does."""
        texts = self._texts()
        if _are_lettered(texts):
            return f"{quoted(min(text for text in texts if 'E' in text))} looks like a code, not a power of ten"
        if not (twins := _twins(texts)):
            return None
        # Where a last zero never stands without its twin, it is there to tell the two apart.
        all_twinned = len(twins) == sum(map(bool, map(_PADDED.fullmatch, texts)))
        zeros_tell_apart = self.text_cells and all_twinned and _are_counters(texts)
        if _names_codes(self.heading) or zeros_tell_apart or _count_up(texts):
            return f"{twins[0]} look like different codes, but would be one number"
        return None

    def doubt(self) -> str | None:
        """A note for a column that is read as numbers, though it could be a numbering."""
        if (twins := _twins(texts := self._texts())) and _are_counters(texts):
            return f"Read {twins[0]} as one number in {quoted(self.heading)}. If they differ, keep it as text (--text)."
        return None

    def _texts(self) -> set[str]:
        return set(self.spellings) if len(self.spellings) <= _MOST_CODES else set()


def _twins(texts: Collection[str]) -> list[str]:
    """In words, each pair of spellings of one number."""
    padded = sorted(filter(_PADDED.fullmatch, texts)) if all(map(_DOTTED.fullmatch, texts)) else []
    return [f"{quoted(text)} and {quoted(twin)}" for text in padded if (twin := _shorter_twin(text, texts))]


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
