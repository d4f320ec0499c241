"""Leaving out the rows that are no data: empty ones, repeated headings, a total and footnotes."""

import math
import re
from collections.abc import Iterator, Sequence

import polars as pl

from fairline.phrases import counted, quoted
from fairline.tables.reading.grid import Remarks
from fairline.tables.reading.numbers import plain_number

_FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|data source|last updated|exported|generated)\b.*:|[*#©†] ?\w|```|\(\d+ rows?( affected)?\)$"
)
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|totale|totaal):?")


def data_rows(batches: Iterator[pl.DataFrame], headings: Sequence[str], remarks: Remarks) -> Iterator[pl.DataFrame]:
    empty = repeated = count = 0
    last = None
    for batch in batches:
        filled = _without_empty_rows(batch)
        kept = _without_headings(filled, headings)
        empty += batch.height - filled.height
        repeated += filled.height - kept.height
        if kept.height:
            if last is not None:
                yield last
            last, count = kept, count + 1
    if last is not None:
        yield _without_footer(last, remarks, whole_table=count == 1)
    if empty:
        remarks.notes.append(f"Skipped {counted(empty, 'empty row')}.")
    if repeated:
        remarks.notes.append(f"Skipped {counted(repeated, 'repeat')} of the headings.")


def _without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
    if batch.width == 1:
        return batch.drop_nulls()  # a quoted empty cell is the only way to write a missing value here
    empty = pl.repeat(True, batch.height, eager=True)
    for values in batch:
        empty &= values.str.strip_chars().fill_null("") == ""
        if not empty.any():
            return batch
    return batch.filter(~empty)


def _without_headings(batch: pl.DataFrame, headings: Sequence[str]) -> pl.DataFrame:
    named = {str(position): heading for position, heading in enumerate(headings) if heading}
    if len(named) < 2 or not any((batch[name] == heading).any() for name, heading in list(named.items())[-1:]):
        return batch
    cells = [pl.col(name).str.strip_chars("\ufeff ").eq_missing(heading) for name, heading in named.items()]
    return batch.filter(~pl.all_horizontal(cells))


def _without_footer(batch: pl.DataFrame, remarks: Remarks, *, whole_table: bool) -> pl.DataFrame:
    while batch.height > 1 and batch.width > 1:
        cells = [cell.strip() for cell in batch.row(-1) if cell and cell.strip()]
        above = batch.head(-1)
        if len(cells) == 1 and _is_footnote(batch):
            what = "a footnote"
        elif _TOTAL.fullmatch(cells[0]) and _is_total(batch.row(-1), above, whole_table=whole_table):
            what = "a row of totals"
        else:
            break
        remarks.set_aside.append(" ".join(cells))
        remarks.notes.append(f"Skipped {what} below the table: {quoted(' '.join(cells))}.")
        batch = above
    return batch


def _is_footnote(batch: pl.DataFrame) -> bool:
    """A last row such as 'Source: …', unless the values above it start the same way."""
    first = batch.to_series()
    return bool(_FOOTNOTE.match(first[-1] or "")) and not _FOOTNOTE.match(first[0] or "")


def _is_total(row: Sequence[str | None], above: pl.DataFrame, *, whole_table: bool) -> bool:
    label = next(cell for cell in row if cell and cell.strip())
    if (above.to_series(row.index(label)) == label).any():
        return False  # one of several subtotals, which are part of the data
    return not whole_table or any(_adds_up(cell, values) for cell, values in zip(row, above, strict=True) if cell)


def _adds_up(cell: str, values: pl.Series) -> bool:
    for mark in ".,":
        if total := plain_number(cell.strip(), mark):
            parts = [plain_number(text.strip(), mark) for text in values.drop_nulls()]
            if math.isclose(float(total), sum(float(part) for part in parts if part), rel_tol=0.005):
                return True
    return False
