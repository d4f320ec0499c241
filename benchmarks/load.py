"""50 readers, each asking again as soon as it is answered, during uploads."""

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

_READERS, _SECONDS, _DATASETS = 50, 30, 1000


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, populated(Path(folder), _DATASETS, plots=False) as service:
        yield from _reading(service)


def _reading(service: Service) -> Iterator[Row]:
    listed = service.anonymous.get("/api/v1/datasets/?page_size=200").json()["results"]
    slugs = [one["slug"] for one in listed if one["visibility"] == "public" and one["latest"]]
    end, released = time.monotonic() + _SECONDS, 0
    with ThreadPoolExecutor(_READERS) as pool:
        readers = pool.map(partial(_read_until, end, service.url, slugs), range(_READERS))
        while time.monotonic() < end:
            released += service.upload(service.create("Meanwhile"), csv(readings(500 + released)))["state"] == "ready"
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
