"""Reading options, rules, rows and the quality page, in the catalogue."""

import json
from io import BytesIO

import polars as pl
import pytest
from rdflib import Graph

from tests.support.catalogue import DATASETS, body_of
from tests.support.samples import readings, with_cell

CITIES = b"city,people,founded\nOslo,700,1040-01-01\nBern,,1191-01-01\nRiga,600,1201-01-01\nBergen,290,1070-01-01\n"


def profile_of(owner, upload):
    return owner.api.get(upload["files"][0]["profile_url"]).json()


def types_of(owner, upload):
    return [column["type"] for column in profile_of(owner, upload)["columns"]]


def first_row(owner, upload):
    return owner.api.get(upload["files"][0]["download_url"] + "/rows/").json()["results"][0]


def test_an_option_given_once_is_kept_until_a_file_contradicts_it(owner):
    slug = owner.create()
    owner.upload(slug, b"day,n\n01/02/2024,1\n", date_order="dmy", missing="-200")
    second = owner.upload(slug, b"day,n\n03/04/2024,-200\n", confirm=True)
    third = owner.upload(slug, b"day,other\n05/06/2024,12/31/2024\n", confirm=True)
    assert first_row(owner, second) == {"day": "2024-04-03", "n": None}
    assert first_row(owner, third)["day"] == "2024-05-06"


def test_a_new_version_is_read_the_way_the_last_one_was(owner):
    slug = owner.create()
    owner.upload(slug, b"day;zip;size;gone\n31/01/2024;01569;1,5;7\n")
    upload = owner.upload(slug, b"day;zip;size;gone\n01/02/2024;20095;1,200;\n")
    assert first_row(owner, upload) == {"day": "2024-02-01", "zip": "20095", "size": 1.2, "gone": None}
    assert types_of(owner, upload) == ["date", "text", "number", "integer"]
    assert profile_of(owner, upload)["findings"][0]["message"] == "gone has no values."


def test_proposed_rules_measure_consistency_and_hold_only_on_request(owner):
    slug = owner.create()
    owner.upload(slug, readings())
    negative = with_cell(readings(), 3, "sensor_1", -1)
    assert profile_of(owner, owner.upload(slug, negative))["quality"]["consistency"] == 399 / 400

    rules = owner.api.get(f"{DATASETS}{slug}/").json()["rules"] | {"conditions": ["sensor_0 < 1000"]}
    response = owner.browser.post(f"/datasets/{slug}/rules", {"rules": json.dumps(rules), "hold_on_broken_rules": "on"})
    assert response.status_code == 302
    held = owner.upload(slug, with_cell(readings(), 6, "sensor_0", 5000), confirm=True)
    assert [hold["message"] for hold in held["holds"]] == [
        "data.csv: sensor_0 < 1000 must hold: broken in 1 row, first in row 7."
    ]
    assert owner.upload(slug, readings())["state"] == "ready"


@pytest.mark.parametrize(
    ("query", "count", "numbers"),
    [
        ({"offset": 1, "limit": 2}, 4, [2, 3]),
        ({"offset": 10**12}, 4, []),
        ({"sort": "people"}, 4, [4, 3, 1, 2]),
        ({"sort": "people", "order": "desc", "limit": 2}, 4, [1, 3]),
        ({"where.city": "BER", "sort": "city"}, 2, [4, 2]),
        ({"where.people": ">=600", "where.founded": "<1100-01-01"}, 1, [1]),
        ({"where.people": "="}, 1, [2]),
        ({"where.city": "'; DROP (.*"}, 0, []),
    ],
)
def test_rows_are_paged_sorted_and_filtered(owner, client, query, count, numbers):
    upload = owner.upload(slug := owner.create(), CITIES)
    found = client.get(upload["files"][0]["download_url"] + "/rows/", query).json()
    assert (found["count"], found["row_numbers"]) == (count, numbers)
    cities = [["Oslo", "Bern", "Riga", "Bergen"][number - 1] for number in numbers]
    assert [row["city"] for row in found["results"]] == cities
    assert [
        cells[0][1] for _, cells in client.get(f"/datasets/{slug}/versions/1.0.0/data", query).context["rows"]
    ] == cities


@pytest.mark.parametrize(
    "query", [{"sort": "x"}, {"where.people": "many"}, {"where.founded": ">soon"}, {"limit": 10**6}, {"offset": -1}]
)
def test_a_bad_query_is_explained(owner, client, query):
    upload = owner.upload(slug := owner.create(), CITIES)
    for address in (upload["files"][0]["download_url"] + "/rows/", f"/datasets/{slug}/versions/1.0.0/data"):
        assert client.get(address, query).status_code == 400


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("csv", pl.read_csv),
        ("parquet", pl.read_parquet),
        ("jsonl", pl.read_ndjson),
        ("xlsx", lambda file: pl.read_excel(file, engine="openpyxl")),
    ],
)
def test_a_table_downloads_in_other_formats(owner, client, name, read):
    url = owner.upload(owner.create(), b"Title\n\na;b\n1,5;x\n2,5;y\n")["files"][0]["download_url"]
    response = client.get(url, {"format": name})
    assert f"data.{name}" in response["Content-Disposition"]
    assert read(BytesIO(body_of(response))).rows() == [(1.5, "x"), (2.5, "y")]
    assert client.get(url, {"format": "doc"}).status_code == 400


def test_users_text_stays_text_on_every_page_and_in_the_report(owner, client, command, saved, tmp_path):
    attack = "<script>alert(1)</script>"
    frame = readings(60).rename({"sensor_0": f"{attack}x"}).with_columns(pl.Series(attack, [attack, None, "<b>"] * 20))
    owner.upload(slug := owner.create(attack, description=attack), frame)
    pages = [client.get(f"/datasets/{slug}/versions/1.0.0{page}").text for page in ("", "/data", "/quality")]
    command("profile", saved(frame), "--html", tmp_path / "report.html")
    for html in [*pages, (tmp_path / "report.html").read_text()]:
        assert "&lt;script&gt;alert" in html
        assert attack not in html
        assert "<b>" not in html


def test_measures_are_published_as_dqv_to_those_who_may_read_the_data(owner, client):
    owner.upload(slug := owner.create(), CITIES)
    query = """SELECT ?value { ?file dqv:hasQualityMeasurement [
        dqv:isMeasurementOf <http://testserver/vocabulary#cellCompleteness> ; dqv:value ?value ] }"""

    def published():
        return [row.value.toPython() for row in Graph().parse(data=client.get("/catalog.ttl").content).query(query)]

    assert published() == [11 / 12]
    owner.edit(slug, visibility="restricted")
    assert published() == []
