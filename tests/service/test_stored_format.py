"""Home folders that releases have made, opened by the commands as an administrator would run them."""

import gzip
import json
import os
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from fairline.catalogue.upkeep.formats import FORMAT
from tests.support.production import own_places
from tests.support.service import COMMAND

HOMES = Path(__file__).parent / "homes"
USE = """
import json
from django.test import Client
from fairline.catalogue.models import Stream, Upload, User, Webhook
from fairline.catalogue.sealing import unseal
from fairline.catalogue.services.datasets import create_dataset
from fairline.catalogue.streams.parts import read_parts
from fairline.exchange.deliveries import SECRET

client, owner, stream = Client(HTTP_HOST="localhost"), User.objects.get(), Stream.objects.get()
client.force_login(owner)
print(json.dumps({
    "versions": [one["number"] for one in client.get("/api/v1/datasets/readings/versions/").json()["results"]],
    "lines": client.get("/api/v1/datasets/readings/versions/1.0.0/files/data.csv").getvalue().count(b"\\n"),
    "held": client.get(Upload.objects.get(state="held").get_absolute_url()).status_code,
    "readings": read_parts(stream, stream.parts.all()).height,
    "secret": unseal(Webhook.objects.get().sealed_secret, SECRET)[:6],
    "next": create_dataset(owner, title="Next").pk,
}))
"""
USED = {"versions": ["1.0.1", "1.0.0"], "lines": 61, "held": 200, "readings": 60, "secret": "whsec_", "next": 4}


def unpacked(number, folder):
    with tarfile.open(HOMES / f"format-{number}.tar.xz") as archive:
        archive.extractall(folder / "home")
    return {"FAIRLINE_HOME": str(folder / "home")}


def run(variables, *arguments, status=0):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("FAIRLINE_", "DJANGO_"))}
    done = subprocess.run([*COMMAND, *arguments], env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr * bool(status)


def use(variables):
    return json.loads(run(variables, "manage", "shell", "-v", "0", "-c", USE))


def rows_in(backup):
    with gzip.open(next(backup.glob("snapshot-*/database.jsonl.gz"))) as lines:
        return list(map(json.loads, lines))


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_home_opens_and_moves_whole_to_another_installation(number, tmp_path):
    old, new = unpacked(number, tmp_path), own_places() | {"FAIRLINE_HOME": str(tmp_path / "new")}
    if "FAIRLINE_SECRET_KEY" in new:
        new["FAIRLINE_SECRET_KEY"] = (tmp_path / "home/secret-key").read_text()
    run(old, "backup", tmp_path / "before")  # it exits with 1 unless every file matches its checksum
    run(new, "restore", tmp_path / "before")
    run(new, "backup", tmp_path / "after")
    assert rows_in(tmp_path / "after") == rows_in(tmp_path / "before")
    assert use(new) == USED


def test_damage_gives_status_1_and_a_newer_format_is_refused(tmp_path):
    home = unpacked(FORMAT, tmp_path)
    next(tmp_path.glob("home/files/*/files/*")).unlink()
    report = json.loads(run(home, "verify", "--json", status=1))
    assert [(one["what"], one["problem"]) for one in report["damage"]] == [("file", "missing")]
    with closing(sqlite3.connect(tmp_path / "home/catalogue.sqlite3")) as database, database:
        database.execute("UPDATE catalogue_installation SET format = format + 1")
    assert f"has stored format {FORMAT + 1}" in run(home, "verify", status=2)
