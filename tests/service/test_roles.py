"""The compose file: it is valid, and its commands do the main job as plain processes that share no folder."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests.support import backends
from tests.support.needs import ROOT
from tests.support.samples import csv, readings, without_tenth
from tests.support.service import COMMAND, Service, wait_for

REQUIRED = ["FAIRLINE_BASE_URL", "FAIRLINE_SECRET_KEY", "POSTGRES_PASSWORD", "VALKEY_PASSWORD", "STORE_SECRET"]


def compose(*given):
    command = [backends.program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=dict.fromkeys(given, "given"), capture_output=True, text=True)


def test_no_secret_has_a_default_and_every_service_has_a_health_check():
    for name in REQUIRED:
        assert name in compose(*set(REQUIRED) - {name}).stderr
    assert all("healthcheck" in service for service in json.loads(compose(*REQUIRED).stdout)["services"].values())


@pytest.mark.slow
def test_the_roles_do_the_main_job_on_postgresql_redis_and_s3(tmp_path):
    services = json.loads(compose(*REQUIRED).stdout)["services"]
    web, sparql = backends.free_ports(2)
    here = {"0.0.0.0": backends.HOST, "8000": str(web), "8001": str(sparql), "2": "1"}
    variables = {"FAIRLINE_BASE_URL": f"http://127.0.0.1:{web}", "FAIRLINE_SPARQL_URL": f"http://127.0.0.1:{sparql}"}
    variables |= {"FAIRLINE_SECRET_KEY": "shared by every role" * 3}
    with ExitStack() as stack:
        for server in (backends.postgres, backends.redis, backends.s3):
            variables |= stack.enter_context(server(tmp_path)).variables
        service = Service(tmp_path, **variables)
        for role in ("web", "sparql", "scheduler", "worker"):
            command = [*COMMAND, *(here.get(word, word) for word in services[role]["command"])]
            environment = service.environment | {"FAIRLINE_HOME": str(tmp_path / role)}
            process = stack.enter_context(subprocess.Popen(command, env=environment, cwd=tmp_path))
            stack.callback(process.send_signal, signal.SIGTERM)
        service.run("user", "add", "steward")
        headers = {"Authorization": f"Bearer {service.run('token', 'steward')}"}
        client = httpx.Client(base_url=variables["FAIRLINE_BASE_URL"], headers=headers, timeout=120, trust_env=False)
        service.api = service.anonymous = stack.enter_context(client)
        wait_for(lambda: is_ready(client), pause=0.2)

        slug, second = service.create("Apart"), csv(without_tenth(readings()))
        service.upload(slug, csv(readings()))
        upload = service.upload(slug, second)

        assert (upload["version"], client.get(upload["files"][0]["download_url"]).content) == ("1.1.0", second)
        assert len(service.select("SELECT * { ?new prov:wasRevisionOf ?old }")) == 1
        wait_for(lambda: all((tmp_path / role / "alive").exists() for role in ("sparql", "scheduler", "worker")))


def is_ready(client):
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success
    return False
