"""Running a user's SQL on a table.

DuckDB's own locks are not enough: COPY can overwrite the one file that is allowed, and a query can pass the
memory limit. So the SQL must be a single SELECT, and it runs in a child process that is limited from outside.
"""

import json
import math
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from fairline.errors import InputError
from fairline.tables.table import Table

SECONDS = 60
MEGABYTES = 2_000


def select(table: Table, sql: str, *, seconds: float = SECONDS) -> pl.DataFrame:
    """The result of one SELECT, in which the table is called `data`."""
    with TemporaryDirectory(prefix="fairline-") as folder:
        parts = table.parts or [Path(folder, "data.parquet")]
        if not table.parts:
            table.data.lazy().sink_parquet(parts[0], compression="lz4")
        request = {"sql": sql, "parts": [str(part) for part in parts], "megabytes": MEGABYTES}
        command = [sys.executable, "-I", str(Path(__file__).with_name("child.py"))]
        try:
            done = subprocess.run(
                command, input=json.dumps(request).encode(), capture_output=True, timeout=seconds, env={}
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"The SQL ran past the time limit of {seconds:g} seconds.") from None
    if done.returncode == 2:
        raise InputError(f"The SQL cannot run: {done.stderr.decode(errors='replace').strip()}")
    if done.returncode:
        raise InputError(f"The SQL ran past the memory limit of {MEGABYTES:,} MB.")
    return pl.read_ipc_stream(done.stdout)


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
