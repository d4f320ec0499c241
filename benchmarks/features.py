"""CPU time of each learning operation, on 20 sensors' readings: a time, 8 numbers with gaps, a label and a class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

import fairline
from benchmarks.harness import Row, duration

SMALL, LARGE = 10_000, 10**6
MAPPED = {"tsne": (500, 5_000), "umap": (500, 5_000)}
SENSORS = 20
CASES: list[tuple[str, dict[str, Any]]] = [
    ("calendar", {}),
    ("lags", {"steps": [1, 24], "windows": 24}),
    ("lags", {"steps": [1, 24], "windows": 24, "every": "1h"}),
    *(
        ("select-features", {"target": "fault", "method": method})
        for method in ("correlation", "information-gain", "recursive-elimination")
    ),
    *(
        ("reduce", {"keep": "fault", "method": method})
        for method in ("pca", "incremental-pca", "random-projection", "hashing")
    ),
    ("coreset", {"target": "fault"}),
    ("balance", {"target": "fault"}),
    ("jitter", {}),
    *(("reduce", {"keep": "fault", "method": method}) for method in MAPPED),
]


def run() -> Iterator[Row]:
    for name, parameters in CASES:
        variant = parameters.get("method") or parameters.get("every")
        row = {"Operation": name + f", {variant}" * bool(variant)}
        sizes = MAPPED.get(variant or "", (SMALL, LARGE))
        runs = [fairline.apply(_readings(rows), name, **parameters) for rows in (sizes[0], *sizes)]
        first, small, large = (run.steps[0]["cost"]["cpu_seconds"] for run in runs)
        if variant in MAPPED:
            _check_map(runs[0].table.to_polars(), runs[1].table.to_polars())
        row |= {"Rows": f"{sizes[0]:,} and {sizes[1]:,}", "Small": duration(small), "Large": duration(large)}
        yield row | {"Small, first call": duration(first)}


def _check_map(first: pl.DataFrame, second: pl.DataFrame) -> None:
    """UMAP takes too long to compile for the tests, so this is its proof: it repeats, and keeps faults together."""
    from sklearn.neighbors import NearestNeighbors

    nearest = NearestNeighbors().fit(first.drop("fault").to_numpy()).kneighbors(return_distance=False)
    fault = first["fault"].to_numpy()
    if not first.equals(second) or fault[nearest[fault]].mean() < 3 * fault.mean():
        raise RuntimeError("The map is not repeatable, or it does not keep neighbours together.")


def _readings(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 8)) + rng.normal(size=(rows, 8))
    fault = values[:, 0] + values[:, 1] > np.quantile(values[:, 0] + values[:, 1], 0.9)
    values[rng.random(values.shape) < 0.05] = np.nan
    hours, sensors = np.divmod(np.arange(rows), SENSORS)
    return pl.DataFrame(
        {
            "time": np.datetime64("2020-01-01", "us") + hours.astype("timedelta64[h]"),
            "sensor": "sensor " + pl.Series(sensors).cast(pl.String),
            **{f"value_{number}": column for number, column in enumerate(values.T)},
            "fault": fault,
        },
        nan_to_null=True,
    )
