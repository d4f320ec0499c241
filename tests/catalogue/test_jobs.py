import errno
import os
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from fairline.catalogue import job_lengths, jobs
from fairline.catalogue.models import Job, Upload, Version
from fairline.catalogue.outages import Outage, outage_behind
from fairline.catalogue.processes import known_dead, own_name
from fairline.catalogue.services.releases import conclude
from fairline.worker import pipeline, runner
from tests.support.samples import readings, without_tenth
from tests.support.service import Service


def fall_silent():
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.update(worker="elsewhere:1", heartbeat=long_ago)
    for _ in ("suspected", "taken for dead"):
        jobs.sweep()
        Job.objects.update(not_before=long_ago)


def test_one_dataset_is_worked_on_in_order_and_others_meanwhile(owner):
    first, second = owner.create("First"), owner.create("Second")
    for slug in (first, first, second):
        owner.send(slug, readings())
    uploads = list(Upload.objects.order_by("pk").values_list("pk", flat=True))

    running = [jobs.claim(), jobs.claim()]

    assert [job.subject for job in running] == [uploads[0], uploads[2]]
    assert jobs.claim() is None
    jobs.finish(running[0])
    assert jobs.claim().subject == uploads[1]


def test_a_living_worker_keeps_its_job_and_a_silent_one_loses_it(owner):
    owner.send(owner.create(), readings())
    slow = jobs.claim()
    jobs.sweep()
    assert jobs.claim() is None

    fall_silent()
    again = jobs.claim()
    jobs.finish(slow)  # too late: the job is no longer this worker's

    assert (again.pk, Job.objects.get(kind="upload").state) == (slow.pk, "running")


def test_a_job_that_runs_twice_releases_once(owner):
    owner.send(owner.create(), readings())
    upload = Upload.objects.get()
    for proposal in [pipeline._propose(upload), pipeline._propose(upload)]:
        assert conclude(upload, proposal)
    assert Version.objects.count() == 1


def test_no_number_is_given_against_a_version_that_is_no_longer_the_latest(owner):
    slug = owner.create()
    owner.send(slug, readings())
    owner.send(slug, without_tenth(readings()))
    later, earlier = Upload.objects.all()
    stale = pipeline._propose(later)
    pipeline.process_upload(earlier.pk)

    assert not conclude(later, stale)
    pipeline.process_upload(later.pk)
    assert [version.number for version in Version.objects.all()] == ["1.1.0", "1.0.0"]


def test_an_upload_that_keeps_killing_its_worker_ends_as_failed(owner):
    url = owner.send(owner.create(), readings())
    while jobs.claim():
        fall_silent()
    upload = owner.api.get(url).json()
    assert upload["state"] == "failed"
    assert "worker died" in upload["error"]


@pytest.mark.parametrize(("faults", "state"), [(1, "ready"), (jobs.MOST_ATTEMPTS, "failed")])
def test_an_unexpected_error_is_retried_and_kept_out_of_the_log(owner, monkeypatch, caplog, faults, state):
    errors = [RuntimeError("a cell's " + "secret value")] * faults

    def flaky(subject):
        if errors:
            raise errors.pop()
        pipeline.process_upload(subject)

    monkeypatch.setitem(runner.HANDLERS, "upload", flaky)
    url = owner.send(owner.create(), readings())
    for _ in range(faults):
        runner.work()
        fall_silent()

    assert owner.outcome(url)["state"] == state
    assert "RuntimeError" in caplog.text
    assert "secret value" not in caplog.text


def present(*names):
    for name in names:
        jobs.report_present(name)


def test_long_jobs_leave_one_worker_for_short_ones(owner, monkeypatch):
    present("here", "on another host")
    small = owner.create("Small")
    monkeypatch.setattr(job_lengths, "LARGE_BYTES", 5000)
    for title in ("Large", "Larger"):
        owner.send(owner.create(title), readings())
    jobs.enqueue(Job.Kind.HARVEST, 1)
    assert jobs.claim().long
    assert jobs.claim() is None

    owner.send(small, readings(10))
    assert not jobs.claim().long
    present("a third")
    assert jobs.claim().long
    assert jobs.claim() is None


def test_a_job_that_turns_out_long_counts_as_long(owner):
    present("one", "two")
    jobs.enqueue(Job.Kind.LINEAGE, 1)
    jobs.beat(jobs.claim(), jobs.LONG_SECONDS + 1)
    jobs.enqueue(Job.Kind.HARVEST, 1)
    assert jobs.claim() is None


def test_a_worker_that_could_not_be_heard_keeps_its_job(owner):
    jobs.enqueue(Job.Kind.LINEAGE, 1)
    job = jobs.claim()
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    jobs.sweep()
    jobs.sweep()
    jobs.beat(job, 1)
    Job.objects.update(not_before=timezone.now())
    jobs.sweep()
    assert Job.objects.get(pk=job.pk).state == "running"


def test_only_a_process_that_can_be_seen_is_known_dead():
    place, pid, birth = own_name().rsplit(":", 2)
    assert not known_dead(own_name())
    assert known_dead(f"{place}:{pid}:{birth}0")  # its PID has been given out again
    assert known_dead(f"{place}:{2**22 + 1}:{birth}")
    assert not known_dead(f"{place}0:{2**22 + 1}:{birth}")  # another container, with this host name


def test_old_finished_jobs_are_pruned(owner):
    long_ago = timezone.now() - jobs.KEPT_FOR * 2
    for state in ("done", "failed", "queued"):
        Job.objects.create(kind="mail", subject=0, state=state, heartbeat=long_ago)
    Job.objects.create(kind="mail", subject=0, state="done", heartbeat=timezone.now())
    jobs.sweep()
    assert sorted(Job.objects.filter(kind="mail").values_list("state", flat=True)) == ["done", "queued"]


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def no_database(*_, **__):
    raise OperationalError("the server closed the connection")


@pytest.mark.parametrize("fault", [no_space, no_database])
def test_an_outage_uses_up_no_attempts(owner, monkeypatch, fault):
    url = owner.send(owner.create(), readings(20))
    with monkeypatch.context() as broken:
        broken.setattr(pipeline, "_propose", fault)
        for _ in range(2 * jobs.MOST_ATTEMPTS):
            assert "tried again" in owner.outcome(url)["progress"]
            Job.objects.filter(kind="upload").update(not_before=timezone.now())
    runner.run(jobs.claim())
    assert owner.api.get(url).json()["state"] == "ready"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("write", ["sink_parquet", "sink_csv"])
def test_a_full_disk_is_recognised_in_polars_but_not_in_a_cell(write):
    with pytest.raises((OSError, pl.exceptions.PolarsError)) as full:
        getattr(readings().lazy(), write)("/dev/full")
    assert outage_behind(full.value) is Outage.FULL
    with pytest.raises(pl.exceptions.PolarsError) as quoting:
        pl.Series([os.strerror(errno.ENOSPC)]).cast(pl.Int64)
    assert outage_behind(quoting.value) is None


@pytest.mark.parametrize(("fault", "status"), [(no_space, 507), (no_database, 503)])
def test_an_outage_is_a_clear_error_in_the_api_and_on_a_page(owner, fault, status):
    owner.api.raise_request_exception = owner.browser.raise_request_exception = False
    with connection.execute_wrapper(fault):
        answer = owner.api.get("/api/v1/datasets/")
        page = owner.browser.get("/", headers={"Accept": "text/html"})
    assert (answer.status_code, answer["Content-Type"]) == (status, "application/problem+json")
    assert (page.status_code, page["Retry-After"]) == (status, "10")
    assert answer.json()["detail"] in page.text


GUARDED = """
import ctypes, django
django.setup()
from fairline.catalogue import jobs
from fairline.catalogue.models import Job
from fairline.worker import guard

def fail(job, error):
    print(error, flush=True)

jobs.fail, jobs.report_present, jobs.beat, jobs.bury = fail, *[lambda *_: None] * 3
guard.start_guard()
with guard.guarded(Job(pk=1)):
    held = b"x" * 300_000_000
    ctypes.PyDLL(None).sleep(60)  # native code that lets no other thread run
"""


@pytest.mark.parametrize(("limit", "value"), [("FAIRLINE_JOB_MINUTES", "0.005"), ("FAIRLINE_JOB_MEGABYTES", "250")])
def test_a_job_past_a_limit_is_stopped_inside_native_code(tmp_path, limit, value):
    environment = Service(tmp_path, DJANGO_SETTINGS_MODULE="fairline.settings", **{limit: value}).environment
    done = subprocess.run([sys.executable, "-c", GUARDED], env=environment, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL, done.stderr
    assert limit in done.stdout


def test_a_job_that_was_stopped_fails_although_the_sweep_came_first(owner):
    url = owner.send(owner.create(), readings(20))
    job = jobs.claim()
    jobs.bury(own_name())
    jobs.fail(job, "Past a limit.")
    upload = owner.outcome(url)
    assert (upload["state"], upload["error"]) == ("failed", "Past a limit.")
