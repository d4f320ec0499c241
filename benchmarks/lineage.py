"""1,000 generated tables in families, with strangers of the same schema, uploaded to a running service."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, duration
from tests.support.families import population
from tests.support.samples import csv
from tests.support.service import Service, wait_for

# Runs inside the service's home, for the two things that its API does not tell.
_UNFINISHED = "print(Job.objects.filter(state__in=['queued', 'running']).count())"
_LOOK_UP = """
import time
from fairline.catalogue.parts import open_table
from fairline.versioning.lineage.sketch import sketch
from fairline.worker.lineage import candidates_for
asked = [sketch(open_table(stored).loaded())[1] for stored in StoredTable.objects.all()[:50]]
started = time.perf_counter()
opened = [len(candidates_for(tokens, VersionFile.objects.all())) for tokens in asked]
print((time.perf_counter() - started) / 50, max(opened))
"""


def run() -> Iterator[Row]:
    tables = list(population(1000))
    with TemporaryDirectory() as folder, Service(folder) as service:
        for start, end in ((0, 100), (100, 1000)):
            for name, frame, _ in tables[start:end]:
                service.upload(service.create(name), csv(frame))
            wait_for(lambda: service.run("manage", "shell", "-v0", "-c", _UNFINISHED) == "0", 1200, pause=3)
            yield _row(service, tables[:end])


def _row(service: Service, tables: list[tuple]) -> Row:
    right, linked = [], []
    for name, _, parent in tables:
        links = service.api.get(f"/api/v1/datasets/{name}/links/").json()["results"]
        found = [link["parent"] for link in links if link["dataset"] == name]
        right += [found[:1] == [parent]] if parent else []
        linked += [] if parent else [bool(found)]
    seconds, opened = service.run("manage", "shell", "-v0", "-c", _LOOK_UP).split()
    return {
        "Tables": f"{len(tables):,}",
        "True parent first": f"{sum(right)} of {len(right)}",
        "Strangers linked or suggested": f"{sum(linked)} of {len(linked)}",
        "Look-up": duration(float(seconds)),
        "Tables opened, at most": opened,
    }
