"""JSON and JSON Lines. Nested objects become dotted columns, and lists stay JSON."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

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
from fairline.tables.reading.plans import looks_typed
from fairline.tables.reading.text import open_text

_BATCH_RECORDS = 20_000
_DEPTH = "levels of nesting"


class _Digits(str):
    """A JSON number as it was written, so that none of its digits is lost on the way to its column."""

    __slots__ = ()


class _Found(NamedTuple):
    records: list[dict[str, Any]]
    notes: tuple[str, ...] = ()


_DECODER = json.JSONDecoder(parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits)


def json_grids(path: Path, encoding: str, *, named_lines: bool) -> Iterator[tuple[str, Grid]]:
    if _is_lines(path, encoding):
        yield "", _grid(lambda: _line_records(path, encoding), Remarks(), encoding)
        return
    check_limit(path.stat().st_size, MAX_JSON_DOCUMENT_BYTES, "the bytes of JSON that is not JSON Lines")
    with open_text(path, encoding) as stream:
        document = _decode(stream.read(), first_line=1)
    rest: dict[str, str] = {}
    found = list(_record_lists(document, "", rest))
    if not found and named_lines and isinstance(document, dict):
        found, rest = [("", _Found([document]))], {}
    if not found:
        raise NotATableError("The JSON holds no list of records.")
    for name, (records, assumed) in sorted(
        found, key=lambda table: (table[0] != "data", -len(table[1].records))
    ):  # the largest is the one that is meant
        notes = [f"Left out what is not in a list of records: {listed(map(quoted, rest))}."] if rest else []
        remarks = Remarks([*assumed, *notes], [f"{key} {value}" for key, value in rest.items()])
        yield name if len(found) > 1 else "", _grid(records.__iter__, remarks, encoding)


def text_rows(text: str, first_line: int) -> list[dict[str, str | None]]:
    """The rows of one record, of a list of them, or of an NGSI-LD notification."""
    value = _decode(text, first_line)
    if isinstance(value, dict) and value.get("type") == "Notification":
        value = value.get("data")
    records = value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"What starts on line {first_line} is not a JSON object, or a list of them.")
    return [_flat(row) for record in records for row in ngsi_ld.rows_of(record)]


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


def _record_lists(value: Any, path: str, rest: dict[str, str]) -> Iterator[tuple[str, _Found]]:
    """Every list of records in a document, by its path. Whatever else it holds is put in `rest`."""
    check_limit(path.count("."), MAX_JSON_DEPTH, _DEPTH)
    if (found := _as_records(value)) and found.records:
        yield path, found
    elif isinstance(value, dict) or (isinstance(value, list) and any(map(_is_objects, value))):
        # A list can be an envelope too, as in [paging, records].
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _record_lists(inner, f"{path}.{key}" if path else str(key), rest)
    else:
        rest[path] = _spell(value, 0)


def _as_records(value: Any) -> _Found | None:
    if isinstance(value, dict):
        return _Found([value]) if ngsi_ld.is_entity(value) else _of_object(value)
    if _is_objects(value):
        return _Found(value)
    return _of_rows(value[0], value[1:]) if _is_rows(value) else None


def _of_rows(headings: list[Any], rows: list[list[Any]]) -> _Found | None:
    named = all(type(heading) is str for heading in headings) and len(set(headings)) == len(headings)
    if not named or not _is_square([headings, *rows]):
        return None
    return _Found([dict(zip(headings, row, strict=True)) for row in rows])


def _of_object(value: dict[str, Any]) -> _Found | None:
    """A table that is kept by column, or by a key for each row."""
    parts = list(value.values())
    if _is_rows(value.get("data")) and _is_flat(value.get("columns")):
        return _with_index(_of_rows(value["columns"], value["data"]), value.get("index"))
    if len(parts) > 1 and all(map(_is_flat, parts)) and _is_square(parts):
        return _of_rows(list(value), [list(row) for row in zip(*parts, strict=True)])
    if len(parts) < 2 or not all(isinstance(part, dict) and part and part.keys() == parts[0].keys() for part in parts):
        return None
    return _of_objects(value)


def _with_index(found: _Found | None, index: Any) -> _Found | None:
    """pandas writes the index beside the data. One that only counts the rows says nothing."""
    if found is None or not _is_flat(index) or len(index) != len(found.records):
        return found
    counts = index == [str(number) for number in range(len(index))]
    return found if counts else _Found(_keyed(zip(index, found.records, strict=True)))


def _of_objects(outer: dict[str, dict[str, Any]]) -> _Found:
    """An object of like objects may have its rows at either level, so the keys or the values must tell."""
    inner = {key: {name: part[key] for name, part in outer.items()} for key in next(iter(outer.values()))}
    outer_typed, inner_typed = (all(map(looks_typed, keys)) for keys in (outer, inner))
    if outer_typed != inner_typed:  # numbers and dates label rows
        return _Found(_keyed((outer if outer_typed else inner).items()))
    by_column = _are_uniform(outer) and not _are_uniform(inner)
    rows, level, other = (inner, "inner", "outer") if by_column else (outer, "outer", "inner")
    note = (
        f"Read each {level} key of the JSON as a row, and each {other} key as a column. "
        "If it is meant the other way round, save it as a list of records."
    )
    return _Found(_keyed(rows.items()), (note,))


def _are_uniform(groups: dict[str, dict[str, Any]]) -> bool:
    """Whether each group holds one type of value, as a column does."""
    return all(len({_type_of(cell) for cell in group.values() if cell is not None}) <= 1 for group in groups.values())


def _type_of(cell: Any) -> type:
    if isinstance(cell, _Digits):
        return int if cell.lstrip("-").isdecimal() else float
    return type(cell)


def _keyed(rows: Iterable[tuple[Any, dict[str, Any]]]) -> list[dict[str, Any]]:
    return [{"key" if "key" not in row else "_key": key} | row for key, row in rows]


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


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

    def flat_rows() -> Iterator[dict[str, str | None]]:
        return (_flat(row) for record in records() for row in ngsi_ld.rows_of(record))

    def fraction_columns() -> set[str]:
        pointed: dict[str, bool] = {}
        for row in flat_rows():
            for key, cell in row.items():
                pointed[key] = pointed.get(key) or (isinstance(cell, _Digits) and "." in cell)
        return {str(position) for position, found in enumerate(pointed.values()) if found}

    def batches(_: Remarks) -> Iterator[pl.DataFrame]:
        rows = flat_rows()
        while batch := list(islice(rows, _BATCH_RECORDS)):
            for row in batch:
                if not row.keys() <= keys.keys():
                    keys.update(dict.fromkeys(row))
                    check_limit(len(keys), MAX_COLUMNS, "columns")
            headings[:] = map(clean_heading, keys)
            numbers.update(str(position) for position, key in enumerate(keys) if _starts_with_number(batch, key))
            yield _frame(batch, list(keys))

    return Grid(
        headings,
        batches,
        remarks,
        ReadOptions(encoding=encoding),
        point_decimals=True,
        number_columns=numbers,
        fraction_columns=fraction_columns,
    )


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
