"""From the first byte of a second version's upload to `ready`, against only profiling the same file."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import FG_DATA_PROFILING, Row, duration, race
from benchmarks.population import wait_until_idle
from benchmarks.tables import large_csv, revised_csv
from tests.support.service import Service


def run() -> Iterator[Row]:
    for rows, repeats in ((10_000, 5), (1_000_000, 3)):
        first, second = large_csv(rows), revised_csv(rows)
        with TemporaryDirectory() as folder, Service(folder) as service:
            ours = median(_second_version(service, first, second) for _ in range(repeats))
        theirs = FG_DATA_PROFILING.seconds(second, repeats=3 if rows < 100_000 else 1)
        yield {"Rows": f"{rows:,}", "Fairline": duration(ours), "fg-data-profiling, minimal": race(ours, theirs)}


def _second_version(service: Service, first: Path, second: Path) -> float:
    slug = service.create("Benchmark")
    _upload(service, slug, first, "1.0.0")
    return _upload(service, slug, second, "1.1.0")


def _upload(service: Service, slug: str, path: Path, expected: str) -> float:
    started = time.perf_counter()
    with path.open("rb") as file:
        upload = service.upload(slug, file)
    seconds = time.perf_counter() - started
    if expected == "1.0.0" and upload["state"] == "held":  # the model takes some of the made-up words for names
        service.api.post(upload["url"] + "release/", json={"reason": "Generated text."}).raise_for_status()
        upload = service.outcome(upload["url"])
    assert upload["version"] == expected, upload
    wait_until_idle(service)  # the jobs that follow a release must not run into the next measurement
    return seconds
