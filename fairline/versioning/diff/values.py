"""Comparing values, not their spellings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.tables.options import ReadOptions
from fairline.tables.reading.columns import SAMPLE_VALUES, retyped
from fairline.tables.reading.markers import MARKERS
from fairline.tables.reading.plans import Evidence, kind_of
from fairline.tables.table import NUMERIC_TYPES, Floats, Mask, Table, sample_rows, type_name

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
    return _as_texts(old, new)


def _settled(old: pl.Series, new: pl.Series) -> pl.Series | None:
    """Text that could be read as dates or numbers in two ways, read the way that the new values bear out."""
    ways = _TWO_WAYS.get(type_name(new.dtype), ())
    if old.dtype != pl.String or not ways:
        return None
    some = old.drop_nulls().head(200)
    if retyped(some, ReadOptions()).dtype != pl.String or retyped(some, ways[0]).dtype == pl.String:
        return None
    readings = [values for way in ways if (values := retyped(old, way)).dtype != pl.String]
    return _likeliest(readings, new) if readings else None


def _nulls_as(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    return pl.Series(values.name, dtype=dtype).clear(len(values)) if values.dtype != dtype else values


def _instants(values: pl.Series) -> pl.Series:
    return values.cast(pl.Datetime("us"))


def _as_texts(old: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Against typed values, text is respelled as they are wherever it can be read as their type."""
    if old.dtype == pl.String:
        return _respelled(old, new), _written(new)
    return _written(old), _respelled(new, old) if new.dtype == pl.String else _written(new)


def _written(values: pl.Series) -> pl.Series:
    if values.dtype.is_numeric() and not values.dtype.is_integer():
        return values.cast(pl.Float64).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


def _respelled(texts: pl.Series, typed: pl.Series) -> pl.Series:
    """One stray word keeps a column as text, but changes neither its other values nor its missing ones."""
    if typed.dtype == pl.Boolean:
        found = texts.str.to_lowercase()
    else:
        found = texts
        for values in _readings(texts, typed):
            found = _written(values).fill_null(found)
    return found.set(texts.str.to_lowercase().is_in(MARKERS).fill_null(False), None)


def _readings(texts: pl.Series, typed: pl.Series) -> list[pl.Series]:
    """Ways of reading some of the texts, the surest last."""
    spelt = _by_usual_spelling(texts, typed)
    if not typed.dtype.is_numeric():
        return [values.cast(typed.dtype) if typed.dtype == pl.Datetime else values for values in spelt]
    exact = [texts.cast(typed.dtype, strict=False)] if typed.dtype.is_integer() else []
    return [texts.cast(pl.Float64, strict=False), *spelt, *exact]


def _by_usual_spelling(texts: pl.Series, typed: pl.Series) -> list[pl.Series]:
    """The texts under the spelling that a sample shows, if any. Of two, the one that the typed values bear out."""
    kind = "number" if typed.dtype.is_numeric() else "moment"
    present = texts.drop_nulls()
    some = tuple(text for text in present.gather(sample_rows(len(present), SAMPLE_VALUES)) if kind_of(text) == kind)
    shown = Evidence(some).spellings or Evidence(some[:1]).spellings  # the stray value may be one like 0000-00-00
    spellings = [found for found in shown if (found.dtype == pl.Time) == (typed.dtype == pl.Time)]
    readings = [texts.to_frame().select(found.quick(pl.first()).alias(texts.name)).to_series() for found in spellings]
    return [_likeliest(readings, typed)] if len(readings) > 1 else readings


def _likeliest(readings: list[pl.Series], typed: pl.Series) -> pl.Series:
    return max(readings, key=lambda values: np.isin(free_hashes(values), free_hashes(typed)).sum())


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
