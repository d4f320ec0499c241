"""Comparing two tables. The peers are given the key; Fairline is not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import fairline
from benchmarks import tables
from benchmarks.harness import FAIRLINE, Peer, Row, duration, race, typical_run, typical_seconds
from fairline.versioning.diff.table import diff_tables

DATACOMPY = Peer("datacompy", ("datacompy==1.1.0",))
CSV_DIFF = Peer("csv_diff", ("csv-diff==1.2",))


def run() -> Iterator[Row]:
    for rows in (10_000, 10**6):
        yield _row(f"Large table, {rows:,} rows", tables.large_csv(rows), tables.revised_csv(rows), "time")
    shuffled = tables.pair(
        "shuffled",
        lambda: tables.large(10**6),
        lambda old: tables.revised(old).sample(fraction=1, shuffle=True, seed=0),
    )
    yield _row("The same, rows shuffled", *shuffled, "time")
    yield _row("The same, without a key", *tables.pair("keyless", _keyless, tables.revised), None)
    yield _row("500 columns, 20,000 rows", *tables.pair("wide", _wide, _edited), "id")


def _keyless() -> pl.DataFrame:
    return tables.large(10**6).drop("time", "label", "remark")


def _wide() -> pl.DataFrame:
    return tables.wide(20_000, 499).with_row_index("id", 1000)


def _edited(frame: pl.DataFrame) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    edits = (pl.col(name) + pl.Series(rng.random(frame.height) < 0.001) for name in frame.columns[1:])
    return frame.with_columns(edits)[100:]


def _row(label: str, old: Path, new: Path, key: str | None) -> Row:
    before, after = fairline.read(old), fairline.read(new)
    diff = typical_seconds(lambda: diff_tables(before, after).changed_rows)
    command = typical_run([*FAIRLINE, "compare", old, new])
    assert command.output.startswith("revision (minor)"), command.output
    row = {"Input": label, "Diff alone": duration(diff)}
    row["datacompy on Polars"] = race(diff, DATACOMPY.seconds(old, new, key, repeats=3)) if key else "needs a key"
    row["Whole command"] = f"{duration(command.seconds)}, {command.megabytes:,.0f} MB"
    theirs = typical_run(
        [CSV_DIFF.program("csv-diff"), old, new, *(["--key", key] if key else []), "--json"], repeats=1
    )
    return row | {"csv-diff": race(command.seconds, theirs.seconds)}
