"""`push`, `pull`, `log`, `search` and `load`, against the real server."""

import hashlib
import json

import pytest

import fairline
from fairline.client import pushing
from fairline.client.server import RemoteDataset, Server
from tests.support.catalogue import DATASETS
from tests.support.samples import csv, readings

ROWS = readings(200)


@pytest.fixture
def url(service, monkeypatch, tmp_path, request):
    monkeypatch.setenv("FAIRLINE_TOKEN", service.token)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return f"{service.url}/datasets/{service.create(request.node.name.replace('_', ' '), 'private')}"


def test_files_go_up_and_come_back(url, service, command, saved, tmp_path):
    assert (
        command("push", url, saved(ROWS.head(90)), saved("Notes.", "README.md")).stdout
        == "Released as version 1.0.0.\n"
    )
    out = tmp_path / "out"
    assert command("pull", url, "-o", out).returncode == 0
    assert json.loads(command("push", url, saved(ROWS), "--json").stdout)["version"] == "1.1.0"
    assert "1 file fetched" in command("pull", url, "-o", out).stdout
    assert (out / "table.csv").read_text() == ROWS.write_csv()
    assert [line.split()[0] for line in command("log", url).stdout.splitlines()] == ["1.1.0", "1.0.0"]
    assert command("search", service.url, "come", "back").stdout.startswith(url)

    (out / "table.csv").write_text("my own work")
    refused = command("pull", url, "-o", out)
    assert (refused.returncode, "--force" in refused.stderr, (out / "table.csv").read_text()) == (
        2,
        True,
        "my own work",
    )
    assert command("push", url, saved("mail\na@example.org\n", "people.csv")).returncode == 3
    assert command("push", url, saved("", "empty.csv")).returncode == 2


def test_a_pull_resumes_and_keeps_no_wrong_bytes(url, service, command, tmp_path):
    service.upload(url.rpartition("/")[2], content := csv(ROWS))
    draft = tmp_path / f".fairline-{hashlib.sha256(content).hexdigest()}.part"
    draft.write_bytes(b"x" * 100)
    assert "checksum" in command("pull", url, "-o", tmp_path).stderr
    assert not draft.exists()
    assert not (tmp_path / "data.csv").exists()
    draft.write_bytes(content[:100])
    command("pull", url, "-o", tmp_path)
    assert (tmp_path / "data.csv").read_bytes() == content


def test_a_push_goes_on_from_where_an_earlier_one_stopped(url, saved, monkeypatch):
    monkeypatch.setattr(pushing, "PIECE", 4000)
    dataset, path, offsets = RemoteDataset(url), saved(ROWS), []

    def interrupt(offset):
        if offset:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pushing.Transfer(dataset.server, path).send(interrupt)
    (again := pushing.Transfer(dataset.server, path)).send(offsets.append)
    upload = pushing.outcome(dataset.server, pushing.submit(dataset, [again], {}))
    assert (offsets[0], upload["files"][0]["sha256"]) == (4000, hashlib.sha256(path.read_bytes()).hexdigest())


def test_a_sole_table_has_an_address_without_its_file_name(owner):
    slug = owner.create("Exports", "private")
    address = f"{DATASETS}{slug}/versions/latest/table/"
    owner.upload(slug, b"Notes.", "README.md")
    assert owner.api.get(address).status_code == 404
    owner.upload(slug, b"day;level\n13.03.2024;1,20\n", "march.csv")
    assert owner.api.get(address).getvalue() == b"day,level\n2024-03-13,1.2\n"
    assert owner.api.get(f"{DATASETS}{slug}/downloads/").json()["total"] == 1
    owner.upload(slug, b"gauge,height\nweir,4\n", "gauges.csv", confirm="true")
    assert owner.api.get(address).status_code == 409


def test_load_takes_one_request_for_a_sole_table(url, service, monkeypatch):
    service.upload(url.rpartition("/")[2], csv(ROWS))
    asked, send = [], Server.send
    monkeypatch.setattr(Server, "send", lambda *given, **more: asked.append(given) or send(*given, **more))
    assert (fairline.load(f"{url}/versions/latest").write_csv(), len(asked)) == (ROWS.write_csv(), 1)
    with pytest.raises(fairline.InputError, match="no such table"):
        fairline.load(url, table="Rain")
    with pytest.raises(fairline.InputError, match="fairline pull"):
        fairline.compare(f"{url}/versions/1.0.0", url)


def test_load_gives_the_newest_compatible_version_with_its_periods_joined(url, service, monkeypatch):
    slug = url.rpartition("/")[2]
    service.upload(slug, csv(ROWS.tail(100)), "second.csv")
    service.upload(slug, b"Notes.", "README.md")
    service.upload(slug, csv(ROWS.head(100)), "first.csv")
    assert fairline.load(url).write_csv() == ROWS.write_csv()
    assert service.upload(slug, csv(ROWS.head(100).drop("sensor_1")), "first.csv")["version"] == "2.0.0"

    assert fairline.load(url, version="1.x").write_csv() == ROWS.write_csv()
    assert fairline.load(f"{url}/versions/1.0.0").height == fairline.load(url, file="first.csv").height == 100
    for arguments, message in (({}, "different columns"), ({"version": "3.x"}, "No released version")):
        with pytest.raises(fairline.InputError, match=message):
            fairline.load(url, **arguments)
    monkeypatch.setenv("FAIRLINE_URL", "https://data.example.org")  # so the token is another catalogue's
    with pytest.raises(fairline.InputError, match="no such dataset"):
        fairline.load(url)
