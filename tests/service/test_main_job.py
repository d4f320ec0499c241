"""The main job, against the real server, workers and SPARQL process."""

import hashlib

import polars as pl
import pytest

import fairline
from fairline.provenance.sparql.examples import HISTORY, STEPS
from tests.support.needs import public_data
from tests.support.samples import csv, readings, row_percentages, with_cell, without_tenth
from tests.support.service import wait_for

LINKS = """
SELECT ?new ?link ?old ?pca ?autoencoder WHERE {
  VALUES ?link { prov:wasRevisionOf prov:wasDerivedFrom }
  ?version dcat:isVersionOf <%s> ; dcat:version ?new ; ?link ?parent .
  ?parent dcat:version ?old .
  ?comparison fl:newVersion ?version ; dqv:hasQualityMeasurement
    [ dqv:isMeasurementOf fl:pcaSimilarity ; dqv:value ?pca ],
    [ dqv:isMeasurementOf fl:autoencoderSimilarity ; dqv:value ?autoencoder ] .
} ORDER BY ?new
"""


def assert_history(service, slug):
    rows = service.select(LINKS % f"{service.url}/datasets/{slug}")
    assert [(row["new"], row["link"].split("#")[1], row["old"]) for row in rows] == [
        ("1.0.1", "wasRevisionOf", "1.0.0"),
        ("1.1.0", "wasRevisionOf", "1.0.1"),
        ("2.0.0", "wasDerivedFrom", "1.1.0"),
    ]
    for measure in ("pca", "autoencoder"):
        corrected, cut, derived = (float(row[measure]) for row in rows)
        assert min(corrected, cut) > 0.97 > 0.9 > derived


def test_generated_readings_get_their_versions_and_provenance(service):
    slug = service.create("Generated readings")
    corrected = with_cell(readings(), 5, "sensor_2", 1.5)
    frames = [readings(), corrected, without_tenth(corrected), row_percentages(without_tenth(corrected))]
    urls = [service.send(slug, csv(frame)) for frame in frames]  # all at once: they are decided in order

    uploads = [service.outcome(url) for url in urls]

    assert [upload["version"] for upload in uploads] == ["1.0.0", "1.0.1", "1.1.0", "2.0.0"]
    assert_history(service, slug)
    for upload, frame in zip(uploads, frames, strict=True):
        content = service.anonymous.get(upload["files"][0]["download_url"]).content
        assert content == csv(frame)
        assert hashlib.sha256(content).hexdigest() == upload["files"][0]["sha256"]


def test_air_quality_through_the_browser(service, page, saved):
    original = public_data("sensors/AirQualityUCI.csv")
    corrected = saved(original.read_bytes().replace(b";1360;150;11,9;", b";1361;150;11,8;"), "corrected.csv")
    cut = without_tenth(fairline.read(corrected).to_polars())
    page.get_by_role("link", name="New dataset").click()
    page.get_by_label("Title").fill("Air Quality")
    page.get_by_label("Files").set_input_files(original)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("radio", name="Public").check()
    page.get_by_role("button", name="Save and release").click()
    page.get_by_role("link", name="version 1.0.0").click()

    page.get_by_text("9,357 rows", exact=True).wait_for()
    for name in ("CO(GT)", "C6H6(GT)", "T", "RH", "AH"):
        row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name, exact=True))
        assert row.get_by_role("cell").first.inner_text() == "number"

    copies = {
        "1.0.1": corrected,
        "1.1.0": saved(cut, "cut.csv"),
        "2.0.0": saved(row_percentages(cut), "shares.csv"),
    }
    for number, path in copies.items():
        page.get_by_role("link", name="Upload", exact=True).click()
        page.get_by_label("Files", exact=True).set_input_files(path)
        page.get_by_role("button", name="Upload").click()
        page.get_by_role("link", name=f"version {number}").wait_for()
    assert page.locator(".badge.derivation").is_visible()
    assert_history(service, "air-quality")


def test_a_maintainer_releases_a_held_upload_in_the_browser(service, page):
    slug = service.create("Help desks")
    service.upload(slug, b"desk,contact\n1,desk@example.org\n")
    page.goto(f"/datasets/{slug}")
    page.get_by_role("link", name="Open it").click()
    assert "desk@example.org" not in page.content()

    page.get_by_role("button", name="Release the original").click()
    page.get_by_text("Give the reason").wait_for()
    page.get_by_label("Why may it go out?").fill("It is a shared mailbox.")
    page.get_by_role("button", name="Release the original").click()

    page.get_by_role("link", name="version 1.0.0").wait_for()


def test_a_refused_upload_shows_its_cause_on_the_form(service, page, saved):
    page.goto(f"/datasets/{service.create('Refused')}/uploads")
    page.get_by_label("Files", exact=True).set_input_files(saved(readings()))
    page.get_by_text("Reading options").click()
    page.get_by_label("Encoding").fill("runes")
    page.get_by_role("button", name="Upload").click()

    assert "not a known text encoding" in page.get_by_role("alert").inner_text()


def test_the_demo_shows_every_relation_and_a_held_upload(service):
    slugs = ["roadside-air-quality", "wine-chemistry", "teaching-table", "workshop-sign-ups"]
    listed = [
        upload for slug in slugs for upload in service.api.get(f"/api/v1/datasets/{slug}/uploads/").json()["results"]
    ]
    uploads = [service.outcome(upload["url"]) for upload in listed]

    relations = {"identical", "alternate", "revision", "continuation", "derivation", "unrelated"}
    assert {upload["relation"] for upload in uploads} == {None, *relations}
    assert sorted(upload["state"] for upload in uploads) == ["held"] + ["ready"] * (len(uploads) - 1)
    assert {row["relation"] for row in service.select(HISTORY)} == relations - {"identical"}


def test_outliers_are_marked_after_the_release(service):
    frame = readings(2000)
    for name in frame.columns[1:]:
        frame[77, name] = 5000
    profile_url = service.upload(service.create("Spiked"), csv(frame))["files"][0]["profile_url"]

    marks = wait_for(lambda: service.anonymous.get(profile_url).json()["marks"])

    outliers = next(found for found in marks if found["kind"] == "outliers")
    assert outliers["rows"][0] == 77
    assert outliers["count"] < 0.02 * frame.height


@pytest.mark.parametrize("path", ["/healthz", "/api/v1/docs/", "/static/django_htmx/htmx-2.min.js", "/sparql"])
def test_it_serves(service, path):
    assert service.anonymous.get(path).status_code == 200


def test_raw_air_quality_through_its_suggested_fixes(service, page):
    slug = service.create("Raw air")
    service.upload(slug, public_data("sensors/AirQualityUCI.csv").read_bytes(), "air.csv")
    page.goto(f"/datasets/{slug}")
    page.get_by_role("link", name="Quality", exact=True).click()
    page.get_by_role("link", name="Clean this table").click()
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("88% → 100%").wait_for()
    assert page.get_by_role("img", name="CO(GT) over time, before and after").is_visible()

    page.get_by_role("button", name="Apply").click()
    page.get_by_role("link", name="version 2.0.0").wait_for()

    profile = service.anonymous.get(f"/api/v1/datasets/{slug}/versions/2.0.0/files/air.csv/profile/").json()
    assert [finding["message"] for finding in profile["findings"] if finding["severity"] != "note"] == []
    steps = [row for row in service.select(STEPS) if slug in row["version"]]
    assert [step["operation"] for step in steps] == ["missing", "drop-columns", "impute"]
    assert '"-200"' in steps[0]["parameters"]
    assert float(steps[2]["joules"]) > 0


def test_a_held_table_is_released_as_its_copy_and_a_person_is_erased(service, page):
    slug = service.create("Members")
    mails = pl.Series([f"member{i}@example.org" for i in range(30)])
    held = service.upload(slug, readings(30).with_columns(mail=mails).write_csv().encode())
    page.goto(f"/datasets/{slug}/uploads/{held['url'].split('/')[-2]}")
    page.get_by_role("button", name="Release the anonymised copy").click()
    page.get_by_role("link", name="version 1.0.0").wait_for()
    downloads = (
        f'SELECT ?url WHERE {{ ?file dcat:downloadURL ?url FILTER CONTAINS(STR(?url), "/{slug}/versions/1.0.0/") }}'
    )
    assert service.select(downloads)
    assert service.select('SELECT ?o WHERE { ?s ?p ?o FILTER CONTAINS(STR(?o), "member7@") }') == []

    def files_with_the_address():
        return [path for path in service.home.rglob("*") if path.is_file() and b"member7@" in _bytes_of(path)]

    assert files_with_the_address()

    page.goto(f"/datasets/{slug}/erase")
    page.get_by_label("A person").fill("member7@example.org")
    page.get_by_role("button", name="Check").click()
    page.get_by_role("cell", name="1.0.0").wait_for()
    page.get_by_role("button", name="Erase for good").click()
    wait_for(lambda: service.anonymous.get(f"/datasets/{slug}/versions/2.0.0").status_code == 200)
    assert (page.goto(f"/datasets/{slug}/versions/1.0.0").status, service.select(downloads)) == (410, [])
    wait_for(lambda: not files_with_the_address())


def _bytes_of(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:  # the broker's messages come and go
        return b""
