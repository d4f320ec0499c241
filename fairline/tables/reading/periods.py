"""pandas periods, which Arrow stores as the number of periods since 1970."""

import json

import polars as pl

from fairline.errors import InputError
from fairline.phrases import quoted

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_MICROSECONDS_IN = {"h": 3600 * 10**6, "min": 60 * 10**6, "s": 10**6, "ms": 1000, "us": 1}
_FORMER_UNITS = {"H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # before pandas 2.2


def is_period(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Extension) and dtype.ext_name() == "pandas.period"


def period_starts(counts: pl.Expr, dtype: pl.Extension) -> pl.Expr:
    """The first day or moment of each period. A frequency such as Q-MAR names where the year or week ends."""
    try:
        unit, _, end = json.loads(dtype.ext_metadata() or "")["freq"].lstrip("0123456789").partition("-")
        return _starts(counts, _FORMER_UNITS.get(unit, unit), end)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read periods of {quoted(dtype.ext_metadata())}; save them as dates.") from error


def _starts(counts: pl.Expr, unit: str, end: str) -> pl.Expr:
    if unit in _MONTHS_IN:
        months = counts * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11
        return pl.date(1970 + months // 12, months % 12 + 1, 1)
    # 1970 began on a Thursday, three days into week 1.
    if unit == "W":
        return ((counts - 1) * 7 - 3 + _WEEKDAYS.index(end or "SUN")).cast(pl.Date)
    if unit == "B":
        return ((counts + 3) // 5 * 7 + (counts + 3) % 5 - 3).cast(pl.Date)
    if unit in ("D", "ns"):
        return counts.cast(pl.Date if unit == "D" else pl.Datetime("ns"))
    return (counts * _MICROSECONDS_IN[unit]).cast(pl.Datetime("us"))
