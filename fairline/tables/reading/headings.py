"""Giving every column a name of its own."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from fairline.phrases import listed, quoted


def clean_heading(text: str) -> str:
    # Tools that reorder columns carry a byte order mark into the middle of the header.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").strip())


def name_columns(headings: Sequence[str], width: int) -> tuple[list[str], list[str]]:
    """Distinct names for `width` columns, and notes on those that had to be made up."""
    padded = [*headings, *[""] * (width - len(headings))]
    written, names = set(padded), dict[str, None]()
    repeats = Counter[str]()
    for position, heading in enumerate(padded, start=1):
        name = stem = heading + "_" * _is_pattern(heading) or f"column_{position}"
        while name in names or (name != heading and name in written):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    pairs = list(zip(padded, names, strict=True))
    made_up = {
        "Named columns that have values but no heading": [name for heading, name in pairs if not heading],
        "Renamed repeated or unusable headings": [name for heading, name in pairs if heading and name != heading],
    }
    return list(names), [f"{what}: {listed(map(quoted, found))}." for what, found in made_up.items() if found]


def _is_pattern(heading: str) -> bool:
    """Polars takes these two kinds of name for patterns that select columns."""
    return heading == "*" or (heading.startswith("^") and heading.endswith("$"))
