"""The child process: a request on standard input, and its result on standard output."""

import json
import resource
import sys
from typing import Any

import duckdb

_MAX_RESULT_BYTES = 200 * 10**6
_MAX_JSON_CHARACTERS = 10**7
_JSON_TYPES = ("boolean", "tinyint", "smallint", "integer", "bigint", "hugeint", "float", "double")


def _locked_connection(parts: list[str], megabytes: int) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": 2, "memory_limit": f"{megabytes // 2}MB", "temp_directory": ""})
    connection.read_parquet(parts, hive_partitioning=False).create_view("data")
    connection.execute("SET allowed_paths = ?", [parts])
    for setting in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
        connection.execute(f"SET {setting} = false")
    connection.execute("SET python_enable_replacements = false; SET lock_configuration = true")
    return connection


def _answer(request: dict[str, Any]) -> None:
    allowed = request["megabytes"] * 10**6
    resource.setrlimit(resource.RLIMIT_DATA, (allowed, allowed))
    for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
    connection = _locked_connection(request["parts"], request["megabytes"])
    statements = connection.extract_statements(request["sql"])
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise ValueError("it must be exactly one SELECT.")
    result = connection.sql(statements[0].query)
    return _write_arrow(result) if request["rows"] is None else _write_json(result.limit(request["rows"]))


def _write_json(result: duckdb.DuckDBPyRelation) -> None:
    casts = [
        "" if kind.id in _JSON_TYPES else "::DOUBLE" if kind.id == "decimal" else "::VARCHAR" for kind in result.types
    ]
    rows = result.select(", ".join(f"#{place}{cast}" for place, cast in enumerate(casts, start=1))).fetchall()
    if len(text := json.dumps({"columns": result.columns, "rows": rows})) > _MAX_JSON_CHARACTERS:
        raise ValueError(f"its result is past the limit of {_MAX_JSON_CHARACTERS:,} characters.")
    print(text)


def _write_arrow(result: duckdb.DuckDBPyRelation) -> None:
    import pyarrow as pa

    reader: Any = result.to_arrow_reader(10_000)
    written = 0
    with pa.ipc.new_stream(sys.stdout.buffer, reader.schema) as stream:
        for batch in reader:
            if (written := written + batch.nbytes) > _MAX_RESULT_BYTES:
                raise ValueError(f"its result is past the limit of {_MAX_RESULT_BYTES:,} bytes.")
            stream.write_batch(batch)


if __name__ == "__main__":
    try:
        _answer(json.load(sys.stdin))
    except (duckdb.Error, ValueError, OSError) as error:
        print(str(error).splitlines()[0][:300], file=sys.stderr)
        sys.exit(2)
