"""A catalogue of any size: a few real uploads, whose rows are then copied under varied descriptions.

The copies share the originals' Parquet parts. They have no uploads, fingerprints or files to download.
"""

import json
import random
import sqlite3
import sys
from collections import defaultdict
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psycopg

from benchmarks.harness import FOLDER
from tests.support.service import Service, wait_for

SUBJECTS = {
    "air quality": "ENVI", "river levels": "ENVI", "rainfall": "ENVI", "soil moisture": "AGRI", "crop yields": "AGRI",
    "electricity demand": "ENER", "solar output": "ENER", "traffic counts": "TRAN", "bus delays": "TRAN",
    "hospital beds": "HEAL", "school places": "EDUC", "house prices": "ECON", "public spending": "GOVE",
}  # fmt: skip
_PLACES = [
    "Zürich", "Málaga", "Kraków", "Tromsø", "Leeds", "Porto", "Ghent", "Lyon", "Graz", "Turku", "Cork",
    "Brno", "Split", "Malmö", "Bari", "Tartu",
]  # fmt: skip
_KINDS = ["measurements", "survey", "forecasts", "register", "statistics", "observations", "estimates"]
_SYLLABLES = [start + end for start in "bdfgklmnprstv" for end in ("a", "en", "il", "or", "u")]
_RARE_WORDS = [first + second for first in _SYLLABLES for second in _SYLLABLES]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_RARE_WORDS) + 1)))
_COLUMNS = [
    "temperature", "humidity", "pressure", "flow", "load", "speed", "price", "count", "depth", "output",
    "share", "level",
]  # fmt: skip
_DATASETS_AT_ONCE = 2000
_KEYS_FOR_EACH = 100  # a copied row's key is its original's, plus this many for each dataset before it

MEMBER = "member"
_Rows = dict[str, list[dict[str, Any]]]


def populated(folder: Path, count: int, *, plots: bool = True) -> Service:
    """A stopped service with `count` datasets. MEMBER is an editor in three of its organisations.

    The profiles' time plots are most of the database, which with them takes 150 kB for each dataset.
    """
    with Service(folder, FAIRLINE_NAME_MODEL="none") as service:
        for versions in (1, 2, 3):
            slug, table = service.create(f"Original {versions}"), _table(versions)
            for number in range(versions):
                release(service, slug, table.head(400 + 50 * number).write_csv().encode())
    copier = Service(folder, command=[sys.executable, "-m", __spec__.name], PYTHONPATH=str(FOLDER.parent))
    copier.run(str(count), *["--plots"] * plots)
    return service


def release(service: Service, slug: str, content: Any, seconds: int = 120) -> dict[str, Any]:
    upload = service.outcome(service.send(slug, content), seconds)
    if upload["state"] == "held":
        service.api.post(upload["url"] + "release/", json={"reason": "Generated text."}).raise_for_status()
        upload = service.outcome(upload["url"], seconds)
    assert upload["state"] == "ready", upload
    return upload


def wait_for_none(service: Service, query: str) -> None:
    """Asking the web process this often would take a share of the cores."""
    url = service.environment.get("FAIRLINE_DATABASE_URL")
    opened = psycopg.connect(url, autocommit=True) if url else sqlite3.connect(service.home / "catalogue.sqlite3")
    with closing(opened) as database:
        wait_for(lambda: not database.execute(query).fetchall(), 900)


def wait_until_idle(service: Service) -> None:
    # SQLite's clock drops the fraction of the second.
    now = "now()" if "FAIRLINE_DATABASE_URL" in service.environment else "datetime('now', '1 second')"
    wait_for_none(service, f"SELECT 1 FROM catalogue_job WHERE state IN ('queued', 'running') AND not_before < {now}")


def _table(seed: int) -> pl.DataFrame:
    """With 6, 9 or 12 columns."""
    rng, names = np.random.default_rng(seed), _COLUMNS[-2 - 3 * seed :]
    values = rng.normal(size=(500, 2)) @ rng.normal(size=(2, len(names))) + rng.normal(20, 0.3, (500, len(names)))
    days = pl.Series("day", [date(2020, 1, 1) + timedelta(day) for day in range(500)])
    return pl.DataFrame(values.round(2), schema=names, orient="row").insert_column(0, days)


def _description(rng: random.Random) -> dict[str, Any]:
    subject, place, kind = rng.choice(list(SUBJECTS)), rng.choice(_PLACES), rng.choice(_KINDS)
    year, words = rng.randrange(1970, 2025), rng.choices(_RARE_WORDS, cum_weights=_ZIPF, k=rng.randrange(30, 120))
    return {
        "title": f"{subject.capitalize()} {kind}, {place} {words[0].capitalize()}, {year}",
        "description": f"The **{subject}** {kind} of {place}.\n\n{' '.join(words).capitalize()}.",
        "keywords": sorted({subject, place, *words[1:4]}),
        "themes": [SUBJECTS[subject]],
        "license": rng.choice(["CC-BY-4.0", "CC-BY-4.0", "CC0-1.0", "ODbL-1.0"]),
        "creators": [{"name": f"{place} office of {subject}"}],
        "place": place,
        "starts": date(year, 1, 1),
        "ends": date(min(2025, year + rng.randrange(15)), 12, 31),
        "visibility": rng.choices(["public", "restricted", "private"], [8, 1, 1])[0],
        "lists_columns": rng.random() < 0.5,
    }


def _copy_up_to(count: int, plots: bool) -> None:
    from django.db import transaction
    from django.utils.text import slugify

    from fairline.catalogue.models import Dataset, Membership, Organisation
    from fairline.catalogue.services.accounts import add_user

    rng, originals = random.Random(0), [(one, _rows_of(one, plots)) for one in Dataset.objects.all()]
    names = [f"{_PLACES[i % len(_PLACES)]} institute {i}" for i in range(max(3, count // 100))]
    organisations = Organisation.objects.bulk_create(Organisation(slug=slugify(name), name=name) for name in names)
    member, _ = add_user(MEMBER)
    Membership.objects.bulk_create(Membership(user=member, organisation=o, role="editor") for o in organisations[:3])
    for start in range(len(originals) + 1, count + 1, _DATASETS_AT_ONCE):
        datasets, rows = [], defaultdict(list)
        for key in range(start, min(count + 1, start + _DATASETS_AT_ONCE)):
            (original, its_rows), shift = rng.choice(originals), key * _KEYS_FOR_EACH
            dataset = Dataset(pk=key, organisation=rng.choice(organisations), **_description(rng))
            dataset.slug, dataset.latest_id = f"{slugify(dataset.title)}-{key}", original.latest_id + shift
            datasets.append(dataset)
            for table, found in its_rows.items():
                rows[table] += [_moved(row, key, shift) for row in found]
        with transaction.atomic():
            Dataset.objects.bulk_create(datasets)
            _insert(rows)
            _log(datasets)


def _rows_of(dataset: Any, plots: bool) -> _Rows:
    """As the database holds them, so that no JSON is parsed and written again."""
    from django.db import connection

    from fairline.catalogue import models

    paths = {
        models.File: "dataset",
        models.Reading: "file__dataset",
        models.StoredTable: "reading__file__dataset",
        models.Version: "dataset",
        models.VersionFile: "version__dataset",
        models.Comparison: "old__dataset",
    }
    rows = {}
    with connection.cursor() as cursor:
        for model, path in paths.items():
            cursor.execute(*model.objects.filter(**{path: dataset}).query.sql_with_params())
            names = [column[0] for column in cursor.description]
            rows[model._meta.db_table] = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
    for table in () if plots else rows[models.StoredTable._meta.db_table]:
        table["profile"] = json.dumps(json.loads(table["profile"]) | {"series": []})
    return rows


def _moved(row: dict[str, Any], dataset: int, shift: int) -> dict[str, Any]:
    keys = {name: value + shift for name, value in row.items() if value and name.split("_")[-1] == "id"}
    fixed = {"dataset_id": dataset, "upload_id": None, "fingerprint": "{}"}
    return row | keys | {name: value for name, value in fixed.items() if name in row}


def _insert(rows: _Rows) -> None:
    from django.db import connection

    with connection.cursor() as cursor:
        for table, found in rows.items():
            if found:
                names, places = ", ".join(f'"{name}"' for name in found[0]), ", ".join(["%s"] * len(found[0]))
                values = [list(row.values()) for row in found]
                cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({places})", values)


def _log(datasets: list[Any]) -> None:
    from fairline.catalogue.changelog import last_number
    from fairline.catalogue.models import Change, ChangeCounter, Version

    versions = Version.objects.filter(dataset__in=datasets).order_by("pk").values_list("dataset__uuid", "number")
    entries = [(Change.Kind.CREATED, dataset.uuid, "") for dataset in datasets]
    entries += [(Change.Kind.RELEASED, uuid, number) for uuid, number in versions]
    last = last_number()
    Change.objects.bulk_create(
        Change(number=number, kind=kind, dataset=uuid, version=version)
        for number, (kind, uuid, version) in enumerate(entries, last + 1)
    )
    ChangeCounter.objects.update(last=last + len(entries))


if __name__ == "__main__":
    from fairline.cli.admin import open_catalogue

    open_catalogue()
    _copy_up_to(int(sys.argv[1]), "--plots" in sys.argv)
