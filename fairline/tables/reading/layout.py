"""Finding the table on its page: titles above it, its headings, and a row of units below them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from fairline.errors import InputError
from fairline.phrases import counted, listed, quoted
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.grid import Remarks
from fairline.tables.reading.headings import clean_heading
from fairline.tables.reading.markers import is_marker
from fairline.tables.reading.plans import kind_of

HEAD_ROWS = 200
_COLUMNS_JUDGED = 60
_BODY_ROWS_JUDGED = 30
_BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Layout:
    headings: list[str]
    first_row: int
    remarks: Remarks


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]

    @cached_property
    def filled(self) -> dict[int, str]:
        return {position: cell for position, cell in enumerate(self.cells) if cell}

    @cached_property
    def kinds(self) -> dict[int, str]:
        judged = list(self.filled.items())[:_COLUMNS_JUDGED]
        return {position: kind_of(cell) for position, cell in judged if not is_marker(cell)}

    @property
    def extent(self) -> int:
        return max(self.filled) + 1

    @property
    def text(self) -> str:
        return " ".join(self.filled.values())


def find_layout(head: Sequence[Sequence[str]], options: ReadOptions, precedent: Precedent) -> Layout:
    """Lay out a table from its first rows, the empty ones included."""
    numbered = [_Row(number, [clean_heading(cell) for cell in cells]) for number, cells in enumerate(head, 1)]
    rows = [row for row in numbered if row.filled]
    if not rows:
        raise InputError("The file is empty: it has no rows.")
    page = _Page(rows)
    if options.header is None:
        header = page.known_header(precedent) or page.header()
    else:
        header = next((row for row in rows if row.number == options.header), None)
        if options.header and header is None:
            raise InputError(f"Row {options.header} cannot hold the headings: it is empty or too far down.")
    if header is None:
        first = rows[0] if options.header == 0 else page.untitled[0]
        remarks = _remarks([row for row in rows if row.number < first.number], [])
        remarks.notes.append(
            f"Found no headings, so the columns are numbered and row {first.number} is read as data. "
            f"If it holds headings, such as ages or wavelengths, set header (--header {first.number})."
        )
        return Layout([], first.number - 1, remarks)
    units = page.unit_rows(header)
    remarks = _remarks([row for row in rows if row.number < header.number], units)
    return Layout(header.cells, header.number + len(units), remarks)


def with_row_names(layout: Layout, body: Sequence[Sequence[str]], *, in_quotes: bool) -> Layout:
    """R starts each row with a name of its own, and writes no heading above the names."""
    one_more = {len(cells) for cells in body} == {len(layout.headings) + 1}
    if not layout.headings or not all(layout.headings) or not one_more:
        return layout
    distinct = len({cells[0].strip() for cells in body} - {""}) == len(body)
    # A last column with gaps is more likely a closing separator, or remarks that nobody gave a heading.
    if not distinct or not all(cells[-1].strip() for cells in body):
        return layout
    if not in_quotes and not all(_is_name(cells[0].strip()) for cells in body):
        return layout  # dates and measurements are unique too, and belong to the first heading
    layout.remarks.notes.append(
        "Took the first column for row names, as each row has one value more than there are headings. "
        "Set header (--header) to start the headings at the first column."
    )
    return replace(layout, headings=["", *layout.headings])


def _is_name(cell: str) -> bool:
    return cell.isdecimal() or (kind_of(cell) == "text" and any(map(str.isalpha, cell)))


def _remarks(above: Sequence[_Row], units: Sequence[_Row]) -> Remarks:
    remarks = Remarks(set_aside=[row.text for row in [*above, *units]])
    if above:
        texts = listed([quoted(row.text) for row in above], 3)
        remarks.notes.append(f"Skipped {counted(len(above), 'row')} above the table: {texts}.")
    remarks.notes += [f"Skipped row {row.number}, which gives units: {quoted(row.text, 200)}." for row in units]
    return remarks


class _Page:
    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        self.body = rows[len(rows) // 2 :][-_BODY_ROWS_JUDGED:]
        self.typed = _typed_columns(self.body)

    @cached_property
    def untitled(self) -> list[_Row]:
        """The rows from the first one that is about as wide as the table."""
        margin = min(min(row.filled) for row in self.body)
        widest = max(row.extent for row in self.rows)  # the last columns may be mostly blank
        width = min(widest, median_high(len(row.cells) for row in self.body)) - margin
        least = margin + min(width, max(2, 0.6 * width))
        start = next(i for i, row in enumerate(self.rows) if row.extent >= least or self._is_data(row, 2))
        return self.rows[start:]

    def known_header(self, precedent: Precedent) -> _Row | None:
        """The row that repeats the last version's headings, or else the one that its uploader pointed to."""
        known = set(precedent.types)
        for row in self.rows:
            if known and set(row.filled.values()) == known:
                return row
        pointed = [row for row in self.rows if row.number == precedent.options.header]
        return next((row for row in pointed if known & set(row.cells)), None)

    def header(self) -> _Row | None:
        first = self.untitled[0]
        if not self.typed:
            return None if self._recurs(first) else first
        if _counts_along(first):
            return first
        labels = [row for row in self._above_data() if self._is_labels(row)]
        if labels:
            return self._best_of(labels)
        if not self._is_data(first):
            return first
        # Headings far fewer than the values in each row.
        short = [row for row in self.rows if row.number == first.number - 1 and len(row.filled) > 1]
        return short[0] if short else None

    def _above_data(self) -> list[_Row]:
        """The rows above the data. A detail such as 'Rows, 120' does not end them if headings follow a gap."""
        rows = self.untitled
        start = next((i for i, row in enumerate(rows) if self._is_data(row)), 1)
        for i, (above, row) in enumerate(pairwise(rows[:30]), start=1):
            after_gap = row.number > above.number + 1 and self._is_labels(row) and i >= start
            if after_gap and row.cells != rows[0].cells and self._are_details(rows[:i]):
                return [row]
        return rows[:start]

    def _are_details(self, rows: list[_Row]) -> bool:
        """Details come as pairs of a name and a value, and few of them pass for data."""
        return all(len(row.filled) <= 2 for row in rows) and 2 * sum(map(self._is_data, rows)) <= len(rows)

    def _best_of(self, labels: list[_Row]) -> _Row:
        units = [self._units_below(row) for row in labels]
        named = [row for row in labels if row not in units]
        uncommented = [row for row in named if not row.text.startswith("#")] or named
        width = max(row.extent for row in self.body)
        return max(uncommented, key=lambda row: len(set(row.cells[:width]) - {""}))

    def unit_rows(self, header: _Row) -> list[_Row]:
        """Below the units, a data logger says how it took each value: as a sample, a mean or a total."""
        if (units := self._units_below(header)) is None:
            return []
        more = self._units_below(header, 2) if len(self.typed) > 1 else None
        return [units, more] if more and len(more.filled) > 1 else [units]

    def _units_below(self, header: _Row, by: int = 1) -> _Row | None:
        row = next((row for row in self.rows if row.number == header.number + by), None)
        if row and row is not self.rows[-1] and len(row.filled) > 1 and not row.text.strip("- "):
            return row  # dashes, for columns that have no unit
        if row is None or row is self.rows[-1] or not self.typed or not self._is_labels(row):
            return None
        cells = list(row.filled.values())
        if all(map(_BRACKETED.fullmatch, cells)):
            return row
        # A row of data would have something in its text columns.
        only_typed = all(position in self.typed or position >= _COLUMNS_JUDGED for position in row.filled)
        brief = len(row.text) <= len(header.text) and max(map(len, cells)) <= 12
        outnumbered = len(row.filled) > len(set(header.filled.values()))
        return row if only_typed and brief and len(row.cells) > 1 and not outnumbered else None

    def _agreement(self, row: _Row) -> list[bool]:
        return [row.kinds[position] == kind for position, kind in self.typed.items() if position in row.kinds]

    def _is_data(self, row: _Row, least: int = 1) -> bool:
        agreement = self._agreement(row)
        return sum(agreement) >= least and 2 * sum(agreement) > len(agreement)

    def _is_labels(self, row: _Row) -> bool:
        agreement = self._agreement(row)
        return bool(agreement) and not any(agreement)

    def _recurs(self, first: _Row) -> bool:
        """Whether most of a row's words come again in their own columns, as values do and headings do not."""
        below = [row for row in self.untitled[1:] if row.cells != first.cells]
        again = [any(row.filled.get(i) == cell for row in below) for i, cell in first.filled.items()]
        return sum(again) >= 2 and 2 * sum(again) > len(again)


def _typed_columns(body: Sequence[_Row]) -> dict[int, str]:
    """The columns that mostly hold numbers, dates or booleans, and which."""
    counts: dict[int, Counter[str]] = {}
    for row in body:
        for position, kind in row.kinds.items():
            counts.setdefault(position, Counter())[kind] += 1
    usual = {position: (count.most_common(1)[0], count.total()) for position, count in counts.items()}
    return {position: kind for position, ((kind, n), total) in usual.items() if kind != "text" and n > total / 2}


def _counts_along(row: _Row) -> bool:
    """Whether a row is a run of headings such as 2019, 2020, 2021, or a program's 0, 1, 2."""
    cells = list(row.filled.values())
    numbers = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) <= 4]
    if len(numbers) < 2 or len(numbers) != sum(kind_of(cell) != "text" for cell in cells):
        return False
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    years = all(1700 <= number <= 2200 for number in numbers) and (min(steps) > 0 or max(steps) < 0)
    labelled = len(numbers) < len(cells)
    counting = set(steps) == {1} and (numbers[0] == 0 or (labelled and numbers[0] == 1)) and len(numbers) > 2
    return counting or (years and (labelled or len(set(steps)) == 1))
