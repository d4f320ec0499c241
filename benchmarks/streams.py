"""A stream of ten sensors with four values each, sent as JSON Lines in batches of 1,000 readings."""

import json
import os
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
import polars as pl
import psutil

from benchmarks.harness import Row, duration, run_command
from tests.support.service import Service, wait_for

if TYPE_CHECKING:
    from fairline.catalogue.models import Dataset

_SENSORS, _READINGS, _BATCHES, _AROUND = 10, 1000, 300, 7
_MEDIA_TYPE = "application/x-ndjson"


def batch(number: int) -> bytes:
    steps = _READINGS // _SENSORS
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number * steps)
    times = [f"{start + timedelta(seconds=step):%Y-%m-%dT%H:%M:%SZ}" for step in range(steps) for _ in range(_SENSORS)]
    values = np.random.default_rng(number).normal(20, 2, (4, _READINGS)).round(2)
    columns = {"time": times, "sensor": [f"gauge-{n}" for n in range(_SENSORS)] * steps}
    return pl.DataFrame(columns | dict(zip("abcd", values, strict=True))).write_ndjson().encode()


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, Service(Path(folder)) as service:
        yield from _sending(service)
    with TemporaryDirectory() as folder:
        yield from json.loads(run_command([sys.executable, "-m", "benchmarks.streams", folder]).output)


def _sending(service: Service) -> Iterator[Row]:
    api, bodies = f"/api/v1/datasets/{service.create('Gauges')}/", list(map(batch, range(_BATCHES + 1)))

    def send(number: int) -> None:
        headers = {"Content-Type": _MEDIA_TYPE, "Idempotency-Key": str(number)}
        service.api.post(api + "readings/", content=bodies[number], headers=headers).raise_for_status()

    def wait_for_checks(batches: int) -> None:
        wait_for(
            lambda: service.api.get(api + "stream/").json()["metrics"].get("readings") == batches * _READINGS, 600, 0.2
        )

    send(0)
    wait_for_checks(1)
    started = time.perf_counter()
    for number in range(1, _BATCHES + 1):
        send(number)
    yield _rate("Accepted from one sender over HTTP, while the worker checks", started)
    wait_for_checks(_BATCHES + 1)
    yield _rate("Accepted and checked", started)


def _rate(what: str, started: float) -> Row:
    return {"Measure": what, "Result": f"{_BATCHES * _READINGS / (time.perf_counter() - started):,.0f} readings/s"}


def _cutting(home: Path) -> Iterator[Row]:
    """In this process, with jobs run on the spot. Between the two measurements, the history is copied and not cut."""
    os.environ |= {"FAIRLINE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "fairline.settings"}
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from fairline.catalogue.services.accounts import add_user
    from fairline.catalogue.services.datasets import create_dataset

    user = add_user("keeper")[0]
    dataset = create_dataset(user, title="Gauges", visibility="public", license="CC-BY-4.0")
    for number in range(10 - _AROUND // 2 - 1):
        _cut(dataset, number)
    yield _measured(dataset, 10)
    _copy_history(dataset, 1000 - _AROUND // 2 - 1)
    yield _measured(dataset, 1000)
    yield _rendering(dataset)


def _cut(dataset: "Dataset", number: int) -> tuple[float, float, float]:
    """Seconds until the version is out, processor seconds of that, and seconds with the jobs that follow it."""
    from fairline.catalogue import jobs
    from fairline.catalogue.models import User
    from fairline.catalogue.streams import append_batch, request_cut
    from fairline.worker import runner

    user = User.objects.get()
    append_batch(user, dataset.slug, batch(number), _MEDIA_TYPE)
    runner.work()
    started, processor = time.perf_counter(), time.process_time()
    upload = request_cut(user, dataset.slug)
    while upload.state == "processing" and (job := jobs.claim()):
        runner.run(job)
        upload.refresh_from_db()
    if upload.state != "ready":
        raise RuntimeError(f"The cut is {upload.state}.")
    released, processor = time.perf_counter() - started, time.process_time() - processor
    runner.work()
    return released, processor, time.perf_counter() - started


def _measured(dataset: "Dataset", middle: int) -> Row:
    before, start = _stored_bytes(), middle - _AROUND // 2 - 1
    costs = [_cut(dataset, number) for number in range(start, start + _AROUND)]
    released, processor, whole = (duration(median(seconds)) for seconds in zip(*costs, strict=True))
    kilobytes, megabytes = (_stored_bytes() - before) / _AROUND / 1e3, psutil.Process().memory_info().rss / 1e6
    times = f"{released} to release ({processor} of processor), {whole} with the jobs that follow"
    return {
        "Measure": f"Cut {middle:,}",
        "Result": f"{times}; {kilobytes:.0f} kB of files; {megabytes:.0f} MB in memory",
    }


def _rendering(dataset: "Dataset") -> Row:
    from fairline.provenance.renderings import render_missing

    started = time.perf_counter()
    render_missing(0)
    what = f"The dataset's RDF for the feed, with {dataset.versions.count():,} versions"
    return {"Measure": what, "Result": duration(time.perf_counter() - started)}


def _stored_bytes() -> int:
    from fairline.catalogue.storage import local_path

    return sum(path.stat().st_size for path in local_path("").rglob("*") if path.is_file())


def _copy_history(dataset: "Dataset", cuts: int) -> None:
    """Each copy has the rows that a cut leaves in the database, and shares the last real cut's files."""
    from django.db import transaction

    from fairline.catalogue.models import Cut, Job

    dataset.refresh_from_db()
    cut: Any = Cut.objects.latest("pk")
    upload, part, version = cut.upload, cut.parts.get(), cut.upload.version
    sent, file, comparison = upload.files.get(), version.files.get(), version.comparison
    reading, table, job = file.reading, file.reading.tables.get(), Job.objects.filter(state="done").latest("pk")
    with transaction.atomic():
        for number in range(dataset.versions.count(), cuts):
            previous = version.pk
            _copy(upload, uuid=uuid4())
            _copy(comparison, upload_id=upload.pk, old_id=previous, new=None)
            _copy(version, number=f"1.{number}.0", previous_id=previous, comparison_id=comparison.pk)
            _copy(reading)
            _copy(table, reading_id=reading.pk)
            _copy(sent, upload_id=upload.pk, reading_id=reading.pk)
            _copy(file, version_id=version.pk, reading_id=reading.pk)
            _copy(cut, upload_id=upload.pk)
            _copy(part, cut_id=cut.pk, version_id=version.pk)
            for _ in range(4):
                _copy(job)
        dataset.latest = version
        dataset.save(update_fields=["latest"])


def _copy(row: Any, **changes: object) -> None:
    row.pk, row._state.adding = None, True
    for name, value in changes.items():
        setattr(row, name, value)
    row.save()


if __name__ == "__main__":
    print(json.dumps(list(_cutting(Path(sys.argv[1])))))
