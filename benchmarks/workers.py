"""A queue of small uploads, worked off by one worker and by two."""

import time
from collections.abc import Iterator
from statistics import median

import psutil

from benchmarks.harness import Row, duration
from benchmarks.places import EMBEDDED, SERVERS, started_places
from benchmarks.population import wait_for_none, wait_until_idle
from tests.support.samples import csv, readings
from tests.support.service import Service

_QUEUED, _ROUNDS = 40, 7


def run() -> Iterator[Row]:
    with started_places() as places:
        for set_up in (EMBEDDED, SERVERS):
            with places.new(set_up, workers=1) as one, places.new(set_up, workers=2) as two:
                yield {"Set-up": set_up} | _side_by_side(one, two)


def _side_by_side(one: Service, two: Service) -> Row:
    """They take turns, as the machine's speed drifts. The first round only warms them up."""
    rounds = [(_queue_seconds(one), _queue_seconds(two)) for _ in range(1 + _ROUNDS)][1:]
    alone, together = map(median, zip(*rounds, strict=True))
    factors = [first / second for first, second in rounds]
    return {
        "One worker": duration(alone),
        "Two workers": f"{duration(together)} ({alone / together:.2f}×)",
        "Single rounds": f"{min(factors):.2f}× to {max(factors):.2f}×",
    }


def _queue_seconds(service: Service) -> float:
    """The workers are paused while the queue fills, so that they do not share the cores with the sender."""
    everyone = psutil.Process(service.process.pid).children(recursive=True)
    workers = [one for one in everyone if "celery" in " ".join(one.cmdline())]
    for worker in workers:
        worker.suspend()
    urls = [service.send(service.create("Queued"), csv(readings(500 + number))) for number in range(_QUEUED)]
    started = time.perf_counter()
    for worker in workers:
        worker.resume()
    wait_for_none(service, "SELECT 1 FROM catalogue_upload WHERE state = 'processing'")
    seconds = time.perf_counter() - started
    assert all(service.outcome(url)["state"] == "ready" for url in urls)
    wait_until_idle(service)
    return seconds
