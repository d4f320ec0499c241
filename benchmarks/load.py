"""50 readers, each asking again as soon as it is answered, during uploads; and a queue with one worker or two."""

import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx

from benchmarks.harness import Row, duration
from benchmarks.population import populated
from tests.support.samples import csv, readings
from tests.support.service import Service

_READERS, _SECONDS, _DATASETS, _QUEUED = 50, 30, 1000, 40


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, populated(Path(folder), _DATASETS, plots=False) as service:
        yield from _reading(service)
    alone, together = _queue_seconds(1), _queue_seconds(2)
    yield {"What": f"{_QUEUED} small uploads, one worker", "Result": duration(alone)}
    yield {"What": "The same, two workers", "Result": f"{duration(together)} ({alone / together:.2f}×)"}
    print(f"Load average over the last five minutes: {os.getloadavg()[1]:.1f}\n")


def _reading(service: Service) -> Iterator[Row]:
    listed = service.anonymous.get("/api/v1/datasets/?page_size=200").json()["results"]
    slugs = [one["slug"] for one in listed if one["visibility"] == "public" and one["latest"]]
    end, released = time.monotonic() + _SECONDS, 0
    with ThreadPoolExecutor(_READERS) as pool:
        readers = pool.map(partial(_read_until, end, service.url, slugs), range(_READERS))
        while time.monotonic() < end:
            released += service.upload(service.create("Meanwhile"), _table(released))["state"] == "ready"
        seconds, statuses = zip(*(answer for answers in readers for answer in answers), strict=True)
    yield {"What": "Answers a second", "Result": f"{len(seconds) / _SECONDS:.0f}"}
    yield {"What": "Answers that were not 200", "Result": f"{sum(one != 200 for one in statuses)} of {len(statuses):,}"}
    yield {"What": "Median", "Result": duration(median(seconds))}
    yield {"What": "99th percentile", "Result": duration(quantiles(seconds, n=100)[-1])}
    yield {"What": "Uploads released meanwhile", "Result": str(released)}


def _read_until(end: float, url: str, slugs: list[str], seed: int) -> list[tuple[float, int]]:
    rng, answers = random.Random(seed), []
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while time.monotonic() < end:
            slug = rng.choice(slugs)
            paths = [f"/datasets/{slug}", f"/api/v1/datasets/{slug}/", f"/?q={slug.partition('-')[0]}"]
            answer = client.get(rng.choice([*paths, f"/api/v1/datasets/{slug}/versions/latest/files/data.csv/rows/"]))
            answers.append((answer.elapsed.total_seconds(), answer.status_code))
    return answers


def _table(number: int) -> bytes:
    return csv(readings(500 + number))


def _queue_seconds(workers: int) -> float:
    with TemporaryDirectory() as folder, Service(folder, "--workers", str(workers)) as service:
        for url in [service.send(service.create("Warm-up"), _table(0)) for _ in range(4)]:
            service.outcome(url)
        slugs = [service.create("Queued") for _ in range(_QUEUED)]
        started = time.perf_counter()
        for url in [service.send(slug, _table(number)) for number, slug in enumerate(slugs)]:
            assert service.outcome(url)["state"] == "ready"
        return time.perf_counter() - started
