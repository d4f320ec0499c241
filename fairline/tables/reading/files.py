"""Reading a file of any kind: its tables, and whatever else is in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.tables.limits import MAX_FILE_BYTES, check_limit, unpacking_allowance
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.archives import ZIP_DAMAGE, Allowance, members
from fairline.tables.reading.columns import type_grid
from fairline.tables.reading.delimited import delimited_grid
from fairline.tables.reading.dialect import detect_encoding
from fairline.tables.reading.grid import Grid, NotATableError
from fairline.tables.reading.json_records import json_grids
from fairline.tables.reading.labels import LABEL_SUFFIXES, names_a_collection, suffix_of, words_of_labels
from fairline.tables.reading.markers import blank_declared
from fairline.tables.reading.text import open_text
from fairline.tables.table import Table

DELIMITED = {".csv", ".tsv", ".tab", ".psv"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
JSON_LINES = {".jsonl", ".ndjson"}
JSON = {".json", ".jsonld", ".geojson", *JSON_LINES}
PERHAPS_DELIMITED = {".txt", ".dat", ".data", ""}
# A file with one of these names that holds no table is a mistake, not an attachment.
PROMISING = DELIMITED | WORKBOOKS | PARQUET | JSON_LINES
TABLE_SUFFIXES = PROMISING | JSON | {".gz", ".zip"}
_ARCHIVES = ("zip", "gzip")

OtherFile = Callable[[str, Path], None]


def read_file(
    path: Path,
    name: str = "",
    options: ReadOptions | None = None,
    precedent: Precedent | None = None,
    other: OtherFile | None = None,
) -> list[Table]:
    """Every table in a file, named by its sheet or member. `other` is shown each part that is no table."""
    try:
        size = path.stat().st_size
        check_limit(size, MAX_FILE_BYTES, "a file's bytes")
        reader = _Reader(
            options or ReadOptions(), precedent or Precedent(), Allowance(unpacking_allowance(size)), other
        )
        tables = list(reader.tables(path, name or path.name, depth=0))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    known = {name for table in tables for name in table.names}
    if tables and (absent := [name for name in reader.options.text if name not in known]):
        raise InputError(f"There is no column {listed(map(quoted, absent))} to keep as text.")
    return tables


def files_in(path: Path, name: str) -> Iterator[tuple[str, Path]]:
    """The file itself and, if it is an archive, each file in it at any depth. A copy lasts until the next one."""
    return _files_in(path, name, Allowance(unpacking_allowance(path.stat().st_size)), depth=0)


def _files_in(path: Path, name: str, allowance: Allowance, depth: int) -> Iterator[tuple[str, Path]]:
    yield name, path
    if (form := _form(path, PurePosixPath(name).suffix.lower())) in _ARCHIVES:
        for member, copy in members(path, name, allowance, depth + 1, zipped=form == "zip"):
            yield from _files_in(copy, member, allowance, depth + 1)


def collection_members(path: Path) -> list[str]:
    """The names of the files in a zip that is an image collection. Any other file has none."""
    if _form(path, path.suffix.lower()) != "zip":
        return []
    with ZipFile(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    return names if names_a_collection(names) else []


def show_labels(name: str, path: Path, file_names: set[str], other: OtherFile) -> None:
    """Show `other` the words in one of a collection's label files."""
    if (words := words_of_labels(path, file_names)) is None:
        other(name, path)
    elif words:
        with TemporaryDirectory(prefix="fairline-") as folder:
            (copy := Path(folder, "words.txt")).write_text(words, encoding="utf-8", errors="replace")
            other(name, copy)


def pick_table(tables: list[Table], wanted: str | None) -> Table:
    """The table of that name, or the first."""
    if not tables:
        raise NotATableError("The file holds no table.")
    names = listed((quoted(table.name) for table in tables), 10)
    if wanted is None:
        if len(tables) > 1:
            tables[0].notes.append(f"This is the first of the tables {names}; choose with table (--table).")
        return tables[0]
    for table in tables:
        if table.name == wanted:
            return table
    raise InputError(f"There is no table {quoted(wanted)}; the file has {names}.")


@dataclass
class _Reader:
    options: ReadOptions
    precedent: Precedent
    allowance: Allowance
    other: OtherFile | None = field(default=None)

    def tables(self, path: Path, name: str, depth: int) -> Iterator[Table]:
        suffix = PurePosixPath(name).suffix.lower()
        form = _form(path, suffix)
        try:
            if form in _ARCHIVES:
                yield from self._unpacked(path, name, depth + 1, zipped=form == "zip")
            else:
                yield from (blank_declared(table) for table in self._plain(path, suffix, form))
        except NotATableError:
            if suffix in PROMISING or (self.other is None and depth == 0):
                raise
            if self.other:
                self.other(name, path)

    def _unpacked(self, path: Path, name: str, depth: int, *, zipped: bool) -> Iterator[Table]:
        collected = {PurePosixPath(member).name for member in collection_members(path)}
        for member, copy in members(path, name, self.allowance, depth, zipped=zipped):
            if collected and suffix_of(member) in LABEL_SUFFIXES:
                if self.other:
                    show_labels(member, copy, collected, self.other)
                continue
            try:
                tables = list(self.tables(copy, member, depth))
            except InputError as error:
                raise InputError(f"{member}: {error}" if zipped else str(error)) from error
            for table in tables:
                table.name = "/".join(filter(None, [member if zipped else "", table.name]))
                yield table

    def _plain(self, path: Path, suffix: str, form: str) -> Iterator[Table]:
        if form == "parquet":
            from fairline.tables.reading.parquet import from_parquet  # PyArrow is slow to import

            yield from_parquet(path, self.options)
            return
        found = False
        for name, grid in self._grids(path, suffix, form):
            table = type_grid(grid, self.options, self.precedent)
            table.name, found = name, True
            if grid.read_as.encoding not in (None, "utf-8", self.options.encoding):
                table.notes.insert(0, f"Read the text as {grid.read_as.encoding}. If letters look wrong, set encoding.")
            yield table
        if not found:
            raise InputError("The workbook is empty: no sheet has any rows.")

    def _grids(self, path: Path, suffix: str, form: str) -> Iterator[tuple[str, Grid]]:
        if form == "workbook":
            from fairline.tables.reading.spreadsheets import sheet_grids

            yield from sheet_grids(path, self.options, self.precedent)
            return
        if suffix not in PROMISING | JSON | PERHAPS_DELIMITED and self.other is not None:
            raise NotATableError("The file's name promises no table.")
        encoding = self._encoding(path)
        with open_text(path, encoding) as stream:
            start = "".join(stream.read(1000).split())
        if suffix in JSON or start.startswith(('{"', "[{", "[[")):
            yield from json_grids(path, encoding, named_lines=suffix in JSON_LINES)
        elif suffix in PARQUET | (WORKBOOKS - {".xls"}):  # many programs save plain text as .xls
            raise InputError(f"The file is damaged, or is not the {suffix} that its name says.")
        else:
            sure = suffix in PROMISING or self.options.separator is not None
            yield "", delimited_grid(path, encoding, self.options, self.precedent, sure=sure)

    def _encoding(self, path: Path) -> str:
        if self.options.encoding:
            return self.options.encoding
        detected, earlier = detect_encoding(path), self.precedent.options.encoding
        # Unicode is recognised for certain. Between the older encodings, the last version's is the best guess.
        return detected if not earlier or detected.startswith("utf") or earlier.startswith("utf") else earlier


def _form(path: Path, suffix: str) -> str:
    """What the first bytes say the file is, whatever its name."""
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PK\x03\x04"):
        return _zip_form(path, suffix)
    if start.startswith(b"\xd0\xcf\x11\xe0") and suffix in PROMISING:
        return "workbook"
    if start.startswith(b"PAR1") and (suffix in PARQUET or not start[4:5].isalnum()):
        return "parquet" if suffix not in DELIMITED or start[4:5] == b"\x15" else "text"
    return "gzip" if start.startswith(b"\x1f\x8b") else "text"


def _zip_form(path: Path, suffix: str) -> str:
    try:
        with ZipFile(path) as archive:
            names = set(archive.namelist())
    except ZIP_DAMAGE as error:
        raise InputError("The file is damaged or cut short.") from error
    if names & {"xl/workbook.xml", "xl/workbook.bin"} or ("content.xml" in names and suffix in PROMISING):
        return "workbook"
    return "text" if names & {"[Content_Types].xml", "mimetype"} else "zip"  # other office documents
