"""Numbers as people write them, read without losing a digit."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from fairline.tables.options import DECIMAL_MARKS
from fairline.tables.reading.spelling import Spelling

DOUBLE_DIGITS = 15  # every decimal this short survives a round trip through a double
DECIMAL_DIGITS = 38
_GROUP_MARKS = {".": "[,' \u00a0\u202f\u2009’]", ",": "[.' \u00a0\u202f\u2009’]"}
_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?|(?i:inf|infinity))", re.ASCII)
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋", "0123456789.,-+")
_WHOLE = re.compile(r"[+-]?\d+")
# Postcodes and telephone numbers: as numbers they would lose their first character.
_CODE = re.compile(r"0\d.*|\+\d{7,}")
_NEGATIVE = re.compile(r"[−–](.+)|\(([^+-].*)\)|([^+-].*)-")


def _grouped_pattern(mark: str) -> str:
    group = _GROUP_MARKS[mark]
    whole = rf"[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+"
    if mark == ".":
        whole += r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # Indian grouping: 12,34,567
    return rf"^[+-]?({whole})([{mark}][0-9]+)?$"


_GROUPED = {mark: re.compile(_grouped_pattern(mark)) for mark in DECIMAL_MARKS}


def is_code(text: str) -> bool:
    return _CODE.fullmatch(text) is not None and _PLAIN.fullmatch(text) is not None


def plain_number(text: str, mark: str) -> str | None:
    """The text as a program would write the number, if it is one under this decimal mark."""
    text = text if text.isascii() else text.translate(_FULL_WIDTH)
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + negative[negative.lastindex or 0]
    if _GROUPED[mark].match(text):
        text = re.sub(_GROUP_MARKS[mark], "", text)
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return text if _PLAIN.fullmatch(text) and not _CODE.fullmatch(text) else None


def _double(plain: str) -> float | None:
    """The double, if the digits say no more than it does."""
    value = float(plain)
    if len(plain) <= DOUBLE_DIGITS and "e" not in plain.lower():
        return value
    written = Decimal(plain)
    if not math.isfinite(value):
        return None if written.is_finite() else value
    digits = len(written.as_tuple().digits)
    return value if written in (Decimal(repr(value)), Decimal(f"{value:.{digits - 1}e}")) else None


def _integer(plain: str) -> int | None:
    fits = len(plain) <= 20 and _WHOLE.fullmatch(plain) and abs(int(plain)) < 2**63
    return int(plain) if fits else None


def _decimals(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent)) if value.is_finite() else 0


def _decimal(plain: str, scale: int) -> Decimal | None:
    value = Decimal(plain)
    fits = value.is_finite() and _decimals(value) <= scale and value.adjusted() + scale < DECIMAL_DIGITS
    return value if fits else None


@dataclass(frozen=True)
class Number(Spelling):
    mark: str
    dtype: pl.DataType
    grouped: bool
    shows_mark: bool
    long: bool
    accounting: bool

    def read(self, texts: Sequence[str]) -> list[Any]:
        plains = [plain_number(text, self.mark) if self._foreseen(text) else None for text in texts]
        return [None if plain is None else self._value(plain) for plain in plains]

    def _foreseen(self, text: str) -> bool:
        """The first mark or bracket in a column calls for a new decision, and a note, not a silent reading."""
        marked = "." in text or "," in text
        grouped = _GROUPED[self.mark].match(text) is not None
        return (
            (self.shows_mark or not marked)
            and (self.grouped or not grouped)
            and (self.accounting or text[-1] not in ")-")
        )

    def _value(self, plain: str) -> Any:
        if isinstance(self.dtype, pl.Decimal):
            return _decimal(plain, self.dtype.scale)
        return _integer(plain) if self.dtype.is_integer() else _double(plain)

    def quick(self, text: pl.Expr) -> pl.Expr:
        if isinstance(self.dtype, pl.Decimal):
            return pl.when(False).then(text.cast(self.dtype, strict=False))
        plain = self._quick_plain(text)
        value = plain.cast(self.dtype, strict=False)
        # Comparing strings is far cheaper than a pattern. These two ranges hold everything like a code.
        safe = (plain >= "-") & ((plain < "00") | (plain >= "0:"))
        if self.dtype.is_float():
            short = plain.str.len_bytes() <= DOUBLE_DIGITS
            safe &= value.is_finite() & (short | (value.cast(pl.String) == plain) if self.long else short)
        return pl.when(safe).then(value)

    def _quick_plain(self, text: pl.Expr) -> pl.Expr:
        if self.grouped:
            bare = text.str.replace_all(_GROUP_MARKS[self.mark], "")
            text = pl.when(text.str.contains(_GROUPED[self.mark].pattern)).then(bare).otherwise(text)
        if self.mark == ".":
            return text
        return pl.when(~text.str.contains(".", literal=True)).then(text.str.replace(",", ".", literal=True))

    @property
    def convention(self) -> tuple[str, str] | None:
        return ("decimal", self.mark) if self.shows_mark else None

    @property
    def assumptions(self) -> list[str]:
        possible = {
            "Read the comma as the decimal mark": self.mark == "," and not self.dtype.is_integer(),
            "Read thousands separators": self.grouped,
            "Read brackets and trailing minus signs as negative": self.accounting,
        }
        return [assumption for assumption, made in possible.items() if made]


def number_spellings(texts: Sequence[str]) -> list[Spelling]:
    """The readings that fit every text: one for each decimal mark that could be meant."""
    shows_mark = any("." in text or "," in text for text in texts)
    marks = DECIMAL_MARKS if shows_mark else DECIMAL_MARKS[:1]
    return [spelling for mark in marks if (spelling := _spelling(texts, mark, shows_mark))]


def _spelling(texts: Sequence[str], mark: str, shows_mark: bool) -> Number | None:
    plains = []
    for text in texts:
        if (plain := plain_number(text, mark)) is None:
            return None
        plains.append(plain)
    if (dtype := _narrowest_dtype(plains)) is None:
        return None
    return Number(
        mark,
        dtype,
        grouped=any(map(_GROUPED[mark].match, texts)),
        shows_mark=shows_mark,
        long=any(len(plain) > DOUBLE_DIGITS for plain in plains),
        accounting=any(text[-1] in ")-" for text in texts),
    )


def _narrowest_dtype(plains: Sequence[str]) -> pl.DataType | None:
    whole = all(map(_WHOLE.fullmatch, plains))
    if whole and None not in map(_integer, plains):
        return pl.Int64()
    if not whole and None not in map(_double, plains):
        return pl.Float64()
    scale = max(_decimals(Decimal(plain)) for plain in plains)
    if scale < DECIMAL_DIGITS and all(_decimal(plain, scale) is not None for plain in plains):
        return pl.Decimal(DECIMAL_DIGITS, scale)
    return None
