"""Dates, times and timestamps as people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from fairline.tables.reading.spelling import Spelling

_FIELDS = {
    "%Y": r"\d{4}",
    "%y": r"\d\d",
    "%m": r"\d\d?",
    "%d": r"\d\d?",
    "%b": "[A-Za-z]{3}",
    "%B": "[A-Za-z]{3,9}",
    "%a": "[A-Za-z]{3}",
    "%A": "[A-Za-z]{6,9}",
}
_DAY_FIRST = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"]
_MONTH_FIRST = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"]
_DATE_FORMATS = [
    *["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d. %m. %Y", "%Y年%m月%d日"],
    *_DAY_FIRST,
    *_MONTH_FIRST,
    *["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d%b%Y", "%d/%b/%Y"],
    *["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y"],
]


def _shape(date_format: str) -> str:
    return re.sub(r"%.|\.", lambda part: _FIELDS.get(part[0], r"\."), date_format)


_DATES = {date_format: _shape(date_format) for date_format in _DATE_FORMATS}
# Without all its zeros, 1.2.10 is a version number.
_DATES["%d.%m.%y"] = r"\d\d\.\d\d\.\d\d"
_CLOCKS = {
    "%H:%M:%S": r"\d\d?:\d\d:\d\d",
    "%H:%M": r"\d\d?:\d\d",
    "%H:%M:%S%.f": r"\d\d?:\d\d:\d\d\.\d{1,9}",
    "%I:%M:%S %p": r"\d\d?:\d\d:\d\d [AaPp][Mm]",
    "%I:%M %p": r"\d\d?:\d\d [AaPp][Mm]",
    "%I:%M%p": r"\d\d?:\d\d[AaPp][Mm]",
    "%H.%M.%S": r"\d\d\.\d\d\.\d\d",
}
_OFFSET = r"[+-]\d\d(?::?\d\d)?"
_ZONES = {"": "", "%#z": f"(?:Z|{_OFFSET})", " %#z": f" {_OFFSET}", " UTC": " UTC", " GMT": " GMT"}
_TAILS = {
    join + clock + zone: re.compile(join + clock_shape + zone_shape)
    for join in (" ", "T", ", ")
    for clock, clock_shape in _CLOCKS.items()
    for zone, zone_shape in _ZONES.items()
} | {"": re.compile("")}
_STARTS = {date_format: re.compile(f"({shape})(.*)") for date_format, shape in _DATES.items()}
_ANY_MOMENT = re.compile("|".join(rf"{shape}(?:[ T,].*)?" for shape in [*_DATES.values(), *_CLOCKS.values()]))
_NANOSECONDS = r"\.\d{7}"
_BEYOND_NANOSECONDS = r"\.\d{10}"


def looks_like_moment(text: str) -> bool:
    return _ANY_MOMENT.fullmatch(text) is not None


@dataclass(frozen=True)
class Moment(Spelling):
    """One way of writing the date, with every way of writing the time that the column uses."""

    dtype: pl.DataType
    date_format: str
    formats: tuple[str, ...]

    def read(self, texts: Sequence[str]) -> list[Any]:
        frame = pl.DataFrame({"text": texts}, schema={"text": pl.String})
        # As integers, because Python's own datetimes have no nanoseconds.
        return frame.select(self.quick(pl.col("text")).to_physical()).to_series().to_list()

    def quick(self, text: pl.Expr) -> pl.Expr:
        value = self._coalesced(text)
        unit, zone = (self.dtype.time_unit, self.dtype.time_zone) if isinstance(self.dtype, pl.Datetime) else ("", None)
        sound = pl.lit(True)
        if unit == "ns":
            # Outside these years a count of nanoseconds wraps round to another date.
            sound = replace(self, dtype=pl.Datetime("us", zone))._coalesced(text).dt.year().is_between(1678, 2261)
        elif self.dtype != pl.Time:
            # Polars takes any digits for %Y, so 1/2/24 would fall in the first century.
            sound = value.dt.year().is_between(1000, 9999)
        if any("%.f" in spelt for spelt in self.formats):
            sound &= ~text.str.contains(_NANOSECONDS if unit == "us" else _BEYOND_NANOSECONDS)
        return pl.when(sound).then(value)

    def _coalesced(self, text: pl.Expr) -> pl.Expr:
        return pl.coalesce([self._parse(text, spelt) for spelt in self.formats])

    def _parse(self, text: pl.Expr, spelt: str) -> pl.Expr:
        if self.dtype == pl.Time:
            return text.str.to_time(spelt, strict=False)
        if isinstance(self.dtype, pl.Datetime):
            unit, zone = self.dtype.time_unit, self.dtype.time_zone
            return text.str.to_datetime(spelt, time_unit=unit, time_zone=zone, strict=False, cache=False)
        return text.str.to_date(spelt, strict=False)

    @property
    def convention(self) -> tuple[str, str] | None:
        if self.date_format in _DAY_FIRST + _MONTH_FIRST:
            return "date_order", "dmy" if self.date_format in _DAY_FIRST else "mdy"
        return None

    @property
    def assumptions(self) -> list[str]:
        possible = {
            "Read dates as day, month, year": re.match(r"%d\W+%m", self.date_format),
            "Read dates as month, day, year": self.date_format in _MONTH_FIRST,
            "Read two-digit years as 1970 to 2069": "%y" in self.date_format,
            "Read values like 18.00.00 as times of day": self.formats == ("%H.%M.%S",),
            "Converted times to UTC": any("%#z" in spelt for spelt in self.formats),
        }
        return [assumption for assumption, made in possible.items() if made]


def moment_spellings(texts: Sequence[str]) -> list[Spelling]:
    """The readings that fit every text: two where the day and the month could change places."""
    if not all(map(looks_like_moment, texts)):
        return []
    dated = [found for date in _DATES if (found := _dated(date, texts)) and found.fits(texts)]
    if dated:
        return list(dated if dated[0].convention else dated[:1])
    clocks = [clock for clock, shape in _CLOCKS.items() if any(re.fullmatch(shape, text) for text in texts)]
    clock = Moment(pl.Time(), "", tuple(clocks))
    return [clock] if clocks and clock.fits(texts) else []


def _dated(date_format: str, texts: Sequence[str]) -> Moment | None:
    tails: dict[str, None] = {}
    for text in texts:
        start = _STARTS[date_format].fullmatch(text)
        tail = _tail_format(start[2], [*tails, *_TAILS]) if start else None
        if tail is None:
            return None
        tails[tail] = None
    zoned = {tail.endswith(("z", "UTC", "GMT")) for tail in tails}
    if len(zoned) > 1:
        return None  # with a zone on only some of the times, the others cannot be placed
    formats = tuple(date_format + tail for tail in tails)
    if not any(tails):
        return Moment(pl.Date(), date_format, formats)
    precise = any(re.search(_NANOSECONDS, text) for text in texts)
    return Moment(pl.Datetime("ns" if precise else "us", "UTC" if True in zoned else None), date_format, formats)


def _tail_format(tail: str, formats: Sequence[str]) -> str | None:
    return next((spelt for spelt in formats if _TAILS[spelt].fullmatch(tail)), None)
