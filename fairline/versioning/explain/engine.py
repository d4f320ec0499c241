"""Running Fairline's own formulas in DuckDB. A user's SQL never comes here."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from fairline.tables.table import Mask, Rows, Table, as_floats
from fairline.versioning.diff.pairs import same
from fairline.versioning.diff.values import comparable
from fairline.versioning.explain.problem import exactness

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"((?:[^"]|"")*)\"""")


@cache
def _database() -> Any:
    import duckdb

    return duckdb.connect(config={"enable_external_access": False, "autoinstall_known_extensions": False})


def inputs_of(sql: str) -> list[str]:
    return list(dict.fromkeys(name.replace('""', '"') for name in _TOKEN.findall(sql) if name))


def without_quotes(sql: str) -> str:
    return _TOKEN.sub(lambda token: token[1].replace('""', '"') if token[1] else token[0], sql)


def evaluate(frame: pl.DataFrame, expressions: Sequence[str]) -> list[pl.Series] | None:
    """Each expression's value in each row, or None if any of them fails on this data."""
    import duckdb

    names = list(dict.fromkeys(name for sql in expressions for name in inputs_of(sql)))
    if len({name.lower() for name in names}) < len(names):
        return None  # SQL cannot tell such names apart
    # A window function may return the rows in another order.
    rows = pl.DataFrame([*frame.select(names), pl.Series("\x01row", np.arange(frame.height))])
    selected = ", ".join(f"({sql}) AS c{i}" for i, sql in enumerate(expressions))
    try:
        with _database().cursor() as cursor:
            cursor.register("old", rows.to_arrow())
            answer = pl.DataFrame(cursor.sql(f'SELECT "\x01row" AS place, {selected} FROM old').to_arrow_table())
    except (duckdb.Error, pl.exceptions.PolarsError):
        return None
    return (answer if answer["place"].is_sorted() else answer.sort("place")).get_columns()[1:]


def run(table: Table, sql: str, rows: Rows) -> pl.Series | None:
    """A formula over the whole old table, since windows need it all, in the given rows."""
    found = evaluate(table.select(inputs_of(sql) or table.names[:1]), [sql])
    return found[0].gather(rows) if found else None


def agrees(computed: pl.Series, actual: pl.Series) -> Mask:
    if all(values.dtype.is_numeric() or values.dtype == pl.Boolean for values in (computed, actual)):
        guess, truth = as_floats(computed), as_floats(actual)
        return np.asarray((np.abs(guess - truth) <= exactness(truth)) | (np.isnan(guess) & np.isnan(truth)))
    if computed.dtype.is_nested() or computed.dtype in (pl.Duration, pl.Null):
        return np.zeros(len(actual), bool)
    return same(*comparable(computed, actual))
