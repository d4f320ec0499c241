"""Stream checks on 4 columns with a daily cycle, in batches of 1,000, by CPU time."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import get_args

import numpy as np
import polars as pl
from river import anomaly, drift, stats

from benchmarks.harness import Row, duration
from fairline.quality.online import Checks, Monitor
from fairline.quality.online.checks import Method

COLUMNS = ["a", "b", "c", "d"]
RECEIVED = datetime(2025, 1, 1, tzinfo=UTC)


def run() -> Iterator[Row]:
    for sensors in (1, 10, 100):
        yield _row("gaussian", sensors, 50_000, against_river=True)
    for method in get_args(Method)[1:]:
        yield _row(method, 1, 2_000 if method == "lof" else 20_000)


def _row(method: Method, sensors: int, count: int, against_river: bool = False) -> Row:
    batches = list(_readings(count, sensors).iter_slices(1_000))
    ours, theirs = [], []
    for _ in range(3):
        monitor = Monitor(Checks(method=method), "time", "sensor", COLUMNS, None)
        ours.append(_cpu_seconds(lambda monitor=monitor: [monitor.observe(batch, RECEIVED) for batch in batches]))
        if against_river:
            theirs.append(_cpu_seconds(lambda: _river_alone(batches)))
    row = {
        "Method": f"`{method}`",
        "Sensors": str(sensors),
        "Readings a second": f"{round(count / min(ours), -2):,.0f}",
        "State": f"{len(monitor.dump()) / 1000:,.0f} kB",
        "Dump and load": duration(_cpu_seconds(lambda: Monitor.load(monitor.dump()))),
    }
    if against_river:
        row["River alone"] = f"{round(count / min(theirs), -2):,.0f} ({min(theirs) / min(ours):.2f}×)"
    return row


def _river_alone(batches: list[pl.DataFrame]) -> list[tuple[float, bool, bool]]:
    """River's usual parts for a score, a quantile mark, drift, precision and timeliness."""
    models = defaultdict(
        lambda: (anomaly.QuantileFilter(anomaly.GaussianScorer(), q=0.999), drift.PageHinkley(), stats.Var(ddof=0))
    )
    timeliness = defaultdict(lambda: stats.EWMean(0.1))
    annotations = []
    for batch in batches:
        for moment, sensor, *values in batch.iter_rows():
            timeliness[sensor].update(max(0, 1 - (RECEIVED - moment).total_seconds() / 3600))
            highest, outlier, drifted = 0.0, False, False
            for name, value in zip(COLUMNS, values, strict=True):
                scorer, detector, variance = models[sensor, name]
                score = scorer.score_one(None, value)
                highest, outlier = max(highest, score), scorer.classify(score) or outlier
                scorer.learn_one(None, value)
                detector.update(value)
                drifted = drifted or detector.drift_detected
                variance.update(value)
            annotations.append((highest, outlier, drifted))
    return annotations


def _readings(count: int, sensors: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    minutes, sensor = np.divmod(np.arange(count), sensors)
    cycle = 3 * np.sin(2 * np.pi * minutes / 1440)
    return pl.DataFrame(
        {
            "time": pl.Series(minutes * 60_000_000).cast(pl.Datetime("us", "UTC")),
            "sensor": sensor.astype(str),
            **{name: cycle + random.normal(size=count) for name in COLUMNS},
        }
    )


def _cpu_seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started
