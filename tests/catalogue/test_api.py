from io import StringIO

import pytest
from django.core.management import call_command

from tests.support.catalogue import DATASETS
from tests.support.samples import readings


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ({}, "title"),
        ({"title": "A", "license": "Mine"}, "SPDX"),
        ({"title": "A", "visibility": "secret"}, "visibility"),
        ({"title": "A", "creators": ["no object"]}, "creators"),
        ({"title": "A", "reading_options": {"decimal": "x"}}, "decimal"),
        ({"title": "A", "reading_options": {"colour": 1}}, "Unknown"),
    ],
)
def test_bad_metadata_is_refused_as_a_problem(owner, body, word):
    response = owner.post(DATASETS, **body)
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")
    assert word in response.json()["detail"]


def test_every_kind_of_error_is_a_problem(owner, client):
    uploads = f"{DATASETS}{owner.create()}/uploads/"
    responses = {
        400: owner.api.post(uploads, {}),
        401: client.post(DATASETS, {"title": "A"}),
        404: client.post("/api/v1/nowhere/"),
        405: owner.api.delete(DATASETS),
        413: owner.api.post(uploads, {}, CONTENT_LENGTH=str(10**12)),
        415: owner.api.post(DATASETS, "title", content_type="text/plain"),
    }
    for status, response in responses.items():
        assert (response.status_code, response.json()["status"]) == (status, status)
        assert response["Content-Type"] == "application/problem+json"


@pytest.mark.parametrize("title", ["Rivers", "New", "河川", "!!!"])
def test_every_title_gets_a_slug_of_its_own_that_never_changes(owner, title):
    first, second = owner.create(title), owner.create(title)
    assert first != second
    assert owner.edit(first, title="Renamed")["slug"] == first
    assert b"<h1>Renamed</h1>" in owner.browser.get(f"/datasets/{first}").content


def test_search_is_paged_with_links_from_the_base_url(owner, client, settings):
    settings.BASE_URL = "https://data.example.org"
    for title in ("River levels", "River fish", "Rainfall"):
        owner.create(title)
    found = client.get(DATASETS, {"q": "RIVER", "page_size": 1}).json()
    assert (found["count"], len(found["results"])) == (2, 1)
    assert found["next"] == "https://data.example.org/api/v1/datasets/?page=2&page_size=1&q=RIVER"


def test_a_download_keeps_an_awkward_name_and_never_runs(owner, client):
    file = owner.upload(owner.create(), readings(), "Zürich 50% #1 <b>?.csv")["files"][0]
    response = client.get(file["download_url"], headers={"Accept": "text/csv"})
    assert response["Content-Disposition"] == "attachment; filename*=utf-8''Z%C3%BCrich%2050%25%20%231%20%3Cb%3E%3F.csv"
    assert response["Content-Security-Policy"] == "sandbox"
    assert client.get(file["download_url"], headers={"If-None-Match": response["ETag"]}).status_code == 304
    assert client.get(file["profile_url"]).json()["rows"] == 400


def test_the_openapi_schema_is_valid_and_served(client, db):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=StringIO())
    schema = client.get("/api/v1/schema/", headers={"Accept": "application/json"}).json()
    assert (
        "multipart/form-data" in schema["paths"]["/api/v1/datasets/{slug}/uploads/"]["post"]["requestBody"]["content"]
    )
