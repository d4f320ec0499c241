"""Ranges, chosen rows, changes since a version, idempotency keys and download counts."""

import io

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from fairline.catalogue.models import File
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, body_of
from tests.support.samples import csv, readings, with_cell

ROWS = readings(100)
FIRST, SIZE = ROWS.head(60), len(csv(ROWS.head(60)))


@pytest.fixture
def api(owner):
    slug = owner.create()
    owner.upload(slug, FIRST)
    return f"{DATASETS}{slug}/"


@pytest.mark.parametrize(
    ("asked", "part"),
    [("0-9", slice(10)), ("10-", slice(10, None)), ("-5", slice(-5, None)), (f"5-{SIZE + 9}", slice(5, None))],
)
def test_a_range_gives_those_bytes(client, api, asked, part):
    response = client.get(f"{api}versions/1.0.0/files/data.csv", headers={"Range": f"bytes={asked}"})
    assert (response.status_code, body_of(response)) == (206, csv(FIRST)[part])
    assert int(response["Content-Length"]) == len(csv(FIRST)[part])


def test_a_range_that_does_not_fit_is_refused_or_passed_over(client, api):
    url = f"{api}versions/1.0.0/files/data.csv"
    assert client.get(url, headers={"Range": f"bytes={SIZE}-"})["Content-Range"] == f"bytes */{SIZE}"
    assert body_of(client.get(url, headers={"Range": "bytes=5-", "If-Range": '"older"'})) == csv(FIRST)


def test_downloads_are_counted_once_for_the_provider(owner, client, api):
    url = f"{api}versions/1.0.0/files/data.csv"
    for headers in ({}, {"Range": "bytes=0-9"}, {"Range": "bytes=10-"}):
        etag = client.get(url, headers=headers)["ETag"]
    client.head(url)
    client.get(url, headers={"If-None-Match": etag})
    client.get(url, {"format": "parquet"})
    assert owner.api.get(f"{api}downloads/").json()["versions"] == {"1.0.0": 3}
    assert "3 downloads" in owner.browser.get(api.removeprefix("/api/v1") + "activity").text


def test_rows_by_column_and_filter_as_a_page_or_a_file(client, api):
    asked = {"column": ["sensor_1", "time"], "where.sensor_0": f">{FIRST['sensor_0'].median()}", "sort": "sensor_2"}
    expected = FIRST.filter(pl.col("sensor_0") > FIRST["sensor_0"].median()).sort("sensor_2")
    page = client.get(f"{api}versions/1.0.0/files/data.csv/rows/", asked).json()["results"]
    file = body_of(client.get(f"{api}versions/1.0.0/files/data.csv", asked | {"format": "parquet"}))
    for frame in (pl.DataFrame(page), pl.read_parquet(io.BytesIO(file))):
        assert (frame.columns, frame["sensor_1"].to_list()) == (asked["column"], expected["sensor_1"].to_list())
    assert client.get(f"{api}versions/1.0.0/files/data.csv/rows/", {"column": "none"}).status_code == 400


def test_only_the_rows_changed_since_a_version(owner, client, api):
    slug = api.split("/")[-2]
    owner.upload(slug, with_cell(FIRST, 5, "sensor_2", 1.5))
    owner.upload(slug, with_cell(ROWS.head(62), 5, "sensor_2", 1.5))
    assert owner.upload(slug, ROWS.tail(38), "later.csv")["relation"] == "continuation"

    def since(number, name):
        url = f"{api}versions/latest/files/{name}/changes/?since={number}"
        if client.get(url).status_code == 202:
            work()
        return sorted((row["change"], row["new_row"]) for row in client.get(url).json()["results"])

    assert since("1.0.0", "data.csv") == [("added", 61), ("added", 62), ("changed", 6)]
    assert since("1.1.0", "data.csv") == since("latest", "later.csv") == []
    assert since("1.0.0", "later.csv") == since("1.1.0", "later.csv") == [("added", n) for n in range(1, 39)]


def test_an_upload_that_is_sent_again_under_its_key_is_made_once(owner, api):
    def send(frame, **fields):
        body = {"file": SimpleUploadedFile("data.csv", csv(frame)), **fields}
        return owner.api.post(f"{api}uploads/", body, headers={"Idempotency-Key": "k"})

    first = send(ROWS)
    work()
    assert (send(ROWS).json()["url"], owner.api.get(f"{api}uploads/").json()["count"]) == (first.json()["url"], 2)
    assert (send(ROWS.head(70)).status_code, send(ROWS, append=True).status_code, File.objects.count()) == (409, 409, 2)


def test_an_upload_that_does_not_match_its_checksum_is_refused(owner, api):
    refused = owner.api.post(f"{api}uploads/", {"file": SimpleUploadedFile("a.csv", b"a\n1\n"), "sha256": "0" * 64})
    assert (refused.status_code, File.objects.count()) == (409, 1)
