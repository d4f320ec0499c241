"""Harvesting 10,000 generated records from loopback into SQLite, while someone else keeps creating datasets."""

import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, duration
from tests.support.feeds import Portal
from tests.support.servers import scripted_server
from tests.support.service import Service

_RECORDS, _PAGE_SIZE = 10_000, 100
_KINDS = {"ttl": "DCAT, Turtle", "data.json": "data.json", "ckan": "CKAN"}


def run() -> Iterator[Row]:
    for kind, name in _KINDS.items():
        with (
            TemporaryDirectory() as folder,
            Service(folder, FAIRLINE_ALLOWED_NETWORKS="127.0.0.1") as service,
            scripted_server(Portal(kind, _RECORDS, _PAGE_SIZE)) as server,
        ):
            yield {"Source": name} | _measure(service, server.url)


def _measure(service: Service, url: str) -> Row:
    service.create("Warming up")
    added = service.api.post("/api/v1/organisations/admin/harvests/", json={"url": url}).raise_for_status()
    first, wait = _watch(service, added.json()["last_run"]["url"], "created")
    second, _ = _watch(service, service.api.post(added.headers["Location"] + "runs/").json()["url"], "unchanged")
    return {"First run": duration(first), "Second run": duration(second), "Slowest other write": duration(wait)}


def _watch(service: Service, address: str, outcome: str) -> tuple[float, float]:
    started, waits = time.perf_counter(), [0.0]
    while (report := service.api.get(address).json())["state"] in ("queued", "running"):
        asked = time.perf_counter()
        service.create("Meanwhile")
        waits.append(time.perf_counter() - asked)
        time.sleep(0.2)
    assert report[outcome] == _RECORDS, report
    return time.perf_counter() - started, max(waits)
