"""How many cells a sheet spans. Calamine makes room for all of them, and ends the process if it cannot."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

import polars as pl

from fairline.tables.limits import MAX_SHEET_CELLS, check_limit
from fairline.tables.reading.uncalculated import column_number

_BLOCK_BYTES = 4_000_000
# The tag of a row or cell that has content. The size that a sheet declares need not be true.
_PLACED = r"""<(?:[a-zA-Z0-9]+:)?(?:c|row)\s(?:[^<>]*\s)?r\s*=\s*["'][A-Za-z]*[0-9]+["'](?:[^<>]*[^/<>])?>"""
_PLACE = r"""\sr\s*=\s*["'](?<letters>[A-Za-z]*)(?<row>[0-9]+)"""
# Past column Z or row 999,999. A sheet without such a place is within the limit, and need not be measured.
_FAR = r"""\sr\s*=\s*["'](?:[A-Za-z]{2}|[A-Za-z]?[0-9]{7})"""


def check_spans(archive: ZipFile) -> None:
    for name in archive.namelist():
        if name == "content.xml":
            with archive.open(name) as content, suppress(expat.ExpatError, LookupError):  # for Calamine to report
                _OpenDocument().check(content)
        elif name.lower().startswith("xl/") and "sheet" in name.lower() and not name.endswith(".bin"):
            with archive.open(name) as sheet:
                if any(pl.Series([block]).str.contains(_FAR).item() for block in _whole_tags(sheet)):
                    sheet.seek(0)
                    _check_excel(sheet)


def _check(width: float, height: float) -> None:
    check_limit(int(min(width * height, MAX_SHEET_CELLS + 1)), MAX_SHEET_CELLS, "the cells that a sheet spans")


def _check_excel(sheet: IO[bytes]) -> None:
    width, height = 1, 0.0
    for block in _whole_tags(sheet):
        tags = pl.Series([block]).str.extract_all(_PLACED).explode().drop_nulls()
        if len(tags):
            letters, rows = tags.str.extract_groups(_PLACE).struct.unnest()
            width = max(width, *(column_number(one[:9].upper().encode()) for one in letters.unique()))
            height = max(height, rows.cast(pl.Float64).to_numpy().max())
            _check(width, height)


def _whole_tags(xml: IO[bytes]) -> Iterator[str]:
    unfinished = b""
    while fresh := xml.read(_BLOCK_BYTES):
        tags, _, unfinished = (unfinished[-_BLOCK_BYTES:] + fresh).rpartition(b">")
        yield tags.decode("latin-1") + ">"


class _OpenDocument:
    """Rows and cells may be repeated. Empty ones count only where something follows them."""

    def __init__(self) -> None:
        self.row = self.column = self.width = 0

    def check(self, content: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(content)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.row = self.width = 0
        elif tag == "table:table-row":
            self.row, self.column = self.row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes or "table:formula" in attributes:
                self.width = max(self.width, self.column)
                _check(self.width, self.row)
