"""CSV and its relatives.

Polars splits each block of the file whose quotes and widths are provably regular. Any other block goes
through Python's reader, which is slower, but keeps every value and can name the lines at fault.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from fairline.phrases import listed
from fairline.tables.formulas import is_escaped, unescape_formulas
from fairline.tables.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS, check_limit
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.body import data_rows
from fairline.tables.reading.census import Census, count_quotes, take_census
from fairline.tables.reading.dialect import declared_separator, detect_separator
from fairline.tables.reading.grid import Grid, NotATableError, Remarks, text_frame, text_schema
from fairline.tables.reading.layout import HEAD_ROWS, find_layout, with_row_names
from fairline.tables.reading.records import Records, split_lines
from fairline.tables.reading.text import open_text

BLOCK_CHARACTERS = 8_000_000
_COLUMNS_PER_BLOCK_SIZE = 100  # each column of a block has a fixed cost, so wide tables get larger blocks
_HEAD_CHARACTERS = 300_000
_MARKUP = re.compile(r"(?i)\s*<(!doctype|html|\?xml|head|body)")

_SHORT = "Fewer values than columns on {}; the rest are missing."
_LONG = "More values than headings on {}; they are kept in extra columns."
_STRAY = "An unmatched quote on {} is kept as a character."
_SWALLOWING = "A quoted cell that starts on {} runs over lines that look like rows; check its quotes."


def delimited_grid(path: Path, encoding: str, options: ReadOptions, precedent: Precedent, *, sure: bool) -> Grid:
    """`sure` says that the file's name promises a table. Any other file must look like one."""
    with open_text(path, encoding) as stream:
        text = _read_block(stream, _HEAD_CHARACTERS)
    _refuse_other_content(text)
    lines = split_lines(text)
    if declared := declared_separator(text):
        lines[0] = "\n"
    separator, regularity = options.separator or declared, 1.0
    if separator is None:
        separator, regularity = detect_separator(lines[:HEAD_ROWS], precedent.options.separator)
    if not sure and (regularity < 0.9 or len(lines) < 3):
        raise NotATableError("The file is text, but not a table.")
    records = Records(lines, separator, ends_file=True)
    head = [(cells, records.end) for cells in islice(records, HEAD_ROWS)]
    check_limit(max((len(cells) for cells, _ in head), default=0), MAX_COLUMNS, "columns")
    layout = find_layout([cells for cells, _ in head], options, precedent)
    body = [cells for cells, _ in head[layout.first_row :] if cells]
    skipped_lines = head[layout.first_row - 1][1] if layout.first_row else 0
    if body and options.over(precedent.options).header is None:
        layout = with_row_names(layout, body, in_quotes=lines[skipped_lines].startswith('"'))
    widths = Counter(map(len, body))
    source = _Source(
        path,
        encoding,
        separator,
        skipped_lines=skipped_lines,
        width=max([len(layout.headings), *(width for width, _ in widths.most_common(1))]),
        headings=layout.headings,
    )
    written = pl.Series(layout.headings, dtype=pl.String).to_frame()
    return Grid(
        written.select(unescape_formulas(pl.first())).to_series().to_list(),
        source.batches,
        layout.remarks,
        ReadOptions(separator, encoding),
    )


def _refuse_other_content(text: str) -> None:
    if _MARKUP.match(text):
        raise NotATableError("The file is a web page or XML, not a table.")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:10_000])) > max(8, len(text[:10_000]) // 20):
        raise NotATableError("The file is not text, nor a table in a format that Fairline reads.")


def _read_block(stream: TextIO, size: int) -> str:
    block = stream.read(size)
    rest = stream.readline(MAX_ROW_CHARACTERS + 1)
    check_limit(len(rest), MAX_ROW_CHARACTERS, "the characters in a row")
    return block + rest


@dataclass
class _Source:
    path: Path
    encoding: str
    separator: str
    skipped_lines: int
    width: int
    headings: list[str]
    faults: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    unescaped: bool = False

    def batches(self, remarks: Remarks) -> Iterator[pl.DataFrame]:
        self.faults.clear()
        yield from data_rows(self._frames(), self.headings, remarks)
        if self.headings and self.width > len(self.headings):
            remarks.notes.append(_LONG.format(f"most lines from line {self.skipped_lines + 1}"))
        if self.unescaped:
            remarks.notes.append("Removed the apostrophe that keeps a spreadsheet from running formula-like text.")
        for fault, lines in self.faults.items():
            remarks.notes.append(fault.format(f"line{'s' * (len(lines) > 1)} {listed(lines, 10)}"))

    def _frames(self) -> Iterator[pl.DataFrame]:
        with open_text(self.path, self.encoding) as stream:
            for _ in range(self.skipped_lines):
                stream.readline()
            line, unfinished = self.skipped_lines + 1, ""
            size = BLOCK_CHARACTERS * min(8, 1 + self.width // _COLUMNS_PER_BLOCK_SIZE)
            while block := unfinished + (fresh := _read_block(stream, size)):
                block, data = _to_closing_quote(block, stream)
                census, unfinished = take_census(data, self.separator), ""
                frame = self._split_regular(data, census) if census else None
                if frame is None:
                    frame, unfinished = self._split_irregular(block, line, ends_file=not fresh)
                if census is None or census.most_breaks_in_a_cell >= 2:
                    self._check_swallowing(frame, line)
                line += census.lines if census else block.count("\n") - unfinished.count("\n")
                frame = self._unescaped(frame) if "'" in block else frame
                del block, fresh, data
                yield frame

    def _split_regular(self, data: bytes, census: Census) -> pl.DataFrame | None:
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.separator, schema=text_schema(self.width))
        except pl.exceptions.PolarsError:
            return None
        # No row was too long, or Polars would have refused it, so the right total means that none is short.
        return frame if census.separators == frame.height * (self.width - 1) else None

    def _split_irregular(self, block: str, first_line: int, *, ends_file: bool) -> tuple[pl.DataFrame, str]:
        lines = split_lines(block)
        records = Records(lines, self.separator, ends_file=ends_file)
        rows = []
        for cells in records:
            if len(cells) != self.width and any(cell.strip() for cell in cells):
                if len(cells) < self.width:
                    self.faults[_SHORT].append(first_line + records.start)
                elif any(cells[self.width :]):
                    self.faults[_LONG].append(first_line + records.start)
            rows.append(cells)
        for stray in records.strays:
            self.faults[_STRAY].append(first_line + stray)
        frame = text_frame(rows, self.width)
        if frame.width > 1:
            frame = frame.select(pl.when(pl.all() != "").then(pl.all()))
        return frame, "".join(lines[records.end :])

    def _unescaped(self, frame: pl.DataFrame) -> pl.DataFrame:
        if not frame.select(pl.any_horizontal(is_escaped(pl.all())).any()).item():
            return frame
        self.unescaped = True
        return frame.select(unescape_formulas(pl.all()))

    def _check_swallowing(self, frame: pl.DataFrame, first_line: int) -> None:
        """Two stray quotes make a valid cell of every row between them, so such a cell is pointed out."""
        breaks = pl.all().str.count_matches("\n", literal=True)
        separators = pl.all().str.count_matches(self.separator, literal=True)
        rowlike = (breaks >= 2) & (separators >= (breaks - 1) * (self.width - 1)) & (self.width > 1)
        spans = pl.sum_horizontal(breaks) + 1
        starts = (spans.cum_sum() - spans + first_line).filter(pl.any_horizontal(rowlike))
        if lines := frame.select(starts).to_series().to_list():
            self.faults[_SWALLOWING] += lines


def _to_closing_quote(block: str, stream: TextIO) -> tuple[str, bytes]:
    """Extend a block that stops inside a quoted cell, so that it can still take the quick way."""
    data = block.encode()
    quotes, more = count_quotes(data), list[str]()
    while quotes % 2 and len(more) < 1000 and (line := stream.readline(MAX_ROW_CHARACTERS)):
        more.append(line)
        quotes += line.count('"')
    rest = "".join(more)
    data += rest.encode()
    return block + rest, data if data.endswith(b"\n") else data + b"\n"
