"""Formulas that were saved without a result, as programs that cannot calculate write them.

Calamine gives such a cell as an empty one, so they are looked for in the sheet's XML.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import ZipFile

from fairline.phrases import counted, listed, quoted
from fairline.tables.reading.archives import ZIP_DAMAGE

_BLOCK_BYTES = 4_000_000
_ANY_FORMULA = re.compile(rb"f[ >/](?<=[<:]f.)")  # a pattern that starts with a letter is found far sooner
_NO_RESULT = re.compile(
    rb"<(?:\w+:)?c\b(?P<attributes>[^<>]*)>\s*"
    rb"<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(?P<value><(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</(?:\w+:)?c>"
)
_COLUMN = re.compile(rb'\br="([A-Z]{1,3})')


def column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))


def uncalculated_notes(path: Path, sheet: str, headings: Sequence[str]) -> list[str]:
    try:
        with ZipFile(path) as archive, archive.open(_member(archive, sheet)) as xml:
            counts = Counter(_uncalculated_columns(xml))
    except (*ZIP_DAMAGE, LookupError, ParseError):
        return []  # another kind of workbook; damage is for Calamine to report
    if not counts:
        return []
    named = dict(enumerate(headings, start=1))
    columns = listed(quoted(named.get(column_number(letters)) or letters.decode()) for letters in counts if letters)
    return [
        f"Read {counted(counts.total(), 'formula')} with no saved result as missing{columns and ' in ' + columns}. "
        "Open the workbook in a spreadsheet program and save it to calculate them."
    ]


def _member(archive: ZipFile, sheet: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {entry.get("name"): link for entry in sheets for key, link in entry.items() if key.endswith("}id")}
    targets = {link.get("Id"): link.attrib["Target"] for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    target = targets[links[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _uncalculated_columns(xml: IO[bytes]) -> Iterator[bytes]:
    """The column letters of each such cell, which are empty where the file leaves them out."""
    unfinished = b""
    while fresh := xml.read(_BLOCK_BYTES):
        rows, _, unfinished = (unfinished[-_BLOCK_BYTES:] + fresh).rpartition(b"row>")
        for cell in _NO_RESULT.finditer(rows) if _ANY_FORMULA.search(rows) else ():
            gave_empty_text = cell["value"] and b't="str"' in cell["attributes"]
            if not gave_empty_text:
                yield column[1] if (column := _COLUMN.search(cell["attributes"])) else b""
