"""Splitting lines into cells, with care for quotes that do not pair up."""

import csv
import re
from collections.abc import Iterator, Sequence

from fairline.tables.limits import MAX_ROW_CHARACTERS

csv.field_size_limit(MAX_ROW_CHARACTERS)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. `str.splitlines` would also split at form feeds and Unicode separators."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


class Records:
    """The records in some lines. A stray quote affects its own line only, which is then in `strays`."""

    def __init__(self, lines: Sequence[str], separator: str, *, ends_file: bool) -> None:
        self.lines, self.separator, self.ends_file = lines, separator, ends_file
        self.strays: list[int] = []
        self.start = self.end = 0  # the lines of the latest record

    def __iter__(self) -> Iterator[list[str]]:
        while self.end < len(self.lines):
            offset = self.end
            rest = map(self.lines.__getitem__, range(offset, len(self.lines)))
            reader = csv.reader(rest, delimiter=self.separator, strict=True, skipinitialspace=True)
            try:
                for cells in reader:
                    self.start, self.end = self.end, offset + reader.line_num
                    yield cells
            except csv.Error:
                if offset + reader.line_num == len(self.lines) and self._may_continue():
                    return
                self.start, self.end = self.end, self.end + 1
                self.strays.append(self.start)
                yield self._split_leniently(self.lines[self.start].rstrip("\n"))

    def _may_continue(self) -> bool:
        return not self.ends_file and sum(map(len, self.lines[self.end :])) < MAX_ROW_CHARACTERS

    def _split_leniently(self, line: str) -> list[str]:
        """A quote counts only if it opens a cell and another closes that cell; any other is a character."""
        mark = re.escape(self.separator)
        cell = re.compile(rf' *"((?:(?!{mark} *"[^"{mark}]).)*?)" *{mark}|([^{mark}]*){mark}')
        found = cell.finditer(line + self.separator)
        return [match[2] if match[1] is None else match[1].replace('""', '"') for match in found]
