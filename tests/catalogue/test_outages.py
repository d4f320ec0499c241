"""A full disk is no fault of what was asked, even where it arrives as a refusal."""

import errno
import os

import polars as pl
import pytest
from django.utils import timezone

from fairline.catalogue.models import Job
from fairline.errors import InputError
from tests.support.catalogue import DATASETS
from tests.support.samples import readings

ROWS = readings(60).select("sensor_0", "sensor_1")


def full_disk(*_, **__):
    raise InputError("Cannot write.") from OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def preview(owner, slug):
    owner.upload(slug, ROWS)
    return owner.post(f"{DATASETS}{slug}/versions/latest/previews/", recipe=["deduplicate"]).json()["url"]


def sample(owner, slug):
    owner.upload(slug, ROWS)
    return owner.post(f"{DATASETS}{slug}/samples/").json()["url"]


def copy(owner, slug):
    return owner.send(slug, ROWS.with_columns(email=pl.format("p{}@example.org", pl.int_range(60))))


@pytest.mark.parametrize(
    ("start", "step", "state"),
    [
        (preview, "previews.run_recipe", "ready"),
        (sample, "samples.open_table", "ready"),
        (copy, "copies.run_recipe", "held"),
    ],
)
def test_the_job_waits_for_room_and_then_does_its_work(owner, monkeypatch, start, step, state):
    url = start(owner, owner.create())
    with monkeypatch.context() as broken:
        broken.setattr(f"fairline.worker.{step}", full_disk)
        assert owner.outcome(url)["state"] == "processing"
    assert Job.objects.filter(state="queued", excused=1).update(not_before=timezone.now()) == 1
    done = owner.outcome(url)
    assert (done["state"], "Cannot write" in str(done)) == (state, False)
