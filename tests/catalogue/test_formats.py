"""The formats and protocols for portals, with awkward text among the data."""

import hashlib
import io
import json
import zipfile
from urllib.parse import unquote

import pytest
import rdflib
from django.test import Client
from lxml import etree, html
from requests.utils import parse_header_links

from fairline.catalogue.models import Dataset, DownloadCount
from fairline.provenance import oai
from fairline.provenance.formats import sitemap
from tests.support.catalogue import DATASETS, body_of
from tests.support.schemas import texts, valid_xml

pytestmark = pytest.mark.django_db

TITLE = 'Žluť </script><!-- & "Δ" ]]> 数据 🌍'
ORCID = "0000-0002-1825-0097"
NAME = "höhe #1 & 50%.csv"
DESCRIBED = {
    "description": "A bell \x07 and </script><b>",
    "keywords": ["air & water", "x"],
    "themes": ["ENVI"],
    "creators": [{"name": "Josiah Carberry", "orcid": ORCID}, {"name": "Office of <Things>"}],
    "languages": ["DEU"],
    "starts": "2020-01-01",
    "place": "Köln",
    "area": [6.7, 50.8, 7.2, 51.1],
    "documentation": ["https://example.org/a?b=ü&c"],
}


def table(rows=20):
    return ("plot,height\n" + "".join(f"{i},{i * 7 % 11}\n" for i in range(rows))).encode()


@pytest.fixture
def slug(owner):
    slug = owner.create(TITLE, **DESCRIBED)
    assert owner.upload(slug, table(), NAME)["state"] == "ready"
    return slug


def ask(**arguments):
    return valid_xml(Client().get("/oai", arguments).content)


def harvest(**arguments):
    page = ask(verb="ListIdentifiers", **arguments)
    headers = [(texts(one, "identifier")[0][-36:], one.get("status")) for one in page.iter("{*}header")]
    token = next(iter(texts(page, "resumptionToken")), None)
    return headers + (harvest(resumptionToken=token) if token else [])


def uuid_of(slug):
    return str(Dataset.objects.get(slug=slug).uuid)


def test_a_landing_page_carries_schema_org_and_signposts(slug, client, settings):
    response = client.get(f"/datasets/{slug}/versions/1.0.0")
    [script] = html.fromstring(response.content).xpath("//script[@type='application/ld+json']")
    graph, schema = rdflib.Graph().parse(data=script.text, format="json-ld"), rdflib.Namespace("https://schema.org/")
    page = rdflib.URIRef(f"{settings.BASE_URL}/datasets/{slug}/versions/1.0.0")
    assert "<" not in script.text
    assert str(graph.value(page, schema.name)) == TITLE
    assert {str(graph.value(one, schema.name)) for one in graph[page : schema.variableMeasured]} == {"plot", "height"}
    links = parse_header_links(response["Link"])
    targets = {one["rel"]: one["url"] for one in links}
    assert (targets["cite-as"], targets["author"]) == (str(page), f"https://orcid.org/{ORCID}")
    for one in links:
        if one["rel"] in ("describedby", "item", "linkset"):
            assert client.get(one["url"])["Content-Type"].startswith(one["type"])
    assert body_of(client.get(client.get(targets["linkset"]).json()["linkset"][0]["item"][0]["href"])) == table()


def test_links_that_would_overflow_the_header_are_in_the_linkset(owner, client):
    owner.upload(slug := owner.create(), {f"{'n' * 200}{i}.txt": b"note %d" % i for i in range(12)})
    assert 'rel="item"' not in client.get(f"/datasets/{slug}")["Link"]
    assert len(client.get(f"/datasets/{slug}/linkset.json").json()["linkset"][0]["item"]) == 12


def test_a_restricted_dataset_shows_nothing_of_its_data(owner, slug, client):
    owner.edit(slug, visibility="restricted")
    addresses = [f"/datasets/{slug}{end}" for end in ("", "/schemaorg.jsonld", "/linkset.json", "/datacite.xml")]
    for address in [*addresses, f"/api/3/action/package_show?id={slug}"]:
        response = client.get(address)
        shown = response.content.decode() + response.get("Link", "")
        assert response.status_code == 200
        assert not [one for one in ('"plot"', hashlib.sha256(table()).hexdigest(), "/files/") if one in shown], address


def test_the_metadata_tab_links_to_formats_that_answer(owner, slug, client):
    for one, count in ((slug, 11), (owner.create("Empty"), 8)):
        links = html.fromstring(client.get(f"/datasets/{one}/metadata").content).xpath("//p[@class='chips']/a/@href")
        assert len(links) >= count
        assert {client.get(address).status_code for address in links} == {200}


def test_a_crate_has_the_files_and_their_provenance(owner, slug, client):
    owner.upload(slug, table(22), NAME)
    response = client.get(f"/datasets/{slug}/ro-crate.zip")
    assert response.streaming
    assert DownloadCount.objects.get().count == 1
    crate = zipfile.ZipFile(io.BytesIO(body_of(response)))
    entities = {one["@id"]: one for one in json.loads(crate.read("ro-crate-metadata.json"))["@graph"]}
    data, provenance = (one["@id"] for one in entities["./"]["hasPart"])
    assert (entities["./"]["name"], entities["./"]["version"]) == (TITLE, "1.1.0")
    assert crate.read(unquote(data)) == table(22)
    assert entities[data]["sha256"] == hashlib.sha256(table(22)).hexdigest()
    assert entities[entities["#release"]["object"][0]["@id"]]["version"] == "1.0.0"
    assert (None, rdflib.PROV.wasRevisionOf, None) in rdflib.Graph().parse(data=crate.read(provenance))


def test_the_sitemap_lists_what_anyone_may_find_and_splits_when_large(owner, client, monkeypatch):
    listed = [owner.create(title, visibility) for title, visibility in (("A", "public"), ("B", "restricted"))]
    owner.create("C", "private")

    def locations(address):
        return texts(etree.fromstring(client.get(address).content), "loc")

    address = client.get("/robots.txt").text.split("Sitemap: ")[1].strip()
    assert [one.rpartition("/")[2] for one in locations(address)] == listed
    monkeypatch.setattr(sitemap, "MOST_ADDRESSES", 1)
    assert [one.rpartition("/")[2] for page in locations(address) for one in locations(page)] == listed
    assert client.get(address + "?page=3").status_code == 404


def test_oai_replies_pass_the_schemas(owner, slug, client):
    owner.create("Bare", license="")
    owner.create("Closed", "restricted")
    remote = {
        "publisher": "Elsewhere",
        "license_url": "https://example.org/ü",
        "files": [{"name": "a", "access_url": ""}],
    }
    Dataset.objects.filter(slug=owner.create("Harvested", license="")).update(remote=remote)
    for verb in ("Identify", "ListSets", "ListMetadataFormats"):
        assert ask(verb=verb).find(f"{{*}}{verb}") is not None
    for prefix in ("oai_dc", "datacite"):
        page = ask(verb="ListRecords", metadataPrefix=prefix)
        assert texts(page, "title") == [TITLE, "Bare", "Closed", "Harvested"]
        one = {"verb": "GetRecord", "metadataPrefix": prefix, "identifier": texts(page, "identifier")[0]}
        assert texts(valid_xml(client.post("/oai", one).content), "title") == [TITLE]
    assert texts(valid_xml(client.get(f"/datasets/{slug}/versions/1.0.0/datacite.xml").content), "language") == ["de"]


def test_oai_pages_selects_and_tells_of_deletions(owner, outsider, monkeypatch):
    monkeypatch.setattr(oai, "PAGE_SIZE", 2)
    slugs = [owner.create(f"Set {i}", themes=["ENVI"] * (i == 3)) for i in range(4)] + [outsider.create("Other")]
    owner.create("Never listed", "private")
    uuids = list(map(uuid_of, slugs))
    assert harvest(metadataPrefix="oai_dc") == [(one, None) for one in uuids]
    assert harvest(metadataPrefix="oai_dc", set="theme:ENVI") == harvest(metadataPrefix="oai_dc", set="theme")
    assert harvest(metadataPrefix="oai_dc", set="theme") == [(uuids[3], None)]
    assert harvest(metadataPrefix="oai_dc", set="organisation:outsider") == [(uuids[4], None)]
    Dataset.objects.update(modified="2020-05-05T10:00:00.5Z")
    for day in ("2020-05-05", "2020-05-05T10:00:00Z"):
        assert len(harvest(metadataPrefix="oai_dc", **{"from": day, "until": day})) == 5
    owner.edit(slugs[1], visibility="private")
    assert harvest(metadataPrefix="oai_dc", **{"from": "2020-05-06"}) == [(uuids[1], "deleted")]
    assert [status for _, status in harvest(metadataPrefix="oai_dc")] == [None, "deleted", None, None, None]
    gone = ask(verb="GetRecord", metadataPrefix="datacite", identifier=f"oai:testserver:{uuids[1]}")
    assert (gone.find(".//{*}header").get("status"), texts(gone, "title")) == ("deleted", [])


def test_oai_errors(owner, client):
    hidden, listing = uuid_of(owner.create(visibility="private")), "verb=ListRecords&metadataPrefix=oai_dc"
    cases = {
        "badVerb": ["", "verb=Nope", "verb=Identify&verb=Identify"],
        "badArgument": [
            *("verb=Identify&x%00=1", "verb=ListRecords", f"{listing}&resumptionToken=a", f"{listing}&set=a&set=b"),
            *(f"{listing}&from=2020-02-30", f"{listing}&from=2020-01-01&until=2021-01-01T00:00:00Z"),
            *(f"{listing}&from=2021-01-01&until=2020-01-01", "verb=ListMetadataFormats&identifier=%25%22"),
        ],
        "cannotDisseminateFormat": ["verb=ListRecords&metadataPrefix=marc"],
        "idDoesNotExist": [
            f"verb=GetRecord&metadataPrefix=oai_dc&identifier=oai:testserver:{hidden}",
            "verb=ListMetadataFormats&identifier=nothing",
        ],
        "noRecordsMatch": [listing, f"{listing}&set=nothing", f"{listing}&until=9999-12-31"],
        "badResumptionToken": ["verb=ListRecords&resumptionToken=%00ü", "verb=ListSets&resumptionToken=a"],
    }
    for code, queries in cases.items():
        for query in queries:
            assert valid_xml(client.get(f"/oai?{query}").content).find("{*}error").get("code") == code, query


def test_ckan_search_understands_what_harvesters_and_people_ask(owner, outsider, slug, client):
    rivers = outsider.create("River levels", keywords=["Water"], license="CC0-1.0")
    hidden = owner.create("River secrets", "private")
    Dataset.objects.filter(slug=slug).update(modified="2020-01-01T00:00:00Z")

    def search(**asked):
        return client.get("/api/3/action/package_search", asked)

    cases = {
        "metadata_modified:[2021-01-01T00:00:00.123456Z TO *]": {rivers},
        "organization:owner OR organization:outsider metadata_modified:[* TO NOW-2DAYS]": {slug},
        "-organization:owner +dataset_type:dataset": {rivers},
        'tags:(water OR "air & water")': {slug, rivers},
        "res_format:csv AND groups:envi": {slug},
        "license_id:CC0-1.0 rivers": {rivers},
        "River - levels": {rivers},
        "*:*": {slug, rivers},
    }
    for text, expected in cases.items():
        for name in ("q", "fq"):
            assert {one["name"] for one in search(**{name: text}).json()["result"]["results"]} == expected, text
    facets = search(rows=0, **{"facet.field": '["organization", "res_format"]'}).json()["result"]["facets"]
    assert facets == {"organization": {"owner": 1, "outsider": 1}, "res_format": {"CSV": 1}}
    for wrong in ({"fq": "colour:red"}, {"fq": "(a"}, {"q": "a OR"}, {"sort": "x"}, {"rows": "-1"}, {"q": "\0"}):
        assert search(**wrong).status_code in (400, 409), wrong
    assert owner.api.get(f"{DATASETS}{hidden}/").status_code == 200
    assert client.get("/api/3/action/package_show", {"id": hidden}).status_code == 404
