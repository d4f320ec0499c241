from datetime import timedelta

import pytest
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.models import Job, Upload, Version
from fairline.catalogue.services.releases import conclude
from fairline.worker import pipeline, runner
from tests.support.samples import readings, without_tenth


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
