"""Backups of a running service, while a client uploads, withdraws and erases. Each is then restored and served."""

import hashlib
import json
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.harness import Row
from benchmarks.places import EMBEDDED, SERVERS, Places, started_places
from tests.support import backends
from tests.support.samples import csv, readings, with_cell
from tests.support.service import Service, wait_for

BACKUPS = {EMBEDDED: 3, SERVERS: 2}
DATASETS = 2
FATES = ("kept", "version erased", "withdrawn", "kept", "file erased")  # the uploads take them in turn
PATIENCE = 300
_TABLE = readings(30).select("time", "sensor_0", "sensor_1")


def run() -> Iterator[Row]:
    with started_places() as places, ThreadPoolExecutor(2) as pool:
        embedded, on_servers = pool.map(lambda set_up: _backed_up_in_use(set_up, places), BACKUPS)
        restores = [(embedded[-1], SERVERS)] + [(one, EMBEDDED) for one in embedded + on_servers]
        yield from pool.map(lambda pair: _restored(*pair, places), restores)


@dataclass(frozen=True)
class Sent:
    dataset: str  # its path in the API
    path: str
    sha256: str
    fate: str

    @property
    def erased(self) -> bool:
        return self.fate.endswith("erased")


class Client:
    """It sends the next upload before it waits for the last one, so a backup always finds one unfinished."""

    def __init__(self, service: Service) -> None:
        self.service, self.stopping = service, threading.Event()
        self.slugs = [service.create(f"Backups {number}") for number in range(DATASETS)]
        self.sent: list[Sent] = []
        self.held: list[Sent] = []
        self.settled: list[Sent] = []  # released, and then withdrawn or erased if that is their fate

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(self._work)
            try:
                wait_for(lambda: len(self.settled) >= len(FATES) or working.done(), PATIENCE)
                yield
            finally:
                self.stopping.set()
                working.result()

    def _work(self) -> None:
        self._send()
        while not self.stopping.is_set():
            self._send()
            self._settle(self.sent[-2])
        self._settle(self.sent[-1])

    def _send(self) -> None:
        number = len(self.sent)
        content = csv(with_cell(_TABLE, 3, "sensor_0", 1000.0 + number))
        self.sent.append(self._sent(self.slugs[number % DATASETS], content, FATES[number % len(FATES)]))

    def _sent(self, slug: str, content: bytes, fate: str) -> Sent:
        path = urlsplit(self.service.send(slug, content, confirm=True)).path
        return Sent(f"/api/v1/datasets/{slug}/", path, hashlib.sha256(content).hexdigest(), fate)

    @contextmanager
    def holding_an_upload(self) -> Iterator[None]:
        """It is held for personal data meanwhile. Afterwards it is released, and its version is erased."""
        slug = self.service.create("Held", "private")
        sent = self._sent(slug, f"id,mail\n1,{slug}@example.org\n".encode(), "version erased")
        assert self.service.outcome(sent.path, PATIENCE)["state"] == "held"
        self.held.append(sent)
        yield
        self.service.api.post(f"{sent.path}release/", json={"reason": "They agreed."}).raise_for_status()
        self._settle(sent)

    def _settle(self, sent: Sent) -> None:
        api, version = self.service.api, self.service.outcome(sent.path, PATIENCE)["version"]
        assert version, sent
        if sent.fate == "withdrawn":
            api.post(f"{sent.dataset}versions/{version}/withdrawal/", json={"reason": "Wrong."}).raise_for_status()
        elif sent.erased:
            target = {"version": version} | ({"file": "data.csv"} if sent.fate == "file erased" else {})
            api.post(f"{sent.dataset}erasures/", json=target).raise_for_status()
        self.settled.append(sent)


@dataclass
class Backup:
    name: str
    folder: Path
    source: Service
    before: list[Sent]  # acknowledged before it began
    everything: list[Sent]  # also what was sent afterwards


def _backed_up_in_use(set_up: str, places: Places) -> list[Backup]:
    """Every backup goes into one folder, so the later ones bring it up to date. A copy of each is kept."""
    service = places.new(set_up)
    backups, folder = [], service.folder / "backup"
    with service:
        client = Client(service)
        with client.at_work():
            for number in range(1, BACKUPS[set_up] + 1):
                with client.holding_an_upload():
                    before = client.sent + client.held
                    service.run("backup", str(folder))
                kept = shutil.copytree(folder, service.folder / f"backup-{number}")
                backups.append(Backup(f"{set_up}, {number}", kept, service, before, client.settled))
                service.run("verify")
        _wait_until_idle(service, client.settled)
    return backups


def _wait_until_idle(service: Service, sent: list[Sent]) -> None:
    def unfinished(address: str) -> bool:
        rows = service.api.get(address, params={"page_size": 100}).raise_for_status().json()["results"]
        assert not any(row["state"] == "failed" for row in rows), rows
        return any(row["state"] == "processing" for row in rows)

    lists = {one.dataset + what for one in sent for what in ("uploads/", "erasures/")}
    wait_for(lambda: not any(map(unfinished, lists)), PATIENCE, pause=0.3)


def _restored(backup: Backup, set_up: str, places: Places) -> Row:
    service = places.new(set_up)
    service.password, service.token = backup.source.password, backup.source.token
    service.home.mkdir()
    (service.home / "erasures.jsonl").write_bytes(_erasure_log(backup.source))
    service.run("restore", str(backup.folder))
    kept = [sent for sent in backup.before if sent.fate == "kept"]
    with service:
        _wait_until_idle(service, backup.before)
        rebuilt = {"Derived files rebuilt": _lose_and_repair(service, kept)} if set_up == SERVERS else {}
        intact = sum(_served_checksum(service, sent) == sent.sha256 for sent in kept)
    report = json.loads(service.run("verify", "--json"))
    stored = {key.rpartition("/")[2] for key in _keys(service)}
    withdrawn = {sent.sha256 for sent in backup.before if sent.fate == "withdrawn"}
    erased = {sent.sha256 for sent in backup.everything if sent.erased}
    held = erased & {path.name for path in backup.folder.rglob("*")}
    row = {
        "Backup": backup.name,
        "Restored into": set_up,
        "Downloaded intact": f"{intact} of {len(kept)}",
        "Withdrawn, still stored": f"{len(withdrawn & stored)} of {len(withdrawn)}",
        "Erased": str(len(erased)),
        "Of those, in the backup": str(len(held)),
        "Came back": str(len(erased & stored)),
        "`verify`": f"{report['checked']} files, clean",
    } | rebuilt
    assert intact == len(kept), row
    assert withdrawn <= stored, row
    assert not erased & stored, row
    return row


def _erasure_log(service: Service) -> bytes:
    if "FAIRLINE_STORAGE_URL" in service.environment:
        return b"".join(entry + b"\n" for entry in service.stored("erasures"))
    return (service.home / "erasures.jsonl").read_bytes()


def _version_of(service: Service, sent: Sent) -> str:
    return f"{sent.dataset}versions/{service.api.get(sent.path).raise_for_status().json()['version']}/"


def _served_checksum(service: Service, sent: Sent) -> str:
    download = service.api.get(f"{_version_of(service, sent)}files/data.csv", follow_redirects=True)
    return hashlib.sha256(download.raise_for_status().content).hexdigest()


def _keys(service: Service) -> list[str]:
    """Asked of the store itself."""
    if not (url := service.environment.get("FAIRLINE_STORAGE_URL")):
        return [str(path) for path in (service.home / "files").rglob("*") if path.is_file()]
    listing = backends.s3_client(service.environment).get_paginator("list_objects_v2")
    pages = listing.paginate(Bucket=backends.S3.bucket, Prefix=f"{url.rpartition('/')[2]}/")
    return [one["Key"] for page in pages for one in page.get("Contents", [])]


def _lose_and_repair(service: Service, kept: list[Sent]) -> str:
    """Every table and change index in the bucket is deleted or, one in three, overwritten."""

    def rows() -> list[bytes]:
        addresses = (f"{_version_of(service, sent)}files/data.csv/rows/" for sent in kept)
        return [service.api.get(address).raise_for_status().content for address in addresses]

    before, bucket = rows(), backends.s3_client(service.environment)
    derived = [key for key in _keys(service) if key.endswith(".parquet")]
    for number, key in enumerate(derived):
        address = {"Bucket": backends.S3.bucket, "Key": key}
        bucket.delete_object(**address) if number % 3 else bucket.put_object(**address, Body=b"Noise")
    repaired = sum(one["repaired"] for one in json.loads(service.run("verify", "--repair", "--json"))["damage"])
    assert repaired == len(derived), (repaired, derived)
    assert rows() == before
    return f"{repaired} of {len(derived)}"
