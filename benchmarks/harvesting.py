"""Feeds and SPARQL over HTTP, with 10,000 generated datasets. rdflib runs the same queries in memory, on the dump."""

import os
import re
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from pyoxigraph import RdfFormat, parse, serialize
from rdflib import Graph

from benchmarks.catalogue import web_worker
from benchmarks.harness import Row, duration, race, typical_seconds
from benchmarks.population import populated, release
from fairline.provenance.sparql.examples import EXAMPLES
from tests.support.service import Service, wait_for

_DATASETS = int(os.environ.get("FAIRLINE_BENCHMARK_DATASETS", "10000"))
_LIMIT_SECONDS = 20
_PATIENCE_SECONDS = 60
_ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a dcat:version ?b . ?c dcat:version ?d . ?e dcat:version ?f }"
_NEXT = re.compile(rb'hydra(?::|/core#)next\b.*?(http://[^">]+)')
_RENDER_ALL = """
from fairline.catalogue.models import Rendering
from fairline.provenance.renderings import render_missing
stored = -1
while stored < (stored := Rendering.objects.count()):
    render_missing()
"""


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        service = populated(Path(folder), _DATASETS, plots=False)
        service.environment |= {"FAIRLINE_BASE_URL": service.url, "FAIRLINE_SPARQL_SECONDS": str(_LIMIT_SECONDS)}
        with web_worker(service) as client:
            listed = client.get("/api/v1/datasets/").json()["count"]
            seconds = typical_seconds(lambda: client.get("/catalog.ttl").raise_for_status(), 5)
        yield _row("Turtle feed, nothing stored", _rate(min(100, listed), seconds))
        seconds = typical_seconds(lambda: service.run("manage", "shell", "-c", _RENDER_ALL), 1)
        yield _row("Storing every rendering", _rate(listed, seconds))
        with service:
            seconds = typical_seconds(lambda: wait_for(lambda: _ask(service, "ASK {}").is_success, 900), 1)
            yield _row("Loading the SPARQL index", duration(seconds))
            for suffix in ("ttl", "jsonld", "rdf"):
                seconds = typical_seconds(partial(_harvest, service, f"/catalog.{suffix}"))
                yield _row(f"Every page of /catalog.{suffix}", _rate(listed, seconds))
            dump = Path(folder) / "dump.nq"
            yield _row("The dump", _rate(listed, typical_seconds(partial(_download, service, dump), 1)))
            yield from _queries(service, dump)
            yield from _freshness(service)
            yield from _runaway(service)


def _row(what: str, ours: str, theirs: str = "") -> Row:
    return {"What": what, "Fairline": ours, "rdflib": theirs}


def _rate(datasets: int, seconds: float) -> str:
    return f"{datasets / seconds:,.0f} datasets/s"


def _ask(service: Service, query: str) -> httpx.Response:
    return service.anonymous.post("/sparql", data={"query": query})


def _harvest(service: Service, address: str) -> None:
    while found := _NEXT.search(service.anonymous.get(address).raise_for_status().content[:10_000]):
        address = found[1].decode()


def _download(service: Service, path: Path) -> None:
    with service.anonymous.stream("GET", "/catalog.nq") as response, path.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())


def _queries(service: Service, dump: Path) -> Iterator[Row]:
    """rdflib gets only the properties that the queries name, as loading the rest would take it many minutes."""
    # No generated dataset was made by an operation, so that example would find nothing.
    examples = {label: query for name, (label, _, query) in EXAMPLES.items() if name != "steps"}
    names = service.anonymous.get("/vocabulary?format=jsonld").json()["@context"]
    used = {names[prefix] + name for prefix, name in re.findall(r"(\w+):(\w+)", " ".join(examples.values()))}
    ours = {query: typical_seconds(partial(_ask, service, query), 5) for query in examples.values()}
    needed = (quad.triple for quad in parse(path=dump) if quad.predicate.value in used)
    graph = Graph().parse(data=serialize(needed, format=RdfFormat.N_TRIPLES), format="nt")
    for label, query in examples.items():
        rows = len(service.select(query))
        theirs = _rdflib_seconds(graph, query, names, rows)
        outcome = race(ours[query], theirs) if theirs else f"stopped after {_PATIENCE_SECONDS} s"
        yield _row(f"Query “{label}”, {rows:,} rows", duration(ours[query]), outcome)
    yield _row("Triples", f"{int(service.select('SELECT (COUNT(*) AS ?n) { ?s ?p ?o }')[0]['n']):,}", f"{len(graph):,}")


def _rdflib_seconds(graph: Graph, query: str, names: dict[str, str], rows: int) -> float | None:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_PATIENCE_SECONDS)
    try:
        started = time.perf_counter()
        assert len(graph.query(query, initNs=names)) == rows
        return time.perf_counter() - started
    except TimeoutError:
        return None
    finally:
        signal.alarm(0)


def _freshness(service: Service) -> Iterator[Row]:
    slug = service.create("Fresh")
    query = f"ASK {{ <{service.url}/datasets/{slug}> dcat:hasCurrentVersion [] }}"

    def next_answer(expected: bool) -> str:
        started = time.perf_counter()
        assert _ask(service, query).json()["boolean"] == expected
        return duration(time.perf_counter() - started)

    release(service, slug, b"a,b\n1,2\n3,4\n")
    yield _row("The next answer, which shows a release", next_answer(True))
    withdrawal = f"/api/v1/datasets/{slug}/versions/1.0.0/withdrawal/"
    service.api.post(withdrawal, json={"reason": "Wrong."}).raise_for_status()
    yield _row("The next answer, which shows a withdrawal", next_answer(False))


def _runaway(service: Service) -> Iterator[Row]:
    with ThreadPoolExecutor() as pool:
        runaway = pool.submit(_ask, service, _ENDLESS)
        time.sleep(1)
        seconds = typical_seconds(lambda: _ask(service, "ASK { ?s ?p ?o }").raise_for_status(), 9)
        assert not runaway.done()
    assert "time limit" in runaway.result().text
    yield _row(f"A runaway query, limited to {_LIMIT_SECONDS} s", duration(runaway.result().elapsed.total_seconds()))
    yield _row("A small query meanwhile", duration(seconds))
