"""The clients that portals and researchers already have, against the running server."""

import io
from datetime import date, datetime, time

import pandas as pd
import pytest
from openpyxl import Workbook

TITLE = 'Bäche & <Flüsse> "2024"'
SEMICOLONS = "Code;Höhe (m);Tag;Land;Gemessen;=Rest\n" + "".join(
    f"00{i};{i},5;{13 + i}.01.2024;NA;2024-01-0{i}T10:30:00;{i if i > 1 else ''}\n" for i in range(1, 7)
)
FIRST = ["001", 1.5, date(2024, 1, 14), "NA", datetime(2024, 1, 1, 10, 30), None]
SHEETS = {
    "Plots & beds": [["plot", "wet", "at"], *([f"p{i}", i % 2 == 0, time(9, i)] for i in range(5))],
    "Yields": [["year", "tonnes"], *([2000 + i, i + 0.25] for i in range(4))],
}


def workbook():
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in SHEETS.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.fixture(scope="module")
def slug(service):
    slug = service.create(TITLE)
    files = {"bäche 1.csv": SEMICOLONS.encode("cp1252"), "farm.xlsx": workbook(), "notes.txt": b"Measured by hand."}
    sent = service.api.post(f"/api/v1/datasets/{slug}/uploads/", files=[("file", one) for one in files.items()])
    assert service.outcome(sent.json()["url"])["state"] == "ready"
    return slug


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize(("method", "prefix"), [("GET", "oai_dc"), ("POST", "datacite")])
def test_sickle_harvests(service, slug, method, prefix):
    from sickle import Sickle, oaiexceptions

    gone = service.create("Soon private")
    service.api.patch(f"/api/v1/datasets/{gone}/", json={"visibility": "private"}).raise_for_status()
    client = Sickle(f"{service.url}/oai", http_method=method)
    assert client.Identify().baseURL == f"{service.url}/oai"
    assert "organisation:admin" in [one.setSpec for one in client.ListSets()]
    records = list(client.ListRecords(metadataPrefix=prefix, set="organisation:admin"))
    [ours] = [one for one in records if not one.deleted and one.metadata["title"] == [TITLE]]
    assert any(one.deleted for one in records)
    assert client.GetRecord(identifier=ours.header.identifier, metadataPrefix=prefix).metadata["title"] == [TITLE]
    with pytest.raises(oaiexceptions.CannotDisseminateFormat):
        client.ListRecords(metadataPrefix="marc")


@pytest.mark.parametrize("get_only", [False, True])
def test_ckanapi_reads(service, slug, get_only):
    import ckanapi

    with ckanapi.RemoteCKAN(service.url, get_only=get_only) as remote:
        ckan = remote.action
        package = ckan.package_show(id=slug)
        assert (package["title"], package["num_resources"]) == (TITLE, 3)
        assert ckan.package_show(id=package["id"])["name"] == slug
        assert ckan.package_search(q="bäche")["results"][0]["name"] == slug
        notes = ckan.resource_show(id=package["resources"][2]["id"])
        assert service.anonymous.get(notes["url"]).content == b"Measured by hand."
        assert ckan.organization_show(id=package["owner_org"])["name"] in ckan.organization_list()
        names = ckan.package_list()
        paged = [ckan.package_search(rows=5, start=at, sort="id asc")["results"] for at in range(0, len(names), 5)]
        assert sorted(one["name"] for page in paged for one in page) == sorted(names)
        with pytest.raises(ckanapi.NotFound):
            ckan.package_show(id="never")
        with pytest.raises(ckanapi.ValidationError):
            ckan.package_show()


def test_mlcroissant_loads_the_rows(service, slug, tmp_path, monkeypatch):
    import mlcroissant
    from mlcroissant._src.core import constants

    monkeypatch.setattr(constants, "DOWNLOAD_PATH", type(constants.DOWNLOAD_PATH)(tmp_path))
    dataset = mlcroissant.Dataset(f"{service.url}/datasets/{slug}/croissant.json")
    assert dataset.metadata.name == TITLE

    def rows(name):
        return [[v.decode() if isinstance(v, bytes) else v for v in row.values()] for row in dataset.records(name)]

    streams = rows("bache-1")
    assert (len(streams), streams[0]) == (6, [*FIRST[:2], pd.Timestamp(FIRST[2]), *FIRST[3:]])
    assert [rows("farm-plots-beds"), rows("farm-yields")] == [sheet[1:] for sheet in SHEETS.values()]


def test_frictionless_validates_and_reads(service, slug):
    from frictionless import Package

    package = Package(f"{service.url}/datasets/{slug}/versions/1.0.0/datapackage.json")
    report = package.validate()
    assert report.valid, report.flatten(["type", "note"])
    streams, *sheets = ([row.to_list() for row in one.read_rows()] for one in package.resources[:3])
    assert (len(streams), streams[0]) == (6, FIRST)
    assert sheets == [sheet[1:] for sheet in SHEETS.values()]
    assert package.resources[3].read_bytes() == b"Measured by hand."


def test_pandas_reads_a_download(service, slug):
    address = service.anonymous.get(f"/datasets/{slug}/schemaorg.jsonld").json()["distribution"][0]["contentUrl"]
    as_uploaded = pd.read_csv(address, sep=";", decimal=",", encoding="cp1252")
    assert as_uploaded["Höhe (m)"].tolist() == pd.read_csv(f"{address}?format=csv")["Höhe (m)"].tolist()
    assert as_uploaded["Höhe (m)"].sum() == 24
