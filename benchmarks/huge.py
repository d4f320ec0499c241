"""A 5 GB CSV and then its second version, from the first byte to `ready`, with each role's peak resident memory."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.harness import Row, duration, peak_kilobytes
from benchmarks.population import release, wait_until_idle
from benchmarks.tables import large_csv, revised_csv
from tests.support.service import Service

_ROWS = int(os.environ.get("FAIRLINE_BENCHMARK_ROWS", "25000000"))
_ROLES = {"Worker": "celery", "Web": "gunicorn"}


def run() -> Iterator[Row]:
    files = large_csv(_ROWS), revised_csv(_ROWS)
    with TemporaryDirectory() as folder:
        service = Service(folder)
        for number, path in enumerate(files):
            with service:  # started afresh, so that each upload has its own peaks
                yield _measured(service, "huge" if number else service.create("Huge"), path)


def _measured(service: Service, slug: str, path: Path) -> Row:
    started = time.perf_counter()
    with path.open("rb") as file:
        upload = release(service, slug, file, seconds=3600)
    seconds = time.perf_counter() - started
    wait_until_idle(service)  # the jobs that follow count towards the peak
    peaks = {role: f"{_peak_megabytes(service, program):,.0f} MB" for role, program in _ROLES.items()}
    return {
        "Version": upload["version"],
        "File": f"{path.stat().st_size / 1e9:.2f} GB",
        "Time": duration(seconds),
    } | peaks


def _peak_megabytes(service: Service, program: str) -> float:
    processes = psutil.Process(service.process.pid).children(recursive=True)
    return max(peak_kilobytes(one.pid) for one in processes if program in " ".join(one.cmdline())) * 1024 / 1e6
