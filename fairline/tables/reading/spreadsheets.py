"""Excel and OpenDocument workbooks. Each sheet with anything on it is a table."""

from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from fairline.errors import InputError
from fairline.tables.limits import MAX_WORKBOOK_BYTES, check_limit, unpacking_allowance
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.archives import unpacking
from fairline.tables.reading.body import data_rows
from fairline.tables.reading.grid import Grid, Remarks, text_schema
from fairline.tables.reading.layout import HEAD_ROWS, find_layout
from fairline.tables.reading.spans import check_spans
from fairline.tables.reading.uncalculated import uncalculated_notes

_EXACT_INTEGERS = 2.0**53


def sheet_grids(path: Path, options: ReadOptions, precedent: Precedent) -> Iterator[tuple[str, Grid]]:
    _check_size(path)
    for name, rows in _sheets(path):
        start = next((i for i, row in enumerate(rows) if any(_text(cell).strip() for cell in row)), None)
        if start is not None:
            head = [[_text(cell) for cell in row] for row in rows[: start + HEAD_ROWS]]
            layout = find_layout(head, options, precedent)
            layout.remarks.notes.extend(uncalculated_notes(path, name, layout.headings))
            body = rows[layout.first_row :]
            batches, fractions = partial(_batches, body, layout.headings), partial(_fraction_columns, body)
            yield name, Grid(layout.headings, batches, layout.remarks, point_decimals=True, fraction_columns=fractions)


def _sheets(path: Path) -> Iterator[tuple[str, list[list[Any]]]]:
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                yield (
                    sheet.name,
                    workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False),
                )
    except CalamineError as error:
        raise InputError(f"The workbook is damaged or protected by a password: {error}") from error
    except BaseException as error:
        # A panic in Rust has a class that cannot be imported, and is no Exception.
        if type(error).__name__ != "PanicException" and not isinstance(error, OverflowError):
            raise
        raise InputError(f"The workbook has a value that cannot be read: {error}.") from error


def _check_size(path: Path) -> None:
    """A sheet is held in memory as a full rectangle, however few of its cells are filled."""
    if not is_zipfile(path):
        return
    with unpacking("The workbook is damaged or protected by a password."), ZipFile(path) as archive:
        allowed = min(MAX_WORKBOOK_BYTES, unpacking_allowance(path.stat().st_size))
        check_limit(sum(member.file_size for member in archive.infolist()), allowed, "this workbook's unpacked bytes")
        check_spans(archive)


def _batches(rows: Sequence[Sequence[Any]], headings: Sequence[str], remarks: Remarks) -> Iterator[pl.DataFrame]:
    columns = [_column_text(cells) for cells in zip(*rows, strict=True)]
    frame = pl.DataFrame(dict(zip(text_schema(len(columns)), columns, strict=True)))
    return data_rows(iter([frame] if rows else []), headings, remarks)


def _fraction_columns(rows: Sequence[Sequence[Any]]) -> set[str]:
    return {str(i) for row in rows for i, cell in enumerate(row) if isinstance(cell, float) and not cell.is_integer()}


def _column_text(cells: Sequence[Any]) -> pl.Series:
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float}:
        numbers = pl.Series(values, dtype=pl.Float64)
        whole = ((numbers == numbers.round()) & (numbers.abs() < _EXACT_INTEGERS)).all()
        return (numbers.cast(pl.Int64) if whole else numbers).cast(pl.String)
    if kinds != {str}:
        values = [None if value is None else _text(value) for value in values]
    return pl.Series(values, dtype=pl.String)


def _text(cell: Any) -> str:
    """A cell as a CSV would spell it, so that one set of rules types both."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        return str(int(cell))
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
