"""Rules that a table should keep, as a Frictionless Table Schema, and the consistency that they measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json
from fairline.quality.schema import TYPES
from fairline.tables import sql
from fairline.tables.table import NUMERIC_TYPES, Mask, Table, type_name

_ROWS_NAMED = 10
_MOMENTS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "datetime": lambda text: datetime.fromisoformat(text).replace(tzinfo=None),
    "time": time.fromisoformat,
}

Breach = tuple[str | None, str, pl.Series]  # the column, the rule in words, and the rows that break it


@dataclass
class Violation:
    column: str | None
    rule: str
    count: int
    rows: list[int]  # the first of them, counted from 1


@dataclass
class Consistency:
    share: float  # of the rows that keep every rule
    violations: list[Violation]


def applies_to(schema: Json, table: Table) -> bool:
    """A dataset can hold several kinds of table. Its rules are for those that have most of their columns."""
    names = [field["name"] for field in schema.get("fields", [])]
    return bool(schema) and 2 * sum(name in table.types for name in names) >= len(names)


def rules_sparing(schema: Json, table: Table, spared: list[str] | None) -> Json:
    """The rules, without asking for these columns (or any, given None) where the table lacks them."""
    fields = [
        field
        for field in schema.get("fields", [])
        if field["name"] in table.types or (spared is not None and field["name"] not in spared)
    ]
    return schema and schema | {"fields": fields}


def check_rules(table: Table, schema: Json) -> Consistency:
    broken = np.zeros(table.rows, bool)
    violations = []
    for name, rule, mask in _breaches(table, schema):
        if len(rows := mask.fill_null(False).arg_true().to_numpy()):
            broken[rows] = True
            violations.append(Violation(name, rule, len(rows), (rows[:_ROWS_NAMED] + 1).tolist()))
    return Consistency(float(1 - broken.mean()) if table.rows else 1.0, violations)


def rows_breaking(table: Table, schema: Json) -> Mask:
    broken = np.zeros(table.rows, bool)
    for _, _, mask in _breaches(table, schema):
        broken |= mask.fill_null(False).to_numpy()
    return broken


def _breaches(table: Table, schema: Json) -> Iterator[Breach]:
    everywhere = pl.repeat(True, table.rows, eager=True)
    for field in schema.get("fields", []):
        name = field["name"]
        if name in table.types:
            yield from ((name, f"{quoted(name)} {rule}", mask) for rule, mask in _of_field(table[name], field))
        else:
            yield name, f"There must be a column {quoted(name)}", everywhere
    key = schema.get("primaryKey", [])
    if key and set(key) <= set(table.types):
        cells = table.select(key)
        blank = cells.select(pl.any_horizontal(pl.all().is_null())).to_series()
        yield None, f"{listed(map(quoted, key))} must identify each row", ~cells.hash_rows().is_first_distinct() | blank
    for condition in schema.get("conditions", []):
        try:
            yield None, f"{condition} must hold", ~sql.holds(table, condition)
        except InputError as error:
            yield None, f"{condition} must hold ({error})", everywhere


def _of_field(values: pl.Series, field: Json) -> Iterator[tuple[str, pl.Series]]:
    constraints = field.get("constraints", {})
    if constraints.get("required"):
        yield "must have a value", values.is_null()
    if constraints.get("unique"):
        yield "must be unique", ~values.is_first_distinct() & values.is_not_null()
    typed = _as_type(values, TYPES.get(field.get("type", "any")))
    yield f"must hold {field.get('type')} values", typed.is_null() & values.is_not_null()
    for name, (words, breaks) in _CONSTRAINTS.items():
        if name in constraints and typed.null_count() < len(typed):
            bound = constraints[name]
            rule = f"must {words} {listed(map(quoted, bound), 8) if name == 'enum' else bound}"
            try:
                yield rule, breaks(typed, bound)
            except (ValueError, TypeError, pl.exceptions.PolarsError):
                yield f"{rule}, which {type_name(typed.dtype)} values cannot", typed.is_not_null()


def _as_type(values: pl.Series, wanted: str | None) -> pl.Series:
    """The values that are of the wanted type, as that type."""
    found = type_name(values.dtype)
    if isinstance(values.dtype, pl.Datetime):
        values = values.dt.replace_time_zone(None)
    if wanted in (None, found) or (wanted, found) == ("number", "integer"):
        return values
    if wanted == "text":
        return values.cast(pl.String)
    if wanted in NUMERIC_TYPES and found in (*NUMERIC_TYPES, "text"):
        numbers = values.cast(pl.Float64, strict=False)
        return numbers.set((numbers % 1 != 0).fill_null(False), None) if wanted == "integer" else numbers
    if (wanted, found) == ("datetime", "date"):
        return values.cast(pl.Datetime("us"))
    if found == "text" and wanted in ("date", "time"):
        return values.str.to_date("%F", strict=False) if wanted == "date" else values.str.to_time("%T", strict=False)
    if wanted == "boolean":
        truth = {"true": True, "1": True, "false": False, "0": False}
        return values.cast(pl.String).str.to_lowercase().replace_strict(truth, default=None)
    return values.clear(len(values))


def _like(values: pl.Series, bound: Any) -> Any:
    kind = type_name(values.dtype)
    if kind in NUMERIC_TYPES:
        return bound if isinstance(bound, int | float) else float(bound)
    return _MOMENTS[kind](bound) if kind in _MOMENTS else bound if kind == "boolean" else str(bound)


def _not_among(values: pl.Series, allowed: list[Any]) -> pl.Series:
    among = pl.Series([_like(values, item) for item in allowed], strict=False)
    common = pl.Float64 if values.dtype.is_numeric() and values.dtype != among.dtype else values.dtype
    return ~values.cast(common).is_in(among.cast(common).implode())


_CONSTRAINTS: dict[str, tuple[str, Callable[[pl.Series, Any], pl.Series]]] = {
    "minimum": ("be at least", lambda values, bound: values < _like(values, bound)),
    "maximum": ("be at most", lambda values, bound: values > _like(values, bound)),
    "minLength": ("have a length of at least", lambda values, bound: values.cast(pl.String).str.len_chars() < bound),
    "maxLength": ("have a length of at most", lambda values, bound: values.cast(pl.String).str.len_chars() > bound),
    "pattern": ("match", lambda values, pattern: ~values.cast(pl.String).str.contains(f"^(?:{pattern})$")),
    "enum": ("be one of", _not_among),
}
