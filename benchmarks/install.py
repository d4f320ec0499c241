"""The last commit, installed into an empty environment with freshly resolved libraries, doing the main job."""

import sys
import time
import venv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import FOLDER, Row, duration, run_command
from tests.support.samples import csv, readings, without_tenth
from tests.support.service import Service


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        run_command(["git", "clone", FOLDER.parent, clone := Path(folder, "clone")])
        run_command([sys.executable, "-m", "build", "--wheel", "--outdir", folder, clone])
        yield _try("wheel", str(next(Path(folder).glob("*.whl"))))
        yield _try("git URL", f"git+{clone.as_uri()}")


def _try(source: str, requirement: str) -> Row:
    with TemporaryDirectory() as folder:
        venv.create(environment := Path(folder, "env"), with_pip=True)
        installing = run_command([environment / "bin/pip", "install", requirement]).seconds
        started = time.perf_counter()
        with Service(folder, "--demo", command=[environment / "bin/fairline"]) as service:
            slug = service.create("Installed")
            numbers = [service.upload(slug, csv(frame))["version"] for frame in (readings(), without_tenth(readings()))]
            linked = service.select(
                f"SELECT * {{ <{service.url}/datasets/{slug}/versions/1.1.0> prov:wasRevisionOf ?old }}"
            )
            assert (numbers, len(linked)) == (["1.0.0", "1.1.0"], 1)
            working = time.perf_counter() - started
    return {"From": source, "Install": duration(installing), "First start to two harvested versions": duration(working)}
