"""Running a user's SQL on a table, and writing SQL."""

import math
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from fairline.errors import InputError
from fairline.tables.sql.sandbox import run_sandboxed
from fairline.tables.table import Table

SECONDS = 60


def select(table: Table, sql: str, *, seconds: float = SECONDS) -> pl.DataFrame:
    """The result of one SELECT, in which the table is called `data`."""
    with TemporaryDirectory(prefix="fairline-") as folder:
        parts = table.parts or [Path(folder, "data.parquet")]
        if not table.parts:
            table.data.lazy().sink_parquet(parts[0], compression="lz4")
        return pl.read_ipc_stream(run_sandboxed(parts, sql, seconds))


def holds(table: Table, condition: str) -> pl.Series:
    """For each row, whether a condition is true, false or unknown."""
    answer = select(table, f"SELECT CAST((\n{condition}\n) AS BOOLEAN) FROM data")
    if answer.shape != (table.rows, 1):
        raise InputError("A condition must give one true or false for each row.")
    return answer.to_series()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float | Decimal):
        return str(value) if math.isfinite(value) else f"CAST('{value}' AS DOUBLE)"
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"
