"""Comparing values, not their spellings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.tables.options import ReadOptions
from fairline.tables.reading.columns import retyped
from fairline.tables.table import NUMERIC_TYPES, Floats, Mask, Table, type_name

Hashes = NDArray[np.uint64]
_TWO_WAYS = dict.fromkeys(("date", "datetime"), (ReadOptions(date_order="dmy"), ReadOptions(date_order="mdy")))
_TWO_WAYS |= dict.fromkeys(NUMERIC_TYPES, (ReadOptions(decimal="."), ReadOptions(decimal=",")))
_SEED = 1
_ODD = np.uint64(0x9E3779B97F4A7C15)


def is_empty(values: pl.Series) -> bool:
    return values.null_count() == len(values)


def comparable(old: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two columns in one type, in which equal values are equal."""
    if old.dtype == new.dtype:
        return old, new
    if is_empty(old) or is_empty(new):
        dtype = new.dtype if is_empty(old) else old.dtype
        return _nulls_as(old, dtype), _nulls_as(new, dtype)
    if old.dtype.is_numeric() and new.dtype.is_numeric():
        scale = max(getattr(values.dtype, "scale", 0) for values in (old, new))
        exact = not (old.dtype.is_float() or new.dtype.is_float())
        dtype = pl.Decimal(38, scale) if exact else pl.Float64()
        return old.cast(dtype, strict=False), new.cast(dtype, strict=False)
    if {type_name(old.dtype), type_name(new.dtype)} <= {"date", "datetime"}:
        return _instants(old), _instants(new)
    if (settled := _settled(old, new)) is not None:
        return comparable(settled, new)
    return _as_text(old, new.dtype), _as_text(new, old.dtype)


def _settled(old: pl.Series, new: pl.Series) -> pl.Series | None:
    """Text that could be read as dates or numbers in two ways, read the way that the new values bear out."""
    ways = _TWO_WAYS.get(type_name(new.dtype), ())
    if old.dtype != pl.String or not ways:
        return None
    some = old.drop_nulls().head(200)
    if retyped(some, ReadOptions()).dtype != pl.String or retyped(some, ways[0]).dtype == pl.String:
        return None
    readings = [values for way in ways if (values := retyped(old, way)).dtype != pl.String]
    return max(readings, key=lambda values: np.isin(free_hashes(values), free_hashes(new)).sum(), default=None)


def _nulls_as(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    return pl.Series(values.name, dtype=dtype).clear(len(values)) if values.dtype != dtype else values


def _instants(values: pl.Series) -> pl.Series:
    return values.cast(pl.Datetime("us"))


def _as_text(values: pl.Series, other: pl.DataType) -> pl.Series:
    """Against typed values, text is respelled as that type would be wherever it can be read as one."""
    if values.dtype != pl.String:
        return (values.cast(pl.Float64) if values.dtype.is_numeric() else values).cast(pl.String)
    if other.is_numeric():
        return values.cast(pl.Float64, strict=False).cast(pl.String).fill_null(values)
    if other == pl.Boolean:
        return values.str.to_lowercase()
    if isinstance(other, pl.Datetime):
        iso = values.str.replace("T", " ").str.to_datetime("%F %T%.f", time_unit=other.time_unit, strict=False)
        return iso.cast(other).cast(pl.String).fill_null(values)
    return values


def changed_kind(old: pl.Series, new: pl.Series) -> bool:
    """Whether a program written for the old column's type could stumble over the new one."""
    kinds = {type_name(old.dtype), type_name(new.dtype)}
    if len(kinds) == 1 or kinds == set(NUMERIC_TYPES) or is_empty(old) or is_empty(new):
        return False
    if kinds == {"date", "datetime"}:  # spreadsheets and pandas store a date as its midnight
        moments = new if old.dtype == pl.Date else old
        return not (moments.dt.truncate("1d") == moments).all()
    return True


def hashes(values: pl.Series) -> Hashes:
    return values.hash(seed=_SEED).to_numpy()


def column_hashes(table: Table, name: str) -> Hashes:
    if table.stays_on_disk:
        return table.computed(name, lambda values: values.hash(seed=_SEED)).to_numpy()
    return hashes(table[name])


def free_hashes(values: pl.Series) -> Hashes:
    """Hashes that can be compared with those of any other column, whatever its type."""
    if values.dtype.is_numeric():
        return hashes(values.cast(pl.Float64))
    return hashes(_instants(values) if type_name(values.dtype) in ("date", "datetime") else values)


def combined(columns: Iterable[Hashes]) -> Hashes:
    """One hash for each row of at least one column."""
    total: Any = None
    for values in columns:
        total = values.copy() if total is None else (total ^ (total >> np.uint64(29))) * _ODD + values
    return np.asarray(total)


def only_rounded(old: Floats, new: Floats) -> Mask:
    """Where one number is the other, rounded to fewer decimals."""
    found = np.zeros(len(old), bool)
    with np.errstate(all="ignore"):
        left = np.flatnonzero(np.abs(old - new) <= 0.5)
        for decimals in range(16):
            before, after = old[left], new[left]
            shorter = (before.round(decimals) == before) ^ (after.round(decimals) == after)
            near = np.abs(before - after) <= 0.5 * 10.0**-decimals + np.spacing(np.abs(before))
            found[left[shorter & near]] = True
            left = left[near & ~shorter]
    return found
