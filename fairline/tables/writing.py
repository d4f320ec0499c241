"""Writing a table as CSV, TSV, Parquet, JSON Lines or xlsx."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.tables.drafts import draft_of
from fairline.tables.formulas import escape_formulas
from fairline.tables.table import Table


def write_table(table: Table, path: Path) -> None:
    """The suffix picks the format. The file appears whole or not at all."""
    write = writer_for(path.suffix)
    try:
        with draft_of(path) as draft:
            write(table, draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def writer_for(suffix: str) -> Callable[[Table, Path], None]:
    name = suffix.lower().removeprefix(".")
    if name not in WRITERS:
        raise InputError(f"Cannot write the format {quoted(name)}; choose from {listed(WRITERS, 9)}.")
    return WRITERS[name]


def _iso(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Timestamps and times, with only as many decimals as they have."""
    if isinstance(dtype, pl.Datetime):
        return values.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("Z" if dtype.time_zone else ""))
    return values.dt.to_string("%H:%M:%S%.f") if dtype == pl.Time else values


def _write_delimited(table: Table, path: Path, separator: str) -> None:
    headings = pl.DataFrame({"name": table.names}).select(escape_formulas(pl.first())).to_series()
    columns = [
        (escape_formulas(pl.nth(i)) if dtype == pl.String else _iso(pl.nth(i), dtype)).alias(heading)
        for i, (heading, dtype) in enumerate(zip(headings, table.schema.dtypes(), strict=True))
    ]
    # In a single column, a bare empty line would read as no row at all.
    table.data.lazy().select(columns).sink_csv(path, separator=separator, null_value='""' * (len(columns) == 1))


def _write_parquet(table: Table, path: Path) -> None:
    table.data.lazy().sink_parquet(path)


def _write_json_lines(table: Table, path: Path) -> None:
    columns = [_iso(pl.nth(i), dtype).alias(name) for i, (name, dtype) in enumerate(table.schema.items())]
    table.data.lazy().select(columns).sink_ndjson(path)


def _write_workbook(table: Table, path: Path) -> None:
    from fairline.tables.workbook import write_workbook

    write_workbook(table, path)


WRITERS: dict[str, Callable[[Table, Path], None]] = {
    "csv": partial(_write_delimited, separator=","),
    "tsv": partial(_write_delimited, separator="\t"),
    "parquet": _write_parquet,
    "jsonl": _write_json_lines,
    "xlsx": _write_workbook,
}
