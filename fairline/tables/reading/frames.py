"""Tables that come with types of their own: Parquet files, and pandas and Polars frames."""

import json
from typing import Any

import polars as pl

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.tables.limits import MAX_COLUMNS, MAX_FILE_BYTES, check_limit
from fairline.tables.options import ReadOptions
from fairline.tables.reading.dates import moment_spellings
from fairline.tables.reading.headings import clean_heading, name_columns
from fairline.tables.reading.periods import is_period, period_starts
from fairline.tables.reading.spelling import Spelling
from fairline.tables.table import CELLS_AT_ONCE, Table, sample_rows

MAX_FRAME_CELLS = MAX_FILE_BYTES // 2


def from_frame(frame: Any, options: ReadOptions) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return _from_polars(frame, options)
    if type(frame).__module__.partition(".")[0] != "pandas" or not hasattr(frame, "columns"):
        raise InputError(f"Expected a path, or a pandas or Polars frame, not {type(frame).__name__}.")
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)  # such an index holds data
    names, notes = name_columns([clean_heading(str(name)) for name in frame.columns], frame.shape[1])
    columns = [_from_pandas(frame.iloc[:, position]).alias(name) for position, name in enumerate(names)]
    table = _from_polars(pl.DataFrame(columns), options)
    table.notes += notes
    return table


def _from_pandas(values: Any) -> pl.Series:
    if getattr(values.dtype, "tz", None):
        values = values.dt.tz_convert("UTC")  # Polars knows no zone such as +05:30
    try:
        return _converted(values)
    except (ValueError, TypeError, OverflowError, pl.exceptions.PolarsError):
        return _converted(values.astype("string"))  # mixed objects


def _converted(values: Any) -> pl.Series:
    frame: pl.DataFrame = pl.from_pandas(values.rename("values").to_frame())
    return frame.to_series()


def _from_polars(frame: pl.DataFrame | pl.LazyFrame, options: ReadOptions) -> Table:
    schema = frame.collect_schema()
    check_limit(len(schema), MAX_COLUMNS, "columns")
    if not schema:
        raise InputError("The table has no columns.")
    names, notes = name_columns([clean_heading(name) for name in schema], len(schema))
    lazy = frame.lazy().select(
        _standard(pl.nth(position), pl.String() if name in options.text else None, dtype).alias(name)
        for position, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    )
    if periods := [quoted(name) for name, dtype in zip(names, schema.dtypes(), strict=True) if is_period(dtype)]:
        notes.append(f"Read each period as its start in {listed(periods)}.")
    cells = lazy.select(pl.len()).collect().item() * len(names)
    check_limit(cells, MAX_FRAME_CELLS, "cells")
    small = isinstance(frame, pl.DataFrame) or cells <= CELLS_AT_ONCE
    table = Table(lazy.collect()) if small else Table.from_batches(lazy.collect_batches())
    dates = [found for name in table.names_of("text") if name not in options.text and (found := _dates(table[name]))]
    if dates:
        notes.append(f"Read text as dates or times in {listed(quoted(name) for name, _ in dates)}.")
    data = table.data.with_columns(spelling.quick(pl.col(name)).alias(name) for name, spelling in dates)
    return Table(data, notes=notes, read_as=options, scratch=table.scratch)


def _dates(texts: pl.Series) -> tuple[str, Spelling] | None:
    """The one spelling that reads a whole column as dates: pandas keeps a CSV's dates as text."""
    present = texts.drop_nulls()
    spellings = moment_spellings(present[sample_rows(len(present), 40)].to_list()) if len(present) else []
    whole = [
        found
        for found in spellings
        if present.to_frame().select(found.quick(pl.first()).count()).item() == len(present)
    ]
    return (texts.name, whole[0]) if len(whole) == 1 else None


def _standard(values: pl.Expr, wanted: pl.DataType | None, dtype: pl.DataType) -> pl.Expr:
    """A column as one of Fairline's seven types, with nothing lost."""
    if isinstance(dtype, pl.Extension):
        if is_period(dtype):
            starts = period_starts(values.ext.storage(), dtype)
            return starts if wanted is None else starts.cast(wanted)
        return _standard(values.ext.storage(), wanted, pl.Series(dtype=dtype.ext_storage()).dtype)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        return values.map_batches(_as_json, return_dtype=pl.String, is_elementwise=True)
    if dtype == pl.Duration:
        return values.dt.to_string("iso")
    if wanted is not None:
        return values.cast(wanted)
    if dtype.is_float():
        # Through its digits, a single-precision 0.1 stays 0.1 instead of 0.10000000149.
        return (values if dtype == pl.Float64 else values.cast(pl.String).cast(pl.Float64)).fill_nan(None)
    if dtype.is_integer():
        return values.cast(pl.Decimal(38, 0) if dtype in (pl.UInt64, pl.Int128, pl.UInt128) else pl.Int64)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return values.dt.convert_time_zone("UTC")
    return values if dtype.is_temporal() or dtype.is_decimal() or dtype == pl.Boolean else values.cast(pl.String)


def _as_json(values: pl.Series) -> pl.Series:
    def spell(value: Any) -> str:
        return value.hex() if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False, default=str)

    return pl.Series([None if value is None else spell(value) for value in values.to_list()], dtype=pl.String)
