"""A dataset with 1,000 versions, and a version with 10,000 files, over HTTP. Their rows are copied from real uploads.

The copies share the originals' Parquet parts, and have no bytes to download.
"""

import sys
from collections.abc import Iterator
from copy import copy
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import FOLDER, Row, duration, typical_seconds
from benchmarks.population import release
from tests.support.samples import csv, readings, with_cell
from tests.support.service import Service

VERSIONS, FILES = 1_000, 10_000
_SLOW_SECONDS = 3  # what takes longer is timed only once
SHAPES = {"small": "2 versions of 1 file", "long": "1,000 versions", "wide": "10,000 files"}
_PAGE, _API = "/datasets/{slug}", "/api/v1/datasets/{slug}/"
ADDRESSES = {
    "Dataset page": _PAGE,
    "History page": _PAGE + "/versions",
    "Lineage page": _PAGE + "/lineage",
    "Comparison page": _PAGE + "/versions/latest/comparison",
    "Data page": _PAGE + "/versions/latest/data",
    "Uploads page": _PAGE + "/uploads",
    "An upload's page": _PAGE + "/uploads/{upload}",
    "API: the dataset": _API,
    "API: versions": _API + "versions/",
    "API: a version": _API + "versions/latest/",
    "API: one file": _API + "versions/latest/files/data.csv",
    "API: uploads": _API + "uploads/",
    "API: an upload": _API + "uploads/{upload}/",
    "Turtle": _PAGE + "?format=ttl",
    "Atom": _PAGE + "/versions.atom",
    "schema.org": _PAGE + "/schemaorg.jsonld",
    "DataCite": _PAGE + "/datacite.xml",
    "Croissant": _PAGE + "/croissant.json",
    "Data package": _PAGE + "/datapackage.json",
}


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, built(Path(folder)) as service:
        _sign_in(service)
        uploads = {slug: _newest_upload(service, slug) for slug in SHAPES}
        for what, address in ADDRESSES.items():
            paths = {title: address.format(slug=slug, upload=uploads[slug]) for slug, title in SHAPES.items()}
            yield {"What": what} | {title: _time_of(service, path) for title, path in paths.items()}
        yield {"What": "A further upload, to `ready`"} | {SHAPES[slug]: _further(service, slug) for slug in SHAPES}


def built(folder: Path) -> Service:
    with Service(folder, FAIRLINE_NAME_MODEL="none") as service:
        for slug in map(service.create, SHAPES):
            release(service, slug, _content(0))
            release(service, slug, _content(1))
    Service(folder, command=[sys.executable, "-m", __spec__.name], PYTHONPATH=str(FOLDER.parent)).run()
    return service


def _content(edit: int) -> bytes:
    table = readings()
    return csv(with_cell(table, edit, table.columns[1], table[edit + 100, 1]))


def _sign_in(service: Service) -> None:
    service.api.get("/accounts/login/")
    form = {"login": "admin", "password": service.password, "csrfmiddlewaretoken": service.api.cookies["csrftoken"]}
    assert service.api.post("/accounts/login/", data=form).is_redirect


def _newest_upload(service: Service, slug: str) -> str:
    return service.api.get(_API.format(slug=slug) + "uploads/").json()["results"][0]["url"].split("/")[-2]


def _time_of(service: Service, path: str) -> str:
    def ask() -> None:
        service.api.get(path).raise_for_status()

    first = typical_seconds(ask, 1)
    return duration(first if first > _SLOW_SECONDS else typical_seconds(ask))


def _further(service: Service, slug: str) -> str:
    edits = iter(range(2, 5))
    return duration(typical_seconds(lambda: release(service, slug, _content(next(edits)))))


def _copied(row: Any, **changes: Any) -> Any:
    made = copy(row)
    made._state.adding = True
    for name, value in ({"pk": None} | changes).items():
        setattr(made, name, value)
    return made


def _readings_like(original: Any, count: int) -> list[Any]:
    from fairline.catalogue.models import File, Marks, Reading, StoredTable

    digests = (sha256(str(number).encode()).hexdigest() for number in range(count))
    files = File.objects.bulk_create(_copied(original.file, sha256=digest) for digest in digests)
    found, table = Reading.objects.bulk_create(_copied(original, file=file) for file in files), original.tables.get()
    tables = StoredTable.objects.bulk_create((_copied(table, reading=reading) for reading in found), batch_size=200)
    marks = list(table.marks.all())
    Marks.objects.bulk_create(_copied(mark, table=table) for table in tables for mark in marks)
    return found


def lengthen(dataset: Any, count: int) -> None:
    """Each version has a file, an upload and a comparison of its own. The last keeps the real file."""
    from uuid import uuid4

    model, file = dataset.latest, dataset.latest.files.get()
    comparison, upload, sent = model.comparison, model.comparison.upload, model.comparison.upload.files.get()
    for number, reading in enumerate([*_readings_like(file.reading, count - 3), file.reading], start=2):
        version = _copied(model, number=f"1.0.{number}", previous=dataset.latest, comparison=None)
        version.save()
        (its_upload := _copied(upload, uuid=uuid4(), version=version, compared_with=dataset.latest)).save()
        version.comparison = _copied(comparison, upload=its_upload, old=dataset.latest, new=version)
        version.comparison.save()
        version.save()
        _copied(file, version=version, file=reading.file, reading=reading).save()
        _copied(sent, upload=its_upload, file=reading.file, reading=reading).save()
        dataset.latest = version
    dataset.save()


def widen(dataset: Any, count: int) -> None:
    """Both versions get the further files."""
    from fairline.catalogue.models import VersionFile

    found = _readings_like(dataset.latest.files.get().reading, count - 1)
    VersionFile.objects.bulk_create(
        VersionFile(version=version, name=f"part-{number}.csv", file=reading.file, reading=reading)
        for version in dataset.versions.all()
        for number, reading in enumerate(found)
    )


if __name__ == "__main__":
    from django.db import transaction

    from fairline.cli.admin import open_catalogue

    open_catalogue()
    from fairline.catalogue.models import Dataset
    from fairline.worker.runner import work

    work()  # the checks that follow a release, whose marks are copied too
    with transaction.atomic():
        lengthen(Dataset.objects.get(slug="long"), VERSIONS)
        widen(Dataset.objects.get(slug="wide"), FILES)
