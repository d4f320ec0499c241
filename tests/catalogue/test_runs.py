"""Recipes in the catalogue."""

from io import BytesIO
from zipfile import ZipFile

import polars as pl
import pytest

from fairline.catalogue.models import Upload, Version
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.quality.curation.gaps.operation import Impute
from tests.anonymisation.test_documents import zipped
from tests.support.catalogue import DATASETS, body_of
from tests.support.samples import csv, readings

RAW = readings().with_columns(pl.when(pl.int_range(400) % 9 == 0).then(-200).otherwise("sensor_0").alias("sensor_0"))
RECIPE = [{"missing": {"values": -200}}, "impute"]


@pytest.fixture
def slug(owner):
    owner.upload(slug := owner.create(), RAW)
    return slug


def start(person, slug, recipe=RECIPE, number="latest", **more):
    return person.post(f"{DATASETS}{slug}/versions/{number}/runs/", recipe=recipe, **more)


def test_a_run_makes_a_version_with_its_marks_and_costs(owner, slug):
    upload = owner.outcome(start(owner, slug).json()["url"])
    profile = owner.api.get(upload["files"][0]["profile_url"]).json()
    assert (upload["version"], upload["relation"], owner.file_names(slug)) == ("1.1.0", "revision", ["data.csv"])
    assert pl.read_csv(body_of(owner.api.get(upload["files"][0]["download_url"])))["sensor_0"].min() > 0
    assert [step.get("operation") or step["stage"] for step in upload["steps"]] == [
        "missing",
        "impute",
        "scan",
        "profile",
        "compare",
    ]
    assert all(step["cost"]["seconds"] > 0 for step in upload["steps"])
    assert {"kind": "filled", "column": "sensor_0", "count": 45, "rows": list(range(0, 400, 9))} in profile["marks"]
    assert profile["quality"]["artificiality"] == 45 / 2800


def test_a_reader_can_derive_a_private_dataset_but_not_change_this_one(outsider, slug):
    assert start(outsider, slug).status_code == 403
    assert outsider.outcome(start(outsider, slug, title="My copy").json()["url"])["version"] == "1.0.0"
    (link,) = outsider.api.get(f"{DATASETS}my-copy/links/").json()["results"]
    assert (link["parent"], link["state"]) == (slug, "confirmed")
    assert outsider.api.get(f"{DATASETS}my-copy/").json()["visibility"] == "private"


def test_a_run_never_undoes_a_later_upload(owner, slug):
    owner.send(slug, RAW.with_columns(extra=1))
    assert "has been replaced" in owner.outcome(start(owner, slug).json()["url"])["error"]
    assert start(owner, slug, number="1.0.0").status_code == 409


def test_a_bad_recipe_is_refused_and_a_failed_step_leaves_no_version(owner, slug):
    assert "columns: there is no column" in start(owner, slug, [{"impute": {"columns": "absent"}}]).json()["detail"]
    failed = owner.outcome(
        start(owner, slug, ["impute", {"cast": {"columns": "sensor_0", "to": "integer"}}]).json()["url"]
    )
    assert failed["error"].startswith("Step 2 (cast)")
    assert (failed["files"], Version.objects.count()) == ([], 1)


def test_a_run_shows_progress_and_can_be_cancelled_in_the_middle(owner, slug, monkeypatch):
    url, seen = start(owner, slug).json()["url"], []
    monkeypatch.setattr("fairline.worker.intake._PROGRESS_SECONDS", 0)

    def slow(self, table, context):
        context.progress(0.25)
        seen.append(owner.api.get(url).json()["progress"])
        owner.post(url + "discard/")
        context.progress(0.5)
        seen.append("carried on")

    monkeypatch.setattr(Impute, "apply", slow)
    assert owner.outcome(url)["state"] == "discarded"
    assert (seen, Version.objects.count()) == (["Step 2 (impute): 25%"], 1)


def test_the_standing_recipe_runs_on_every_upload_and_the_raw_file_stays_private(owner, client):
    slug = owner.create(standing_recipe=[{"drop-columns": {"columns": "contact"}}, *RECIPE])
    raw = RAW.with_columns(contact=pl.lit("desk@example.org"))
    upload = owner.upload(slug, {"data.csv": raw, "README.md": b"About it."})

    assert (upload["version"], sorted(owner.file_names(slug))) == ("1.0.0", ["README.md", "data.csv"])
    assert b"example.org" not in body_of(client.get(f"{DATASETS}{slug}/versions/1.0.0/files/data.csv"))
    assert body_of(owner.api.get(upload["originals"][0]["download_url"])) == csv(raw)
    assert client.get(upload["originals"][0]["download_url"]).status_code == 404
    assert owner.upload(slug, raw)["relation"] == "identical"
    assert owner.upload(slug, RAW)["error"].startswith("data.csv: Step 1 (drop-columns)")


@pytest.mark.parametrize("standing", [True, False])
def test_an_archives_other_members_outlive_a_recipe(owner, standing):
    bundle = zipped({"data.csv": csv(RAW), "notes/README.md": "About it."})
    owner.upload(slug := owner.create(standing_recipe=RECIPE if standing else {}), bundle, "all.zip")
    if standing:
        assert owner.upload(slug, bundle, "all.zip")["relation"] == "identical"
    else:
        owner.outcome(start(owner, slug).json()["url"])
    assert sorted(owner.file_names(slug)) == ["all-other-files.zip", "all.csv"]
    rest = ZipFile(BytesIO(body_of(owner.api.get(f"{DATASETS}{slug}/versions/latest/files/all-other-files.zip"))))
    assert {name: rest.read(name) for name in rest.namelist()} == {"notes/README.md": b"About it."}


def test_a_preview_changes_nothing_and_is_its_makers_alone(owner, outsider, slug):
    url = outsider.post(f"{DATASETS}{slug}/versions/1.0.0/previews/", recipe=RECIPE).json()["url"]
    result = outsider.outcome(url)["result"]
    assert result["before"]["quality"]["validity"] < result["after"]["quality"]["validity"] == 1
    assert [pair["after"]["column"] for pair in result["series"]] == ["sensor_0"]
    assert (Upload.objects.count(), owner.api.get(url).status_code) == (1, 404)
    withdraw_version(owner.user, slug, "1.0.0", "Wrong.")
    assert outsider.api.get(url).status_code == 404
