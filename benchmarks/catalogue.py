"""Median times over HTTP, from one web worker with 10,000 datasets."""

import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.harness import Row, duration
from benchmarks.population import MEMBER, SUBJECTS, populated, release
from benchmarks.tables import large_csv
from tests.support.service import Service

_DATASETS, _ROWS, _REQUESTS, _WARM_UP = 10_000, 1_000_000, 60, 8
_API = "/api/v1/datasets/"


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from measure(prepared(Path(folder)))


def prepared(folder: Path) -> Service:
    with populated(folder, _DATASETS) as service, large_csv(_ROWS).open("rb") as file:
        release(service, service.create("Large"), file)
    return service


def measure(service: Service) -> Iterator[Row]:
    tokens = {"A member's token": service.run("token", MEMBER), "An administrator's": service.run("token", "admin")}
    callers = {"Anonymous": {}} | {name: {"Authorization": f"Bearer {token}"} for name, token in tokens.items()}
    with web_worker(service) as client:
        for name, paths in _requests(client).items():
            yield {"Request": name} | {who: duration(_median(client, paths, sent)) for who, sent in callers.items()}


@contextmanager
def web_worker(service: Service) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as web:
        # Gunicorn sets this too, but only after the client below has connected.
        web.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", "gunicorn", "django.core.wsgi:get_wsgi_application()", "--workers", "1"]
        command += ["--config", "python:fairline.cli.gunicorn", "--bind", f"fd://{web.fileno()}"]
        environment = service.environment | {"DJANGO_SETTINGS_MODULE": "fairline.settings"}
        address = f"http://127.0.0.1:{web.getsockname()[1]}"
        with subprocess.Popen(command, env=environment, pass_fds=[web.fileno()]) as process:
            try:
                with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                process.terminate()


def _requests(client: httpx.Client) -> dict[str, list[str]]:
    """Each dataset and each page of rows is asked for once by each caller."""
    rng, count = random.Random(0), _REQUESTS + _WARM_UP
    listed = client.get(_API, params={"sort": "created", "page_size": 500}).raise_for_status().json()["results"]
    slugs = rng.sample([one["slug"] for one in listed if one["visibility"] == "public"], count)
    searches = [
        f"?q={rng.choice(list(SUBJECTS))}&until={2030 + i}" + "&license=CC-BY-4.0" * (i % 2) for i in range(count)
    ]
    rows = f"{_API}large/versions/latest/files/data.csv/rows/?limit=50&offset="
    return {
        "A dataset by API": [f"{_API}{slug}/" for slug in slugs],
        "Its page": [f"/datasets/{slug}" for slug in slugs],
        "A search with facets by API, 50 results": [f"{_API}{search}&from=1900" for search in searches],
        "A search with facets as a page, 20 results": [f"/{search}" for search in searches],
        "The home page, with facets over everything": ["/"] * count,
        "50 rows from the middle of the large table": [f"{rows}{_ROWS // 2 + 997 * i}" for i in range(count)],
    }


def _median(client: httpx.Client, paths: list[str], headers: dict[str, str]) -> float:
    def timed(path: str) -> float:
        started = time.perf_counter()
        client.get(path, headers=headers).raise_for_status()
        return time.perf_counter() - started

    return median([timed(path) for path in paths][_WARM_UP:])
