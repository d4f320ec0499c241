"""The client against a local server: whole commands with their start-up, and `load` against pandas on the file."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import fairline
from benchmarks.harness import FAIRLINE, Row, duration, race, run_command, typical_seconds
from benchmarks.population import wait_until_idle
from benchmarks.tables import large, saved, write_csv
from tests.support.service import Service


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, Service(folder) as service:
        os.environ["FAIRLINE_TOKEN"] = service.token
        service.upload(service.create("Warm-up"), b"a,b\n1,2\n")
        for rows in (1_000, 1_000_000):
            yield _measure(service, rows, Path(folder, str(rows)))


def _measure(service: Service, rows: int, out: Path) -> Row:
    path = saved(f"no-prose-{rows}.csv", lambda path: write_csv(large(rows).drop("label", "remark"), path))
    url = f"{service.url}/datasets/{service.create('Benchmark')}"
    pushed = run_command([*FAIRLINE, "push", url, path])
    wait_until_idle(service)
    pulled = run_command([*FAIRLINE, "pull", url, "-o", out])
    download = f"{url.replace('/datasets/', '/api/v1/datasets/')}/versions/1.0.0/files/{path.name}"
    loaded = typical_seconds(lambda: fairline.load(url), 7)
    return {
        "Rows": f"{rows:,}",
        "`push`, until released": duration(pushed.seconds),
        "`pull`": duration(pulled.seconds),
        "`log`": duration(run_command([*FAIRLINE, "log", url]).seconds),
        "`load`": duration(loaded),
        "`pandas.read_csv`": race(loaded, typical_seconds(lambda: pd.read_csv(download), 7)),
    }
