"""50 readers, each asking again as soon as it is answered, during uploads; and a queue with one worker or two."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks.harness import Row, duration
from benchmarks.population import populated, wait_for_none, wait_until_idle
from tests.support.samples import csv, readings
from tests.support.service import Service

_READERS, _SECONDS, _DATASETS, _QUEUED = 50, 30, 1000, 40
_OPEN_UPLOADS = "SELECT 1 FROM catalogue_upload WHERE state = 'processing'"


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, populated(Path(folder), _DATASETS, plots=False) as service:
        yield from _reading(service)
    alone, together = _typical_queue_seconds(1), _typical_queue_seconds(2)
    yield {"What": f"{_QUEUED} small uploads, one worker", "Result": duration(alone)}
    yield {"What": "The same, two workers", "Result": f"{duration(together)} ({alone / together:.2f}×)"}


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


def _queue_seconds(service: Service) -> float:
    """The workers are paused while the queue fills, so that they do not share the cores with the sender."""
    everyone = psutil.Process(service.process.pid).children(recursive=True)
    workers = [one for one in everyone if "celery" in " ".join(one.cmdline())]
    wait_until_idle(service)
    for worker in workers:
        worker.suspend()
    urls = [service.send(service.create("Queued"), _table(number)) for number in range(_QUEUED)]
    started = time.perf_counter()
    for worker in workers:
        worker.resume()
    wait_for_none(service, _OPEN_UPLOADS)
    seconds = time.perf_counter() - started
    assert all(service.outcome(url)["state"] == "ready" for url in urls)
    return seconds


def _typical_queue_seconds(workers: int) -> float:
    with TemporaryDirectory() as folder, Service(folder, "--workers", str(workers)) as service:
        service.upload(service.create("Warm-up"), _table(0))
        return median([_queue_seconds(service) for _ in range(4)][1:])
