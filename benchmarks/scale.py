"""Median times over HTTP with 100,000 datasets, against those with 10,000."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.catalogue import web_worker
from benchmarks.harness import Row, duration
from benchmarks.population import MEMBER, SUBJECTS, populated
from tests.support.service import Service

SIZES = (10_000, 100_000)
_REQUESTS, _WARM_UP = 40, 5
_API = "/api/v1/datasets/"
_RENDER_FIRST_PAGES = "from fairline.provenance.renderings import render_missing; render_missing()"
_BUILD_INDEX = """
import psutil, time
from fairline.catalogue.search.index import current_snapshot
before, started = psutil.Process().memory_info().rss, time.perf_counter()
current_snapshot()
print(time.perf_counter() - started, psutil.Process().memory_info().rss - before)
"""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        yield from measure(
            [populated(Path(f), size, plots=False) for f, size in zip((small, large), SIZES, strict=True)]
        )


def measure(services: list[Service]) -> Iterator[Row]:
    for service in services:
        service.run("manage", "shell", "-c", _RENDER_FIRST_PAGES)
    members = [{"Authorization": f"Bearer {service.run('token', MEMBER)}"} for service in services]
    with ExitStack() as stack:
        clients = [stack.enter_context(web_worker(service)) for service in services]
        asked = list(map(_requests, clients))
        for name in asked[0]:
            paths = [requests[name] for requests in asked]
            anonymous, member = (_compared(clients, paths, headers) for headers in ([{}, {}], members))
            yield {"Request": name, "Anonymous": anonymous, "A member": member}
    yield {"Request": "Building the search index", "Anonymous": " and ".join(map(_index_cost, services))}


def _index_cost(service: Service) -> str:
    seconds, size = map(float, service.run("manage", "shell", "-c", _BUILD_INDEX).split()[-2:])
    return f"{duration(seconds)}, {size / 1e6:.0f} MB"


def _requests(client: httpx.Client) -> dict[str, list[str]]:
    """No two searches are the same, so that none finds its facets already counted."""
    rng, numbers = random.Random(0), range(_REQUESTS + _WARM_UP)
    listed = client.get(_API, params={"sort": "title", "page_size": 500}).raise_for_status().json()["results"]
    slugs = rng.sample([one["slug"] for one in listed if one["visibility"] == "public"], len(numbers))
    searches = [f"?q={rng.choice(list(SUBJECTS))}&until={2030 + number}" for number in numbers]
    return {
        "The home page": ["/" for _ in numbers],
        "A dataset's page": [f"/datasets/{slug}" for slug in slugs],
        "A dataset by API": [f"{_API}{slug}/" for slug in slugs],
        "An organisation's page": ["/organisations/zurich-institute-0" for _ in numbers],
        "A search with facets, as a page": [f"/{search}" for search in searches],
        "A search with facets, by API": [f"{_API}{search}&from=1900" for search in searches],
        "A page of the DCAT feed": [f"/catalog.ttl?after={9 * number}" for number in numbers],
        "The DCAT feed's latest changes": ["/catalog.ttl?modified_since=2100-01-01" for _ in numbers],
        "A page of the changes feed": ["/api/v1/changes/" for _ in numbers],
        "A page of OAI-PMH records": ["/oai?verb=ListRecords&metadataPrefix=oai_dc" for _ in numbers],
        "A page of the CKAN API": [f"/api/3/action/package_search?start={200 * number}" for number in numbers],
    }


def _compared(clients: list[httpx.Client], paths: list[list[str]], headers: list[dict[str, str]]) -> str:
    """The two sizes take turns, so that a change in the machine's speed strikes both."""
    turns = [list(map(_seconds, clients, pair, headers)) for pair in zip(*paths, strict=True)]
    small, large = map(median, zip(*turns[_WARM_UP:], strict=True))
    return f"{duration(small)}, {duration(large)} ({large / small:.1f}×)"


def _seconds(client: httpx.Client, path: str, headers: dict[str, str]) -> float:
    started = time.perf_counter()
    client.get(path, headers=headers).raise_for_status()
    return time.perf_counter() - started
