"""The real service, started as a user would start it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.production import own_places

COMMAND = [sys.executable, "-m", "fairline"]


def wait_for(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return result


class Service:
    def __init__(self, folder, *arguments, command=COMMAND, **variables):
        self.folder, self.arguments, self.command = Path(folder), arguments, command
        self.home, self.log = self.folder / "home", self.folder / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("FAIRLINE_", "DJANGO_"))}
        inherited |= {name: os.environ[name] for name in ["FAIRLINE_NAME_MODEL"] if name in os.environ}
        self.environment = inherited | own_places() | {"FAIRLINE_HOME": str(self.home)} | variables
        self.port = self.password = self.token = None

    def run(self, *arguments):
        done = subprocess.run(
            [*self.command, *arguments], env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def stored(self, folder):
        """The bytes of each file under a folder of the store."""
        if not (url := self.environment.get("FAIRLINE_STORAGE_URL", "")).startswith("s3://"):
            return [path.read_bytes() for path in (self.home / "files" / folder).rglob("*") if path.is_file()]
        from tests.support.backends import s3_client

        client, (bucket, _, prefix) = s3_client(self.environment), url.removeprefix("s3://").partition("/")
        found = client.list_objects_v2(Bucket=bucket, Prefix=f"{prefix}/{folder}/").get("Contents", [])
        return [client.get_object(Bucket=bucket, Key=one["Key"])["Body"].read() for one in found]

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", self.port or "0", *self.arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.url, self.port = wait_for(self._address).groups()
        self.password = self.password or re.search(r"password (\S+)", self.log.read_text())[1]
        self.token = self.token or self.run("token", "admin")
        self.anonymous = httpx.Client(base_url=self.url, timeout=300, trust_env=False)
        self.api = httpx.Client(
            base_url=self.url, timeout=300, trust_env=False, headers={"Authorization": f"Bearer {self.token}"}
        )
        return self

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"(http://127.0.0.1:(\d+))/.*\n.*\n", self.log.read_text())

    def stop(self, how=signal.SIGINT):
        """The signal goes to the whole process group, as Ctrl-C does."""
        self.api.close()
        self.anonymous.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        return self.process.wait(60)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def create(self, title, visibility="public"):
        body = {"title": title, "visibility": visibility, "license": "CC-BY-4.0"}
        return self.api.post("/api/v1/datasets/", json=body).raise_for_status().json()["slug"]

    def send(self, slug, content, name="data.csv", **fields):
        response = self.api.post(f"/api/v1/datasets/{slug}/uploads/", files={"file": (name, content)}, data=fields)
        return response.raise_for_status().json()["url"]

    def outcome(self, url, seconds=120):
        def finished():
            upload = self.api.get(url).raise_for_status().json()
            return upload if upload["state"] != "processing" else None

        return wait_for(finished, seconds, pause=0.05)

    def wait_for_demo(self):
        for dataset in self.api.get("/api/v1/datasets/", params={"organisation": "fairline-demo"}).json()["results"]:
            for upload in self.api.get(f"/api/v1/datasets/{dataset['slug']}/uploads/").json()["results"]:
                self.outcome(upload["url"])

    def upload(self, slug, content, name="data.csv", **fields):
        return self.outcome(self.send(slug, content, name, **fields))

    def select(self, query):
        answer = self.anonymous.post("/sparql", data={"query": query}).raise_for_status().json()
        return [{name: cell["value"] for name, cell in row.items()} for row in answer["results"]["bindings"]]
