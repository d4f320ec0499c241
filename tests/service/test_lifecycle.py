"""Starting, stopping, crashing and installing."""

import signal
import subprocess
import sys
import sysconfig
import venv

import psutil
import pytest

from tests.support.needs import ROOT
from tests.support.samples import csv, readings, with_cell
from tests.support.service import Service, wait_for


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_for(lambda: all(map(gone, processes)), 20)


def test_a_job_cut_off_by_kill_9_is_finished_once_after_a_restart_and_ctrl_c_stops_all(tmp_path):
    frame = readings(300_000)
    with Service(tmp_path) as service:
        slug = service.create("Survivor")
        service.upload(slug, csv(frame))
        url = service.send(slug, csv(with_cell(frame, 9, "sensor_0", 0.5)))
        wait_for(lambda: service.api.get(url).json()["step"] != "waiting", pause=0.001)
        processes = psutil.Process(service.process.pid).children(recursive=True)
        service.stop(signal.SIGKILL)
        assert all_gone(processes)

        service.start()
        upload = service.outcome(url)

        assert (upload["state"], upload["version"]) == ("ready", "1.0.1")
        assert service.api.get(f"/api/v1/datasets/{slug}/versions/").json()["count"] == 2
        script = "print(max(Job.objects.filter(kind='upload').values_list('attempts', flat=True)))"
        assert service.run("manage", "shell", "-v0", "-c", script) == "2"  # so the kill did land in mid-job
        processes = psutil.Process(service.process.pid).children(recursive=True)
        assert service.stop() == 0
        assert all_gone(processes)


def test_a_second_serve_on_one_home_or_port_is_refused(service, tmp_path):
    for home, cause in ((service.home, "already using"), (tmp_path, "Cannot listen")):
        environment = service.environment | {"FAIRLINE_HOME": str(home)}
        done = subprocess.run(
            [*service.command, "serve", "--port", service.port],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 2
        assert cause in done.stderr


def test_a_process_that_dies_is_started_again(service):
    children = psutil.Process(service.process.pid).children()
    next(child for child in children if "sparql-process" in child.cmdline()).kill()

    assert service.select("SELECT * { ?catalog a dcat:Catalog }") != []


def test_user_add_prints_a_password_and_token_a_working_token(service):
    assert len(service.run("user", "add", "steward")) >= 16
    headers = {"Authorization": f"Bearer {service.run('token', 'steward')}"}
    response = service.anonymous.post("/api/v1/datasets/", json={"title": "Mine"}, headers=headers)
    assert (response.status_code, response.json()["organisation"]) == (201, "steward")


@pytest.mark.slow
def test_the_built_wheel_does_the_main_job_outside_the_checkout(tmp_path):
    """The libraries are borrowed from this environment; benchmarks/install.py starts from nothing."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        *tmp_path.glob("*.whl"),
    ]
    subprocess.run(install, check=True, capture_output=True)
    (next((tmp_path / "env/lib").glob("*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    with Service(tmp_path, "--demo", command=[tmp_path / "env/bin/fairline"]) as service:
        newest = service.api.get("/api/v1/datasets/wine-chemistry/uploads/").json()["results"][0]
        assert service.outcome(newest["url"])["version"] == "2.0.0"
        assert "Wine chemistry" in service.anonymous.get("/").text
        assert service.anonymous.get("/static/frontend/site.css").status_code == 200
        assert str(tmp_path) in service.run("manage", "shell", "-v0", "-c", "import fairline; print(fairline.__file__)")


def test_the_web_process_starts_without_the_numerical_libraries():
    code = "import django, sys; django.setup(); from django.urls import reverse; reverse('home'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert {"numpy", "polars", "torch"} & set(loaded.split()) == set()
