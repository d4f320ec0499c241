"""Finding in text the personal data that has a form of its own."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from fairline.anonymisation.patterns import PATTERNS, Pattern, confirm
from fairline.anonymisation.text.found import Found

_FIGURE = re.compile(r"(?:\d[.,]|\b(?:version|release|section|firmware):? |==)$", re.IGNORECASE)


def find_forms(texts: Sequence[str]) -> list[list[Found]]:
    # Polars takes no lone surrogates. Each becomes one character, so positions stay true.
    texts = [text.encode(errors="replace").decode() for text in texts]
    series = pl.Series(texts, dtype=pl.String)
    found: list[list[Found]] = [[] for _ in texts]
    for pattern in PATTERNS:
        rows = series.str.contains(pattern.regex).arg_true()
        for row, candidates in zip(rows, series.gather(rows).str.extract_all(pattern.regex).to_list(), strict=True):
            found[row].extend(_confirmed(pattern, texts[row], candidates))
    return found


def _confirmed(pattern: Pattern, text: str, candidates: list[str]) -> Iterator[Found]:
    position = 0
    for candidate in candidates:
        position = text.index(candidate, position)
        if (pattern.kind == "email" or not _is_part_of_a_figure(text, position)) and (
            value := confirm(pattern, candidate)
        ):
            start = position + candidate.index(value)
            yield Found(start, start + len(value), pattern.kind)
        position += len(candidate)


def _is_part_of_a_figure(text: str, position: int) -> bool:
    """The digits after a decimal point, or the number of a version or a section."""
    return text[position].isdigit() and _FIGURE.search(text, max(0, position - 12), position) is not None
