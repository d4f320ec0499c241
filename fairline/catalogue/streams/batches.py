"""From a request's body to rows of text. A line that cannot be read is set aside."""

import csv
import re
from dataclasses import dataclass, field
from io import StringIO

import polars as pl

from fairline.catalogue.models import SetAside
from fairline.catalogue.streams.settings import MOST_COLUMNS
from fairline.errors import InputError
from fairline.phrases import counted, listed
from fairline.plain import Json
from fairline.tables.limits import check_limit
from fairline.tables.reading.headings import clean_heading, name_columns
from fairline.tables.reading.json_records import text_rows

MOST_READINGS = 50_000
_MOST_CELLS = 2_000_000
_LONGEST_KEPT = 2_000
_UNSTORABLE = re.compile(r"\\u0000|\\ud[89a-f]", re.IGNORECASE)
_BROKEN_CHARACTER = re.compile(r"[\x00\ud800-\udfff]")
CSV_TYPES = ("text/csv", "text/tab-separated-values")
JSON_TYPES = ("application/x-ndjson", "application/jsonl", "application/json", "application/ld+json")
_OTHER_JSON_TYPES = ("application/ndjson", "application/jsonlines", "application/x-jsonlines", "application/json-lines")


@dataclass
class Batch:
    texts: pl.DataFrame  # as sent
    is_json: bool
    set_aside: list[SetAside]
    readings: pl.DataFrame = field(default_factory=pl.DataFrame)  # the same rows, once they are typed

    def put_aside(self, reasons: pl.Series, time_column: str) -> None:
        """Each row that has a reason."""
        bad = reasons.is_not_null()
        rows = zip(self.texts.filter(bad).to_dicts(), self.readings[time_column].filter(bad), strict=True)
        for (cells, time), reason in zip(rows, reasons.drop_nulls(), strict=True):
            reading = {name: cell[:_LONGEST_KEPT] for name, cell in cells.items() if cell is not None}
            self.set_aside.append(SetAside(reading=reading, time=time, reason=reason))
        self.keep(~bad)

    def keep(self, rows: pl.Series) -> None:
        self.texts, self.readings = self.texts.filter(rows), self.readings.filter(rows)


def parse_batch(body: bytes, media_type: str) -> Batch:
    media_type = media_type.partition(";")[0].strip().lower()
    if media_type not in (*CSV_TYPES, *JSON_TYPES, *_OTHER_JSON_TYPES):
        raise InputError(f"Give the batch's Content-Type: one of {listed([*CSV_TYPES, *JSON_TYPES], 9)}.")
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("A batch must be UTF-8 text.") from error
    if "\x00" in text:
        raise InputError("Text cannot hold a NUL.")
    is_json, set_aside = media_type not in CSV_TYPES, list[SetAside]()
    texts = _of_json(text, set_aside) if is_json else _of_csv(text, set_aside)
    if not texts.height:
        raise InputError(f"The batch has no readings. {set_aside[0].reason if set_aside else ''}".strip())
    texts.columns = name_columns(list(map(clean_heading, texts.columns)), texts.width)[0]
    return Batch(texts, is_json, set_aside)


def _unreadable(line: str, reason: str) -> SetAside:
    return SetAside(reading=line[:_LONGEST_KEPT], reason=reason)


def _check_size(readings: int, columns: int) -> None:
    check_limit(readings, MOST_READINGS, "a batch's readings")
    check_limit(columns, MOST_COLUMNS, "a stream's columns")
    check_limit(readings * columns, _MOST_CELLS, "a batch's cells")


def _of_json(text: str, set_aside: list[SetAside]) -> pl.DataFrame:
    try:
        rows = _json_rows(text, 1)
    except InputError:
        if not any(line.startswith("{") and line.rstrip().endswith("}") for line in text.split("\n", 100)):
            raise  # one broken document, and not lines
        rows = []
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                rows += _json_rows(line, number) if line.strip() else []
            except InputError as error:
                set_aside.append(_unreadable(line, str(error)))
                _check_size(len(set_aside), 0)
    names = dict.fromkeys(name for row in rows for name in row)
    _check_size(len(rows), len(names))
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in names}, dict.fromkeys(names, pl.String))


def _json_rows(text: str, line: int) -> list[Json]:
    rows = text_rows(text, line)
    cells = (cell for row in rows for pair in row.items() for cell in pair if cell)
    if _UNSTORABLE.search(text) and any(map(_BROKEN_CHARACTER.search, cells)):
        raise InputError("Text cannot hold a NUL or half of a surrogate pair.")
    return rows


def _of_csv(text: str, set_aside: list[SetAside]) -> pl.DataFrame:
    """The first line has the headings. No title or footnote is looked for, as a batch may be one row."""
    separator = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    try:
        headings, *lines = [*filter(any, csv.reader(StringIO(text, newline=""), delimiter=separator, strict=True))] or [
            []
        ]
    except csv.Error as error:
        raise InputError(f"The CSV is broken: {error}.") from error
    _check_size(len(lines), len(headings))
    for line in lines:
        if len(line) != len(headings):
            reason = f"It has {counted(len(line), 'cell')} for {counted(len(headings), 'heading')}."
            set_aside.append(_unreadable(separator.join(line), reason))
    rows = [line for line in lines if len(line) == len(headings)]
    schema = dict.fromkeys(name_columns(headings, len(headings))[0], pl.String)
    return pl.DataFrame(rows, schema, orient="row").with_columns(pl.all().replace("", None))
