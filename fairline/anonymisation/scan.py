"""Looking for personal data in tables and text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from fairline.anonymisation.patterns import PATTERNS, Pattern, confirm
from fairline.errors import InputError
from fairline.tables.parallel import map_columns
from fairline.tables.reading.dialect import detect_encoding
from fairline.tables.reading.text import open_text
from fairline.tables.table import Table

_ANY_PATTERN = "|".join(f"(?:{pattern.regex})" for pattern in PATTERNS)
_JUDGED_IN_BULK = 200
_CARD_RANGE = (2 * 10**12, 7 * 10**18)
_TEXT_SUFFIXES = {
    ".txt",
    ".md",
    ".rst",
    ".json",
    ".jsonld",
    ".geojson",
    ".xml",
    ".yaml",
    ".yml",
    ".log",
    ".dat",
    "",
}
_PERSONAL_HEADINGS = {
    "name": r"(first|last|given|family|middle|maiden|full|sur|fore|patient|customer|employee|student) ?name",
    "birth_date": r"date of birth|birth ?(date|day)|dob",
    "phone": r"(tele|mobile |cell ?)?phone( number| no)?",
    "national_id": r"ssn|social security( number| no)?|passport( number| no)?",
    "address": r"(home|street|postal) address",
}


@dataclass
class PersonalColumn:
    name: str
    kind: str
    table: str
    example: str


@dataclass
class Span:
    start: int
    end: int
    kind: str
    where: str
    example: str


@dataclass
class Scan:
    personal: bool = False
    columns: list[PersonalColumn] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def add_table(self, table: Table) -> None:
        for found in map_columns(lambda name: _classify(table[name]), table.names_of("text", "integer"), table.rows):
            if found:
                name, kind, value = found
                self.columns.append(PersonalColumn(name, kind, table.name, masked(value)))
                self.personal = True
        self.add_text("\n".join([table.name, *table.names, *table.set_aside]), "headings and titles")

    def add_text(self, text: str, where: str, offset: int = 0) -> None:
        for start, value, kind in _spans(text):
            self.spans.append(Span(offset + start, offset + start + len(value), kind, where, masked(value)))
            self.personal = True

    def add_other(self, name: str, path: Path) -> None:
        """A file that is no table. Text is scanned; anything else is listed as unchecked."""
        if Path(name).suffix.lower() not in _TEXT_SUFFIXES:
            self.unchecked.append(f"{name}: this kind of file cannot be scanned.")
            return
        try:
            with open_text(path, detect_encoding(path)) as stream:
                offset = 0
                while block := stream.read(4_000_000) + stream.readline(4_000_000):
                    self.add_text(block, name, offset)
                    offset += len(block)
        except InputError as error:
            self.unchecked.append(f"{name}: {error}")


def masked(value: str) -> str:
    """Enough for a maintainer to see what was found, too little to identify anyone."""
    return value[:1] + re.sub(r"\w", "•", value[1:40])


def _spans(text: str) -> Iterator[tuple[int, str, str]]:
    whole = pl.Series([text])
    for pattern in PATTERNS:
        position = 0
        for candidate in whole.str.extract_all(pattern.regex)[0]:
            position = text.index(candidate, position)
            if (value := confirm(pattern, candidate)) and not _is_fraction(text, position):
                yield position + candidate.index(value), value, pattern.kind
            position += len(candidate)


def _is_fraction(text: str, position: int) -> bool:
    return re.fullmatch(r"\d[.,]", text[max(0, position - 2) : position]) is not None


def _classify(values: pl.Series) -> tuple[str, str, str] | None:
    present = values.drop_nulls()
    if present.is_empty():
        return None
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", values.name)).lower()
    for kind, heading in _PERSONAL_HEADINGS.items():
        if re.fullmatch(heading, words):
            return values.name, kind, str(present[0])
    numeric = values.dtype != pl.String
    texts = present.filter(present.is_between(*_CARD_RANGE)).cast(pl.String) if numeric else present
    suspects = texts.filter(texts.str.contains(_ANY_PATTERN)).unique(maintain_order=True)
    for pattern in PATTERNS if len(suspects) else ():
        if value := _first_confirmed(pattern, suspects, numeric=numeric):
            return values.name, pattern.kind, value
    return None


def _first_confirmed(pattern: Pattern, texts: pl.Series, *, numeric: bool) -> str | None:
    candidates = texts.str.extract_all(pattern.regex).explode().drop_nulls().unique(maintain_order=True)
    if pattern.by_chance and (numeric or len(candidates) > _JUDGED_IN_BULK):
        # One number in ten passes a card's checksum. In a column of real cards, nearly all do.
        sample = candidates.sample(min(len(candidates), _JUDGED_IN_BULK), seed=0)
        confirmed = [value for candidate in sample if (value := confirm(pattern, candidate))]
        return confirmed[0] if len(confirmed) > len(sample) / 2 and len(confirmed) >= 3 else None
    return next(filter(None, (confirm(pattern, candidate) for candidate in candidates)), None)
