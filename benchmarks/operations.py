"""Every operation with its defaults, on five sensor columns with gaps; and fuzzy deduplication on people."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import fairline
from benchmarks.harness import Row, duration, typical_seconds
from fairline.toolkit.operations import OPERATIONS
from tests.support.people import people
from tests.support.samples import readings

SIZES = (10_000, 10**6)
REQUIRED = {
    "cast": {"columns": "count", "to": "number"},
    "filter": {"where": "sensor_0 > 0"},
    "drop-columns": {"columns": "sensor_0"},
    "k-anonymise": {"quasi_identifiers": ["sensor_0", "sky"]},
    "rename": {"columns": {"sensor_0": "first"}},
}


def run() -> Iterator[Row]:
    tables = [_sensors(rows) for rows in SIZES]
    for name, operation in OPERATIONS.items():
        if not operation.__module__.startswith("fairline.learning.features"):  # `features` times those
            yield _row(name, name, tables)
    yield _row("outliers, without a time column", "outliers", [table.drop("time") for table in tables])
    yield _row("deduplicate, people", "deduplicate", [people(rows).drop("entity") for rows in SIZES])


def _sensors(rows: int) -> pl.DataFrame:
    rng, whole = np.random.default_rng(0), readings(rows)
    sensors = whole.select(pl.selectors.float()).get_columns()[:5]
    return whole.select(
        "time",
        *(sensor.set(pl.Series(rng.random(rows) < 0.05), None) for sensor in sensors),
        count=pl.Series(rng.poisson(20, rows)).cast(pl.String),
        sky=pl.Series(rng.choice(["Clear", "clear", "Rain"], rows)),
    )


def _row(label: str, name: str, tables: list[pl.DataFrame]) -> Row:
    def seconds(table: pl.DataFrame) -> float:
        repeats = 3 if table.height == SIZES[0] else 1
        return typical_seconds(lambda: fairline.apply(table, name, **REQUIRED.get(name, {})), repeats)

    return {"Operation": label} | {f"{table.height:,} rows": duration(seconds(table)) for table in tables}
