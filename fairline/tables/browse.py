"""One page of a table's rows, filtered and sorted, without loading the rest."""

import operator
import re
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

import polars as pl

from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.tables.query import RowQuery
from fairline.tables.table import NUMERIC_TYPES, Table, type_name

_CONDITION = re.compile(r"(<=|>=|!=|<|>|=)?\s*(.*)", re.DOTALL)
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_PLACE = "\x00place"


@dataclass
class RowPage:
    count: int  # of the rows that pass the filters
    numbers: list[int]  # each row's place in the table, from 1
    rows: pl.DataFrame


def browse(table: Table, query: RowQuery) -> RowPage:
    chosen, offset = _chosen(table, query), min(query.offset, table.rows)
    lazy = _only(table.data.lazy(), query)
    if not query.filters and not query.sort:
        rows = lazy.slice(offset, query.limit).collect()
        return RowPage(table.rows, list(range(offset + 1, offset + 1 + rows.height)), rows)
    count = chosen.select(pl.len()).collect().item() if query.filters else table.rows
    places = chosen.select(_PLACE).slice(offset, query.limit).collect()
    rows = places.join(
        lazy.with_row_index(_PLACE).filter(pl.col(_PLACE).is_in(places.to_series().implode())).collect(),
        on=_PLACE,
        maintain_order="left",
    )
    return RowPage(count, (places.to_series() + 1).to_list(), rows.drop(_PLACE))


def narrowed(table: Table, query: RowQuery) -> Table:
    """All the rows that a query asks for, not only a page."""
    return Table(_only(_chosen(table, query).drop(_PLACE), query).collect()) if query.narrows else table


def _only(lazy: pl.LazyFrame, query: RowQuery) -> pl.LazyFrame:
    names = lazy.collect_schema().names()
    return lazy.select(pl.nth(names.index(name)) for name in query.columns) if query.columns else lazy


def _chosen(table: Table, query: RowQuery) -> pl.LazyFrame:
    for name in [*query.filters, *query.columns, *filter(None, [query.sort])]:
        if name not in table.types:
            raise InputError(f"There is no column {quoted(name)}.")
    chosen = table.data.lazy().with_row_index(_PLACE)
    for name, text in query.filters.items():
        chosen = chosen.filter(_condition(name, table.schema[name], text.strip()))
    if query.sort:
        chosen = chosen.sort(pl.col(query.sort), _PLACE, descending=[query.descending, False], nulls_last=True)
    return chosen


def _condition(name: str, dtype: pl.DataType, text: str) -> pl.Expr:
    parts = _CONDITION.fullmatch(text)
    assert parts is not None  # the pattern takes any text
    sign, operand, values = parts[1], parts[2], pl.col(name)
    if not operand:
        return values.is_null() if sign == "=" else values.is_not_null()
    if not sign and not dtype.is_numeric():
        return values.cast(pl.String).str.to_lowercase().str.contains(operand.lower(), literal=True)
    try:
        value = _value(operand, dtype)
    except ValueError:
        raise InputError(f"{quoted(name)} holds {type_name(dtype)} values, and {quoted(operand)} is not one.") from None
    if isinstance(dtype, pl.Datetime):
        values = values.dt.replace_time_zone(None)
    found: pl.Expr = _OPERATORS[sign or "="](values, pl.lit(value))
    return found


def _value(text: str, dtype: pl.DataType) -> Any:
    kind = type_name(dtype)
    if kind in NUMERIC_TYPES:
        return int(text) if re.fullmatch(r"-?\d{1,19}", text) else float(text)
    if kind == "boolean":
        return bool(["false", "true"].index(text.lower()))
    if kind == "text":
        return text
    value = {"date": date, "datetime": datetime, "time": time}[kind].fromisoformat(text)  # type: ignore[attr-defined]
    return value if kind == "date" else value.replace(tzinfo=None)
