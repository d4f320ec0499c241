"""Uploads while processes are killed at random, then with a full disk, and without the store or the database."""

import hashlib
import os
import random
import secrets
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from benchmarks.harness import FAIRLINE, Row
from tests.support import backends
from tests.support.samples import csv, readings, with_cell
from tests.support.service import Service, wait_for

CLIENTS, EACH, WORKERS, DATASETS = 8, 25, 3, 4
ROUNDS = 3  # in each, every kind of fault strikes once
SEED = int(os.environ.get("FAULTS_SEED", "0"))
PATIENCE = 900
MEDIA_TYPE = "application/problem+json"
_TABLE = readings(30).select("time", "sensor_0", "sensor_1")

Faults = dict[str, Callable[[], object]]


def run() -> Iterator[Row]:
    yield from embedded()
    yield from full_disk()
    yield from production()


def embedded() -> Iterator[Row]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        site = Site(Path(folder))
        whole = stack.enter_context(site.role("all", "--workers", str(WORKERS)))
        site.sign_in(whole)
        faults: Faults = {
            "worker": partial(site.kill_leaf, whole, "celery"),
            "all workers": partial(site.kill_master, whole, "celery"),
            "web worker": partial(site.kill_leaf, whole, "gunicorn"),
            "web server": partial(site.kill_master, whole, "gunicorn"),
            "broker": lambda: [path.unlink(missing_ok=True) for path in whole.home.glob("broker/*.msg")],
            "database": partial(site.crash, whole),  # SQLite lives in every process
        }
        yield _under_fire("Embedded", site, faults)


def production() -> Iterator[Row]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        database, broker, store = (
            stack.enter_context(start(folder)) for start in (backends.postgres, backends.redis, backends.s3)
        )
        site = Site(Path(folder), database.variables | broker.variables | store.variables)
        web = stack.enter_context(site.role("web", "--only", "web"))
        scheduler = stack.enter_context(site.role("scheduler", "--only", "scheduler"))
        hosts = [
            stack.enter_context(site.role(f"worker-{number}", "--only", "worker", "--workers", "1"))
            for number in range(WORKERS)
        ]
        site.sign_in(scheduler)
        faults: Faults = {
            "worker": lambda: site.kill_leaf(site.chance.choice(hosts), "celery"),
            "worker host": lambda: site.crash(site.chance.choice(hosts)),
            "web server": partial(site.crash, web),
            "scheduler": partial(site.crash, scheduler),
            "broker": partial(site.crash, broker),
            "database": partial(site.crash, database),
        }
        yield _under_fire("Production", site, faults)
        yield _through_outage("Production", "No store", site, _stopped(store), 503)
        yield _through_outage("Production", "No database", site, _stopped(database), 503)


def full_disk() -> Iterator[Row]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        site = Site(Path(folder))
        whole = site.role("all", "--workers", "1")
        whole.home.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", whole.home], check=False).returncode:
            yield {"Set-up": "Embedded", "Fault": "Full disk: not run, as it needs the right to mount a tmpfs"}
            return
        stack.callback(subprocess.run, ["umount", "--lazy", whole.home], check=True)
        site.sign_in(stack.enter_context(whole))
        yield _through_outage("Embedded", "Full disk", site, _filled(whole.home / "ballast"), 507)


class Role(backends.Server):
    """One `fairline serve`, with a home folder of its own."""

    def __init__(self, site: "Site", name: str, arguments: tuple[str, ...]) -> None:
        super().__init__(site.folder, name)
        self.service = Service(self.folder, **site.variables)
        self.home, self.account = self.service.home, {"env": self.service.environment}
        self.command = [*FAIRLINE, "serve", "--port", site.port, *arguments]
        self.starts = 0

    def start(self) -> "Role":
        self.starts += 1
        super().start()
        return self

    def answers(self) -> bool:
        return self.log.read_text().count("Fairline is at") >= self.starts

    def masters(self, program: str) -> list[psutil.Process]:
        return [child for child in psutil.Process(self.process.pid).children() if program in child.cmdline()]


@dataclass
class Sent:
    slug: str
    sha256: str
    url: str


@dataclass
class Site:
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        [self.port] = backends.free_ports(1)
        self.url = f"http://{backends.HOST}:{self.port}"
        self.variables |= {"FAIRLINE_BASE_URL": self.url, "FAIRLINE_SECRET_KEY": secrets.token_hex(32)}
        self.variables |= {"FAIRLINE_NAME_MODEL": "none"}
        self.chance = random.Random(SEED)
        self.retries: list[str] = []

    def role(self, name: str, *arguments: str) -> Role:
        return Role(self, name, arguments)

    def sign_in(self, role: Role) -> None:
        self.admin = role.service
        headers = {"Authorization": f"Bearer {self.admin.run('token', 'admin')}"}
        self.api = self.admin.api = httpx.Client(base_url=self.url, timeout=120, trust_env=False, headers=headers)

    def crash(self, server: backends.Server) -> None:
        server.kill()
        time.sleep(self.chance.uniform(0, 4))
        server.start()

    def kill_master(self, role: Role, program: str) -> None:
        wait_for(partial(role.masters, program), PATIENCE, pause=0.2)[0].kill()

    def kill_leaf(self, role: Role, program: str) -> None:
        def leaves() -> list[psutil.Process]:
            return [leaf for master in role.masters(program) for leaf in master.children()]

        self.chance.choice(wait_for(leaves, PATIENCE, pause=0.2)).kill()

    def post(self, slug: str, number: int, copies: int = 1) -> httpx.Response:
        files, headers = {"file": ("data.csv", _content(number) * copies)}, {"Idempotency-Key": f"upload-{number}"}
        return self.api.post(f"/api/v1/datasets/{slug}/uploads/", files=files, data={"confirm": True}, headers=headers)

    def send(self, slug: str, number: int) -> Sent:
        """Again and again under one key, until it is acknowledged. Any error but 503 or 507 is a defect."""

        def acknowledged() -> str | None:
            try:
                response = self.post(slug, number)
            except httpx.TransportError:
                self.retries.append("no answer")
                return None
            if response.status_code in (503, 507):
                self.retries.append(str(response.status_code))
                return None
            return str(response.raise_for_status().json()["url"])

        return Sent(slug, hashlib.sha256(_content(number)).hexdigest(), wait_for(acknowledged, PATIENCE, pause=0.5))

    def listed(self, slug: str, what: str) -> list[dict[str, str]]:
        """Oldest first."""
        found, url = [], f"/api/v1/datasets/{slug}/{what}/"
        while url:
            page = self.api.get(url).raise_for_status().json()
            found, url = found + page["results"], page["next"]
        return found[::-1]

    def tally(self, slugs: list[str]) -> Counter[str]:
        """The uploads by state, as soon as the site answers."""

        def counted() -> list[Counter[str]] | None:
            with suppress(httpx.HTTPError):
                return [Counter(upload["state"] for slug in slugs for upload in self.listed(slug, "uploads"))]
            return None

        return wait_for(counted, PATIENCE, pause=1)[0]

    def count_jobs(self, query: str) -> int:
        return int(self.admin.run("manage", "shell", "-v0", "-c", f"print(Job.objects.filter({query}).count())"))


def _content(number: int) -> bytes:
    return bytes(csv(with_cell(_TABLE, 3, "sensor_0", 1000.0 + number)))


def _under_fire(name: str, site: Site, faults: Faults) -> Row:
    slugs = [site.admin.create(f"Faults {number}") for number in range(DATASETS)]

    kinds = [kind for _ in range(ROUNDS) for kind in site.chance.sample(sorted(faults), len(faults))]
    # Each fault strikes into a burst of uploads, however long the recovery from the last one took.
    bursts = [threading.Event() for _ in kinds]

    def client(index: int) -> list[Sent]:
        sent, chance = [], random.Random(f"{SEED} {index}")
        for turn in range(EACH):
            bursts[turn * len(bursts) // EACH].wait()
            time.sleep(chance.uniform(0, 1.5))
            sent.append(site.send(slugs[index % DATASETS], index * EACH + turn))
        return sent

    with ThreadPoolExecutor(CLIENTS) as pool, ExitStack() as stack:
        for burst in bursts:
            stack.callback(burst.set)
        clients = [pool.submit(client, index) for index in range(CLIENTS)]
        for kind, burst in zip(kinds, bursts, strict=True):
            _wait_for_progress(site, slugs)
            burst.set()
            time.sleep(site.chance.uniform(0.5, 2))
            faults[kind]()
        sent = [one.result() for one in clients]
    return {"Set-up": name, "Fault": f"{len(kinds)} at random"} | _audit(site, sent, jobs_before=0)


def _wait_for_progress(site: Site, slugs: list[str]) -> None:
    """A kill that finds the workers still starting would prove little."""
    ready = site.tally(slugs)["ready"]
    wait_for(lambda: (now := site.tally(slugs))["ready"] > ready or not now["processing"], PATIENCE, pause=3)


def _through_outage(name: str, fault: str, site: Site, outage: AbstractContextManager[None], status: int) -> Row:
    """It strikes while acknowledged uploads are still waiting for a worker."""
    slug, before = site.admin.create(fault), site.count_jobs("attempts__gt=1")
    site.retries.clear()
    sent = [site.send(slug, 0)]
    site.admin.outcome(sent[0].url, PATIENCE)
    sent += [site.send(slug, number) for number in range(1, 9)]
    with outage:
        for copies in (20_000, 1):  # a large body must get its answer too
            refusal = site.post(slug, 9, copies)
            assert (refusal.status_code, refusal.headers["Content-Type"]) == (status, MEDIA_TYPE), refusal
        time.sleep(20)  # longer than a job's four attempts would take
    site.retries.append(f"{status} “{refusal.json()['detail']}”")
    sent.append(site.send(slug, 9))
    return {"Set-up": name, "Fault": fault} | _audit(site, [sent], before)


@contextmanager
def _stopped(server: backends.Server) -> Iterator[None]:
    server.kill()
    yield
    server.start()


@contextmanager
def _filled(ballast: Path) -> Iterator[None]:
    with ballast.open("wb", buffering=0) as file:
        for _ in range(10):  # also the room that a job's scratch files give back
            with suppress(OSError):
                while file.write(bytes(1 << 16)):
                    continue
            time.sleep(0.1)
    yield
    ballast.unlink()


def _audit(site: Site, clients: list[list[Sent]], jobs_before: int) -> Row:
    everything = {sent.url: sent for client in clients for sent in client}
    slugs = sorted({sent.slug for sent in everything.values()})
    wait_for(lambda: not site.tally(slugs)["processing"], PATIENCE, pause=5)
    for slug in slugs:
        uploads, versions = site.listed(slug, "uploads"), site.listed(slug, "versions")
        assert Counter(upload["state"] for upload in uploads) == {"ready": len(uploads)}, uploads
        order = [upload["url"] for upload in uploads]
        assert sorted(order) == sorted(url for url, sent in everything.items() if sent.slug == slug), "lost or doubled"
        assert [upload["version"] for upload in uploads] == [version["number"] for version in versions], "out of order"
        for own in ([sent.url for sent in client if sent.slug == slug] for client in clients):
            assert [url for url in order if url in own] == own, "a client's uploads are out of order"
        for upload in uploads:
            assert _served_checksum(site, slug, upload["version"]) == everything[upload["url"]].sha256, upload
    site.admin.run("verify")
    assert not site.count_jobs("state='failed'")
    return {
        "Released once, in order, intact": f"{len(everything)} of {sum(map(len, clients))}",
        "Requests repeated": ", ".join(f"{count} × {why}" for why, count in sorted(Counter(site.retries).items())),
        "Jobs repeated": str(site.count_jobs("attempts__gt=1") - jobs_before),
        "`verify`": "clean",
    }


def _served_checksum(site: Site, slug: str, number: str) -> str:
    [file] = site.api.get(f"/api/v1/datasets/{slug}/versions/{number}/").raise_for_status().json()["files"]
    return hashlib.sha256(
        site.api.get(file["download_url"], follow_redirects=True).raise_for_status().content
    ).hexdigest()
