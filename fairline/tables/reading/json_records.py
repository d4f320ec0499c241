"""JSON and JSON Lines. Nested objects become dotted columns, and lists stay JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.tables.limits import (
    MAX_COLUMNS,
    MAX_JSON_DEPTH,
    MAX_JSON_DOCUMENT_BYTES,
    MAX_ROW_CHARACTERS,
    LimitError,
    check_limit,
)
from fairline.tables.options import ReadOptions
from fairline.tables.reading import ngsi_ld
from fairline.tables.reading.grid import Grid, NotATableError, Remarks, text_schema
from fairline.tables.reading.headings import clean_heading
from fairline.tables.reading.text import open_text

_BATCH_RECORDS = 20_000
_DEPTH = "levels of nesting"


class _Digits(str):
    """A JSON number as it was written, so that none of its digits is lost on the way to its column."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits)


def json_grids(path: Path, encoding: str) -> Iterator[tuple[str, Grid]]:
    if _is_lines(path, encoding):
        yield "", _grid(lambda: _line_records(path, encoding), Remarks(), encoding)
        return
    check_limit(path.stat().st_size, MAX_JSON_DOCUMENT_BYTES, "the bytes of JSON that is not JSON Lines")
    with open_text(path, encoding) as stream:
        document = _decode(stream.read(), first_line=1)
    rest: dict[str, str] = {}
    found = list(_record_lists(document, "", rest))
    if not found and path.suffix.lower() in (".jsonl", ".ndjson") and isinstance(document, dict):
        found, rest = [("", [document])], {}
    if not found:
        raise NotATableError("The JSON holds no list of records.")
    for name, records in sorted(
        found, key=lambda table: (table[0] != "data", -len(table[1]))
    ):  # the largest is the one that is meant
        notes = [f"Left out what is not in a list of records: {listed(map(quoted, rest))}."] if rest else []
        remarks = Remarks(notes, [f"{key} {value}" for key, value in rest.items()])
        yield name if len(found) > 1 else "", _grid(records.__iter__, remarks, encoding)


def _is_lines(path: Path, encoding: str) -> bool:
    with open_text(path, encoding) as stream:
        lines = list(islice(filter(str.strip, iter(lambda: stream.readline(MAX_ROW_CHARACTERS), "")), 2))
    return len(lines) == 2 and lines[0].strip().endswith("}") and all(line.lstrip()[0] == "{" for line in lines)


def _decode(text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"The JSON is broken on line {line}, column {error.colno}: {error.msg}.") from error
    except RecursionError as error:
        raise LimitError(_DEPTH, MAX_JSON_DEPTH) from error


def _line_records(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_CHARACTERS + 1), ""), start=1):
            check_limit(len(line), MAX_ROW_CHARACTERS, "the characters in a row")
            if line.strip():
                record = _decode(line.rstrip(), number)
                if not isinstance(record, dict):
                    raise InputError(f"Line {number} is not a JSON object, unlike the lines before it.")
                yield record


def _record_lists(value: Any, path: str, rest: dict[str, str]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Every list of records in a document, by its path. Whatever else it holds is put in `rest`."""
    check_limit(path.count("."), MAX_JSON_DEPTH, _DEPTH)
    if records := _as_records(value):
        yield path, records
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _record_lists(inner, f"{path}.{key}" if path else key, rest)
    else:
        rest[path] = _spell(value, 0)


def _as_records(value: Any) -> list[dict[str, Any]] | None:
    if isinstance(value, dict):
        return [value] if ngsi_ld.is_entity(value) else _of_object(value)
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return value
    return _of_rows(value[0], value[1:]) if _is_rows(value) else None


def _of_rows(headings: list[Any], rows: list[list[Any]]) -> list[dict[str, Any]] | None:
    named = all(type(heading) is str for heading in headings) and len(set(headings)) == len(headings)
    return [dict(zip(headings, row, strict=True)) for row in rows] if named and _is_square([headings, *rows]) else None


def _of_object(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """A table that is kept by column, or by a key for each row."""
    parts = list(value.values())
    if _is_rows(value.get("data")) and _is_flat(value.get("columns")):
        return _of_rows(value["columns"], value["data"])
    if len(parts) > 1 and all(map(_is_flat, parts)) and _is_square(parts):
        return _of_rows(list(value), [list(row) for row in zip(*parts, strict=True)])
    if len(parts) < 2 or not all(isinstance(part, dict) and part and part.keys() == parts[0].keys() for part in parts):
        return None
    if all(map(str.isdecimal, parts[0])) and not all(map(str.isdecimal, value)):
        return [{"key": key} | {name: part[key] for name, part in value.items()} for key in parts[0]]
    return [{"key" if "key" not in part else "_key": key} | part for key, part in value.items()]


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _is_square(lists: list[list[Any]]) -> bool:
    return len(set(map(len, lists))) == 1


def _grid(records: Callable[[], Iterable[dict[str, Any]]], remarks: Remarks, encoding: str) -> Grid:
    headings: list[str] = []
    keys: dict[str, None] = {}
    numbers: set[str] = set()

    def batches(_: Remarks) -> Iterator[pl.DataFrame]:
        rows = (_flat(row) for record in records() for row in ngsi_ld.rows_of(record))
        while batch := list(islice(rows, _BATCH_RECORDS)):
            for row in batch:
                if not row.keys() <= keys.keys():
                    keys.update(dict.fromkeys(row))
                    check_limit(len(keys), MAX_COLUMNS, "columns")
            headings[:] = map(clean_heading, keys)
            numbers.update(str(position) for position, key in enumerate(keys) if _starts_with_number(batch, key))
            yield _frame(batch, list(keys))

    return Grid(headings, batches, remarks, ReadOptions(encoding=encoding), point_decimals=True, number_columns=numbers)


def _starts_with_number(rows: list[dict[str, str | None]], key: str) -> bool:
    return isinstance(next((row[key] for row in rows if row.get(key) is not None), None), _Digits)


def _frame(rows: list[dict[str, str | None]], keys: list[str]) -> pl.DataFrame:
    if not keys:
        raise NotATableError("The JSON records are all empty.")
    try:
        frame = pl.from_dicts(rows, schema=dict.fromkeys(keys, pl.String))
    except (UnicodeError, pl.exceptions.PolarsError) as error:
        raise InputError("The JSON holds half of a surrogate pair, which is no character.") from error
    frame.columns = list(text_schema(len(keys)))
    return frame


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, str | None]:
    check_limit(depth, MAX_JSON_DEPTH, _DEPTH)
    row: dict[str, str | None] = {}
    for key, value in record.items():
        if value is None or isinstance(value, str):
            row[prefix + key] = value
        elif isinstance(value, dict) and value:
            for name, cell in _flat(value, f"{prefix}{key}.", depth + 1).items():
                row[name + "_2" if name in record else name] = cell
        else:
            row[prefix + key] = _spell(value, depth)
    return row


def _spell(value: Any, depth: int) -> str:
    check_limit(depth, MAX_JSON_DEPTH, _DEPTH)
    if isinstance(value, list):
        return f"[{', '.join(_spell(item, depth + 1) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_spell(key, depth)}: {_spell(item, depth + 1)}' for key, item in value.items())}}}"
    return str(value) if isinstance(value, _Digits) else json.dumps(value, ensure_ascii=False)
