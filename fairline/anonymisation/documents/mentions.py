"""Finding one person in all that a file holds besides the rows of its tables."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TextIO

from python_calamine import CalamineError, CalamineWorkbook

from fairline.anonymisation.documents import document_text, unseen
from fairline.anonymisation.traces import Trace, mentions_in, named_after, rows_with
from fairline.errors import InputError
from fairline.tables.options import Precedent
from fairline.tables.reading.dialect import detect_encoding
from fairline.tables.reading.files import WORKBOOKS, files_in, read_file
from fairline.tables.reading.text import open_text
from fairline.tables.table import Table

_BLOCK = 4_000_000


@dataclass
class Search:
    """Damage in one part of a file never ends the search of the others."""

    traces: list[Trace]
    secret: bytes

    def in_file(self, path: Path, name: str, tables: list[Table]) -> int:
        """The rows of the file's tables that have the person or, if there are none, the mentions elsewhere."""
        return self._in_tables(tables) or self._in_rest(path, name, tables) + self._in_unseen(path, name)

    def _in_tables(self, tables: list[Table]) -> int:
        rows = sum(int(rows_with(table, self.traces, self.secret).sum()) for table in tables)
        return rows or self._in_names([name for table in tables for name in (table.name, *table.names)])

    def _in_rest(self, path: Path, name: str, searched: list[Table]) -> int:
        """Title rows are not stored, so the file is read again as it was before."""
        counts: list[int] = []
        types = {column: kind for table in searched for column, kind in table.types.items()}
        precedent = Precedent(searched[0].read_as, types) if searched else Precedent()
        try:
            tables = read_file(
                path, name, None, precedent, lambda name, part: counts.append(self._in_other(part, name))
            )
        except InputError:  # it can be read only with its uploader's options
            return self._in_everything(path, name)
        shapes = {(table.name, table.rows, *table.names) for table in searched}
        new = [table for table in tables if (table.name, table.rows, *table.names) not in shapes]
        titles = [text for table in tables for text in table.set_aside]
        return sum(counts) + self._in_texts(titles) + self._in_tables(new)

    def _in_everything(self, path: Path, name: str) -> int:
        count = 0
        with suppress(InputError):
            for member, part in files_in(path, name):
                count += self._in_other(part, member)
        return count

    def _in_unseen(self, path: Path, name: str) -> int:
        count = 0
        with suppress(InputError):
            for member, part in files_in(path, name):
                count += self._in_names([member] * (part != path) + _sheet_names(part, member))
                with suppress(InputError):
                    count += self._in_texts([field.text for field in unseen(part, member)])
        return count

    def _in_other(self, path: Path, name: str) -> int:
        with suppress(InputError):
            if (text := document_text(path, name, partial=True)) is not None:
                return self._in_texts([text])
        return self._in_plain(path)

    def _in_plain(self, path: Path) -> int:
        """Any file may hold some text, as a picture does in its EXIF."""
        with suppress(InputError), open_text(path, detect_encoding(path)) as stream:
            return self._in_stream(stream)
        with path.open(encoding="utf-8", errors="replace") as stream:
            return self._in_stream(stream)

    def _in_stream(self, stream: TextIO) -> int:
        return sum(self._in_texts([block]) for block in iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), ""))

    def _in_texts(self, texts: list[str]) -> int:
        return mentions_in(texts, self.traces, self.secret)

    def _in_names(self, names: list[str]) -> int:
        return len(named_after(names, self.traces, self.secret))


def _sheet_names(path: Path, name: str) -> list[str]:
    """An empty sheet is no table, but has a name."""
    if PurePosixPath(name).suffix.lower() in WORKBOOKS:
        with suppress(CalamineError), path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    return []
