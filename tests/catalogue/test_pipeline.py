"""What becomes of an upload."""

from datetime import datetime
from io import BytesIO

import polars as pl
import pytest

from fairline.catalogue.models import Change, File, StoredTable
from tests.support.catalogue import DATASETS, body_of
from tests.support.samples import csv, readings, with_cell, without_tenth

OTHER = pl.DataFrame({"species": ["oak", "ash", "elm"], "height": [20, 15, 12]})
NEXT_MONTH = readings(seed=1, start=datetime(2024, 2, 1))
CONTACTS = b"id,contact\n1,someone@example.org\n"


@pytest.fixture
def slug(owner):
    slug = owner.create()
    assert owner.upload(slug, readings())["version"] == "1.0.0"
    return slug


def labels(upload):
    return upload["state"], upload["version"], upload["relation"]


@pytest.mark.parametrize("name", ["data.csv", "copy.csv"])
def test_the_same_bytes_make_no_new_version(owner, slug, name):
    assert labels(owner.upload(slug, readings(), name)) == ("ready", "1.0.0", "identical")
    assert owner.api.get(f"{DATASETS}{slug}/versions/").json()["count"] == 1
    assert File.objects.count() == 1


def test_the_same_bytes_read_another_way_are_a_new_version_once(owner):
    slug, content = owner.create(), b"n,level\n1,5\n2,-200\n3,7\n"
    owner.upload(slug, content)
    assert labels(owner.upload(slug, content, missing="-200")) == ("ready", "1.1.0", "revision")
    assert labels(owner.upload(slug, content)) == ("ready", "1.1.0", "identical")
    assert labels(owner.upload(slug, content, decimal=".")) == ("ready", "1.1.0", "identical")


@pytest.mark.parametrize("writer", ["write_parquet", "write_excel", "write_ndjson"])
def test_another_format_replaces_the_file_as_an_alternate(owner, slug, writer):
    name = "data." + {"write_parquet": "parquet", "write_excel": "xlsx", "write_ndjson": "jsonl"}[writer]
    getattr(readings(), writer)(content := BytesIO())
    assert labels(owner.upload(slug, content.getvalue(), name)) == ("ready", "1.0.1", "alternate")
    assert owner.file_names(slug) == [name]


@pytest.mark.parametrize(
    ("name", "fields", "files"),
    [
        ("february.csv", {}, ["data.csv", "february.csv"]),
        ("data.csv", {}, ["data.csv"]),
        ("data.csv", {"append": True}, ["data.csv", "data-2.csv"]),
    ],
)
def test_a_continuation_stands_beside_or_replaces(owner, slug, name, fields, files):
    upload = owner.upload(slug, NEXT_MONTH, name, **fields)
    assert labels(upload) == ("ready", "1.1.0", "continuation")
    assert owner.file_names(slug) == files
    assert body_of(owner.api.get(upload["files"][0]["download_url"])) == csv(NEXT_MONTH)


def test_a_renamed_correction_replaces_its_own_period(owner, slug):
    owner.upload(slug, NEXT_MONTH, "february.csv")
    assert owner.upload(slug, with_cell(readings(), 0, "sensor_1", 2), "january.csv")["version"] == "1.1.1"
    assert owner.file_names(slug) == ["february.csv", "january.csv"]


def test_files_are_added_edited_and_removed(owner, slug):
    assert owner.upload(slug, b"About the sensors.", "README.md")["version"] == "1.1.0"
    assert owner.upload(slug, b"About the six sensors.", "README.md")["version"] == "1.1.1"
    assert owner.upload(slug, remove="README.md")["version"] == "2.0.0"
    assert (owner.file_names(slug), owner.file_names(slug, "1.1.1")) == (
        ["data.csv"],
        ["data.csv", "README.md"],
    )
    assert "no such file" in owner.upload(slug, remove="README.md")["error"]
    assert "without any file" in owner.upload(slug, remove="data.csv")["error"]


def test_the_largest_bump_decides(owner, slug):
    owner.upload(slug, OTHER, "trees.csv", confirm=True)
    upload = owner.upload(
        slug, {"data.csv": without_tenth(readings()), "trees.csv": OTHER.rename({"height": "metres"})}
    )
    assert upload["version"] == "2.0.0"
    assert upload["comparison"]["columns"]["renamed"] == {"height": "metres"}
    assert "data.csv: Removed 40 rows" in upload["comparison"]["summary"]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "empty.csv", "empty"),
        (bytes(range(256)) * 20, "noise.csv", "not text"),
        (b"<!DOCTYPE html><html>Not found</html>", "page.csv", "web page"),
        (b"PK\x03\x04 cut short", "book.xlsx", "damaged"),
        (b"PAR1\x15 cut short", "table.parquet", "damaged"),
        (b'[{"a": 1}, {"a": ', "table.json", "broken on line 1"),
    ],
)
def test_an_unreadable_table_fails_with_its_cause_and_blocks_nothing(owner, slug, content, name, cause):
    upload = owner.upload(slug, content, name)
    assert upload["state"] == "failed"
    assert upload["error"].startswith(name)
    assert cause in upload["error"]
    assert body_of(owner.api.get(upload["files"][0]["download_url"])) == content
    assert owner.upload(slug, without_tenth(readings()))["version"] == "1.1.0"


@pytest.mark.parametrize(
    ("frame", "kind", "number"), [(OTHER, "unrelated", "2.0.0"), (readings().head(300), "rows_lost", "1.1.0")]
)
def test_a_likely_mistake_is_held_unless_confirmed(owner, slug, frame, kind, number):
    held = owner.upload(slug, frame)
    assert (held["state"], [hold["kind"] for hold in held["holds"]]) == ("held", [kind])
    assert owner.upload(slug, frame, confirm=True)["version"] == number


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [(CONTACTS, "people.csv", "personal"), (b"\x00\x01\x02", "scan.bin", "unchecked")],
)
def test_only_a_recorded_reason_releases_personal_or_unchecked_content(owner, content, name, kind):
    held = owner.upload(owner.create(), content, name, confirm=True)
    assert (held["state"], held["holds"][0]["kind"]) == ("held", kind)
    assert owner.post(held["url"] + "release/", confirm=True).status_code == 400
    released = owner.release(held, reason="Consent was given.")
    assert (released["version"], released["reason"]) == ("1.0.0", "Consent was given.")
    assert owner.post(held["url"] + "discard/").status_code == 409


def test_a_discarded_upload_makes_no_version(owner, slug):
    held = owner.upload(slug, CONTACTS)
    assert owner.post(held["url"] + "discard/").json()["state"] == "discarded"
    assert owner.post(held["url"] + "release/", reason="Second thoughts").status_code == 409
    assert owner.api.get(f"{DATASETS}{slug}/").json()["latest"] == "1.0.0"


def test_an_overtaken_upload_needs_confirmation_and_is_compared_afresh(owner, slug):
    held = owner.upload(slug, readings().head(300))
    owner.upload(slug, readings().with_columns(extra=1))
    assert owner.post(held["url"] + "release/").status_code == 409
    released = owner.release(held, confirm=True)
    assert (released["version"], released["comparison"]["old_version"]) == ("2.0.0", "1.1.0")
    assert released["comparison"]["columns"]["removed"] == ["extra"]


def test_a_version_keeps_the_licence_it_was_released_under(owner, slug):
    assert owner.edit(slug, license="cc0-1.0")["license"] == "CC0-1.0"
    owner.upload(slug, without_tenth(readings()))
    versions = owner.api.get(f"{DATASETS}{slug}/versions/").json()["results"]
    assert [version["license"] for version in versions] == ["CC0-1.0", "CC-BY-4.0"]
    assert list(Change.objects.order_by("number").values_list("number", "kind")) == list(
        enumerate(["created", "released", "edited", "released"], start=1)
    )


def test_each_version_stores_its_fitted_parameters(slug):
    stored = StoredTable.objects.get().fingerprint
    assert len(stored["structure"]["loadings"]) == len(stored["weights"][0]) == 6
    assert sum(stored["structure"]["variances"]) == pytest.approx(1)
