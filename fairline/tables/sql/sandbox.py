"""The limits around a user's SQL.

DuckDB's own locks are not enough: COPY can overwrite the one file that is allowed, and a query can pass the
memory limit. So the SQL must be a single SELECT, and it runs in a child process that is limited from outside.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fairline.errors import InputError
from fairline.plain import Json

MEGABYTES = 2_000


def run_sandboxed(parts: Sequence[Path], sql: str, seconds: float, rows: int | None = None) -> bytes:
    """The result as an Arrow stream or, given a number of rows, that many as JSON."""
    request = {"sql": sql, "parts": [str(part) for part in parts], "megabytes": MEGABYTES, "rows": rows}
    command = [sys.executable, "-I", str(Path(__file__).with_name("child.py"))]
    try:
        done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True, timeout=seconds, env={})
    except subprocess.TimeoutExpired:
        raise InputError(f"The SQL ran past the time limit of {seconds:g} seconds.") from None
    if done.returncode == 2:
        raise InputError(f"The SQL cannot run: {done.stderr.decode(errors='replace').strip()}")
    if done.returncode:
        raise InputError(f"The SQL ran past the memory limit of {MEGABYTES:,} MB.")
    return done.stdout


def first_rows(parts: Sequence[Path], sql: str, rows: int, seconds: float) -> Json:
    answer = json.loads(run_sandboxed(parts, sql, seconds, rows + 1), parse_constant=str)
    return {"columns": answer["columns"], "rows": answer["rows"][:rows], "truncated": len(answer["rows"]) > rows}
