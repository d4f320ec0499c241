"""Writing xlsx. Whatever a spreadsheet's own types would damage is written as text."""

import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from fairline.tables.limits import check_limit
from fairline.tables.table import Table, type_name

_ROWS, _COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_FORMATS = {"date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss"}


class _Exact(float):
    """XlsxWriter prints 16 digits, and a double can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(table: Table, path: Path) -> None:
    check_limit(table.rows, _ROWS, "the rows of an xlsx sheet")
    check_limit(len(table.names), _COLUMNS, "the columns of an xlsx sheet")
    frame = pl.DataFrame([_storable(values) for values in table.to_polars()])
    with Workbook(path, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that the same table gives the same bytes
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(table.names):
            sheet.set_column(position, position, min(40, max(len(name) + 2, 19)))
            sheet.write_string(0, position, name, book.add_format({"bold": True}))
        writers = [_cell_writer(book, sheet, type_name(dtype)) for dtype in frame.dtypes]
        for number, row in enumerate(frame.iter_rows(), start=1):
            for position, value in enumerate(row):
                if value is not None:
                    writers[position](number, position, value)


def _storable(values: pl.Series) -> pl.Series:
    present = values.drop_nulls()
    if values.dtype.is_decimal() or (values.dtype.is_integer() and not present.is_between(-(10**15), 10**15).all()):
        return values.cast(pl.String)
    if values.dtype.is_temporal() and not _fits_calendar(present):
        return values.dt.to_string("iso:strict")
    if values.dtype == pl.String and len(present):
        check_limit(present.str.len_chars().to_numpy().max(), _CELL_CHARACTERS, "the characters in an xlsx cell")
    return values


def _fits_calendar(moments: pl.Series) -> bool:
    """Spreadsheets know no zones, nothing finer than a millisecond, and no reliable day before March 1900."""
    if getattr(moments.dtype, "time_zone", None):
        return False
    whole = moments.dtype == pl.Date or (moments.dt.nanosecond() % 1_000_000 == 0).all()
    return bool(whole and (moments.dtype == pl.Time or (moments.dt.year() > 1900).all()))


def _cell_writer(book: Any, sheet: Any, kind: str) -> Callable[[int, int, Any], Any]:
    def write_number(row: int, column: int, value: float) -> None:
        if math.isfinite(value):
            sheet.write_number(row, column, _Exact(value))
        else:
            sheet.write_string(row, column, str(value))

    if kind in _FORMATS:
        look = book.add_format({"num_format": _FORMATS[kind]})
        return lambda row, column, value: sheet.write_datetime(row, column, value, look)
    # write_string never makes a formula or a link of its text.
    return {"text": sheet.write_string, "boolean": sheet.write_boolean}.get(kind) or write_number
