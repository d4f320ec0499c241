"""Harvesting, from servers that the tests start."""

import json
from datetime import timedelta
from itertools import count

import pytest
from django.db import transaction
from django.test import override_settings
from django.utils import timezone
from pyshacl import validate
from rdflib import DCTERMS, PROV, Graph, Namespace

from fairline.catalogue.licences import recognised_licence
from fairline.catalogue.models import Change, Dataset, HarvestSource, Job
from fairline.exchange.harvest import listing
from fairline.exchange.harvest.ckan import SEARCH
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, body_of
from tests.support.feeds import KINDS, PREFIXES, Portal, open_data_record, turtle
from tests.support.needs import public_data
from tests.support.servers import scripted_server

FEED = "/catalog.ttl"
SOURCES = "/api/v1/organisations/owner/harvests/"
DCAT = Namespace("http://www.w3.org/ns/dcat#")
HYDRA = Namespace("http://www.w3.org/ns/hydra/core#")
REAL_FEEDS = {
    "alessandria.rdf": 5,
    "unibo-ckan.rdf": 12,
    "datagouv-udata.rdf": 2,
    "evian-arcgis.data.json": 8,
    "philadelphia.data.json": 402,
    "argentina-justicia.data.json": 18,
    "envidat.package_search.json": 2,
}


class Harvester:
    def __init__(self, owner, server):
        self.owner, self.server, self.address = owner, server, None

    def add(self, url, **choices):
        response = self.owner.post(SOURCES, url=url, **choices)
        assert response.status_code == 201, response.content
        self.address = response["Location"]
        return self.owner.outcome(response.json()["last_run"]["url"])

    def run(self, answer=None):
        if answer is not None:
            body = answer if isinstance(answer, bytes) or callable(answer) else json.dumps(answer).encode()
            self.server.answer = body if callable(body) else lambda _: (200, {}, body)
        if not self.address:
            return self.add(self.server.url + "/feed")
        return self.owner.outcome(self.owner.post(self.address + "runs/").json()["url"])


@pytest.fixture
def harvester(owner, settings):
    settings.ALLOWED_NETWORKS = ["127.0.0.1"]
    with scripted_server(None) as server:
        yield Harvester(owner, server)


def public_slugs():
    return sorted(Dataset.objects.filter(visibility="public").values_list("slug", flat=True))


def everything():
    return list(Dataset.objects.order_by("pk").values()), Change.objects.count()


def published(get):
    address = "/catalog.ttl"
    while address:
        graph = Graph().parse(data=get(str(address)), format="turtle")
        yield graph
        address = next(graph.objects(None, HYDRA.next), None)


def assert_conforming(client, datasets):
    shapes, listed = Graph(), 0
    for name in ("shapes.ttl", "range.ttl"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}"))
    for graph in published(lambda address: body_of(client.get(address))):
        conforms, _, report = validate(graph, shacl_graph=shapes)
        assert conforms, report[:3000]
        listed += len(set(graph.objects(None, DCAT.dataset)))
    assert listed == datasets


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_mapped_and_then_followed(harvester, client, kind):
    portal = Portal(kind, 5)
    report = harvester.run(portal)
    assert (report["state"], report["created"], report["problems"]) == ("done", 5, [])
    shown = client.get(f"{DATASETS}river-3/").json()
    expected = {
        "description": "Hourly **levels** of the river.",
        "keywords": ["river", "water"],
        "themes": ["ENVI"],
        "license": "CC-BY-4.0",
        "frequency": "MONTHLY",
        "languages": ["DEU"],
        "starts": "2020-01-01",
        "ends": "2021-02-28",
        "area": [6, 46, 7, 47.5],
        "contacts": [{"name": "Desk", "email": "desk@example.org"}],
    }
    assert {name: shown[name] for name in expected} == expected
    remote = shown["remote"]
    assert (remote["publisher"], remote["modified"]) == ("Water Board", "2024-03-01T10:00:00+00:00")
    assert remote["source"] == harvester.server.url + "/feed"
    assert [(file["format"], bool(file["download_url"])) for file in remote["files"]] == [("CSV", True), ("WMS", False)]

    before = everything()
    assert harvester.run()["unchanged"] == 5
    assert everything() == before

    portal.titles[0] = "Renamed"
    title = portal.titles.pop(3)
    report = harvester.run()
    assert (report["updated"], report["gone"], report["unchanged"]) == (1, 1, 3)
    assert client.get(f"{DATASETS}river-0/").json()["title"] == "Renamed"
    assert client.get(f"{DATASETS}river-3/").status_code == 404
    assert harvester.owner.api.get(f"{DATASETS}river-3/").json()["remote"]["gone"]

    portal.titles[3] = title
    assert harvester.run()["created"] == 0
    assert client.get(f"{DATASETS}river-3/").json()["remote"] == remote


def test_the_feed_follows_a_harvest(harvester, client):
    portal = Portal("ttl", 2)
    harvester.run(portal)
    assert b"River 1" in body_of(client.get("/catalog.ttl"))
    portal.titles = {0: "Renamed"}
    harvester.run()
    feed = body_of(client.get("/catalog.ttl"))
    assert (b"Renamed" in feed, b"River 1" in feed) == (True, False)
    assert Change.everything.filter(kind=Change.Kind.HIDDEN, slug="river-1").exists()


def without_length(request):
    request.send_response(200)
    request.end_headers()
    request.wfile.write((PREFIXES + turtle(0, "River 0")).encode())


def test_a_fetch_that_goes_wrong_deletes_nothing(harvester, monkeypatch):
    monkeypatch.setattr(listing, "MOST_PAGES", 8)
    portal, numbers = Portal("ttl", 5), count(100)
    harvester.run(portal)
    before, xml = everything(), Portal("rdf", 5, 5).page(0)
    endless = PREFIXES + '{} [] hydra:next "?more" .'
    mishaps = [
        ("status 503", lambda _: (503, {}, b"")),
        ("Page 2", lambda request: (500, {}, b"") if "start" in request.path else portal(request)),
        ("cut off", lambda _: (200, {"Content-Length": 10**6}, portal.page(0))),
        ("cut off", xml[: xml.index(b"</rdf:Description>", len(xml) // 2) + 18]),
        ("not valid JSON", Portal("data.json", 5).page(0)[:-40]),
        ("length", without_length),
        ("repeats", portal.page(0)),
        ("limits", lambda _: (200, {}, endless.format(turtle(next(numbers), "More")).encode())),
        ("counts 5", (PREFIXES + turtle(0, "River 0") + "[] hydra:totalItems 5 .").encode()),
        ("does not describe", (PREFIXES + turtle(0, "River 0") + "[] dcat:dataset <urn:x:1> .").encode()),
        ("suddenly", {"dataset": []}),
        ("suddenly", {"dataset": [{}, 7]}),
        ("empty", b""),
        ("web page", b"<!DOCTYPE html><html>Back soon</html>"),
        ("CKAN", {"success": False, "error": {}}),
        ("no DCAT", {"message": "Hello"}),
        ("entities", b'<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r a="&b;"/>'),
        ("never fetched", {"@context": [f"{harvester.server.url}/context"], "@graph": []}),
    ]
    for cause, answer in mishaps:
        report = harvester.run(answer)
        assert cause in report["error"] + report["warning"]
        assert report["state"] in ("failed", "partial")
        assert everything() == before, cause
    assert "/context" not in [request.path for request in harvester.server.requests]


def test_bad_records_are_reported_and_the_rest_of_them_kept(harvester, client):
    bad = {
        "title": "T\x00\ud800" + "t" * 400,
        "description": '<p><a href="javascript:alert(1)">Here</a></p>',
        "landingPage": "javascript:alert(1)",
        "license": "Ask us",
        "modified": "last week",
        "temporal": "2021/2020",
        "distribution": [{"downloadURL": "file:///etc/hosts"}, {"downloadURL": "https://example.org/a b|c.csv"}],
    }
    names = [*open_data_record(0, ""), "landingPage", "creator", "issued"]
    odd = [7, True, [[]], {"a": {"b": 1}}, [None, 1e999, "²"], "{[", "0001-01-01T00:00+10:00"]
    others = [dict.fromkeys(names, value) | {"identifier": f"odd-{n}"} for n, value in enumerate(odd)]
    report = harvester.run({"dataset": [open_data_record(0, "") | bad, open_data_record(0, "Twin"), None, *others]})
    assert (report["state"], report["created"], report["skipped"]) == ("done", 1 + len(odd), 2)
    problems = " ".join(text for one in report["problems"] if one["record"] == "id-0" for text in one["problems"])
    for part in ("same identifier", "Title: cut", "Landing page", "Ask us", "last week", "ends before", "File without"):
        assert part in problems
    kept = Dataset.objects.get(remote__identifier="id-0")
    assert (kept.description, "landing_page" in kept.remote) == ("Here", False)
    assert [file["access_url"] for file in kept.remote["files"]] == ["https://example.org/a%20b%7Cc.csv"]
    assert client.get(DATASETS).json()["count"] == 1 + len(odd)
    assert_conforming(client, 1 + len(odd))


def test_peoples_own_datasets_are_neither_touched_nor_copied(harvester, client):
    harvester.owner.create("River 0")
    own = list(Dataset.objects.values())
    assert harvester.run(body_of(client.get("/catalog.ttl")))["skipped"] == 1
    echo = turtle(9, "Echo") + "<https://portal.example.org/9> <http://www.w3.org/ns/adms#identifier> [ "
    echo += f'<http://www.w3.org/2004/02/skos/core#notation> "urn:uuid:{own[0]["uuid"]}" ] .'
    report = harvester.run((PREFIXES + turtle(0, "River 0") + echo).encode())
    assert (report["created"], report["skipped"]) == (1, 1)
    assert harvester.run((PREFIXES + turtle(1, "Other")).encode())["gone"] == 1
    assert list(Dataset.objects.filter(slug="river-0").values()) == own


def with_page(number, title):
    subject = f"<https://portal.example.org/{number}>"
    return f"{PREFIXES}{turtle(number, title)} {subject} <{DCAT.landingPage}> {subject} .".encode()


def passed_on(feed, client, by, to, path=FEED):
    """What the catalogue `by` publishes after harvesting this feed. This one plays its part, and then forgets it."""
    with transaction.atomic():
        Dataset.objects.all().delete()
        to.server.answer = lambda _: (200, {}, feed)
        with override_settings(BASE_URL=f"https://{by}.example.org"):
            Harvester(to.owner, to.server).add(f"{to.server.url}/{by}")
            published = body_of(client.get(path))
        transaction.set_rollback(True)
    return published


def ring_of(harvester, client, paths):
    """Two more catalogues pass on what this one publishes, and it harvests the second. Each is read at its path."""
    second = passed_on(body_of(client.get(paths[0])), client, "b", harvester, paths[1])
    third = passed_on(second, client, "c", harvester, paths[2])
    ring = Harvester(harvester.owner, harvester.server)
    harvester.server.answer = lambda _: (200, {}, third)
    report = ring.add(f"{harvester.server.url}/ring")
    assert (report["listed"], report["skipped"], public_slugs()) == (1, 1, ["river"])
    return ring, third


@pytest.mark.parametrize("paths", [(FEED, FEED, FEED), (SEARCH, SEARCH, SEARCH), (SEARCH, FEED, SEARCH)])
def test_a_dataset_that_comes_round_again_is_not_copied_and_does_not_outlive_its_origin(harvester, client, paths):
    harvester.run(with_page(0, "River"))
    ring, third = ring_of(harvester, client, paths)
    harvester.run(with_page(1, "Other"))
    assert (ring.run(third)["skipped"], public_slugs()) == (1, ["other"])


@pytest.mark.parametrize("own", [True, False], ids=["our own", "a copy without a page"])
def test_other_datasets_are_known_too_when_they_come_round_through_ckan(harvester, client, settings, own):
    settings.BASE_URL = "https://a.example.org"
    harvester.owner.create("River") if own else harvester.run((PREFIXES + turtle(0, "River")).encode())
    ring_of(harvester, client, [SEARCH] * 3)


def test_a_copy_at_second_hand_gives_way_to_one_from_the_origin(harvester, client):
    river = with_page(0, "River")
    second = passed_on(river, client, "b", harvester)
    assert [harvester.run(second)[count] for count in ("created", "unchanged")] == [1, 1]
    harvester.server.answer = lambda _: (200, {}, river)
    assert Harvester(harvester.owner, harvester.server).add(f"{harvester.server.url}/origin")["created"] == 1
    assert (harvester.run(second)["gone"], len(public_slugs())) == (1, 1)


def test_a_ckan_portal_is_found_from_its_home_page(harvester):
    portal, home = Portal("ckan", 3), b'<!DOCTYPE html><meta name="generator" content="ckan 2.11">'
    harvester.server.answer = lambda request: portal(request) if "package_search" in request.path else (200, {}, home)
    assert harvester.add(harvester.server.url)["created"] == 3
    assert Dataset.objects.get(slug="river-2").remote["landing_page"] == f"{harvester.server.url}/dataset/river-2"


def test_a_source_runs_on_its_schedule_until_it_is_removed(harvester):
    def a_day_passes():
        past = timezone.now() - timedelta(seconds=1)
        HarvestSource.objects.exclude(next_run=None).update(next_run=past)
        Job.objects.filter(kind=Job.Kind.HARVEST_TIMER).update(not_before=past)
        work()

    portal = Portal("data.json", 1)
    harvester.run(portal)
    for number in (1, 2):
        portal.titles[number] = f"River {number}"
        a_day_passes()
    assert public_slugs() == ["river-0", "river-1", "river-2"]
    assert harvester.owner.api.delete(harvester.address).status_code == 204
    a_day_passes()
    assert (public_slugs(), len(harvester.server.requests)) == ([], 3)
    harvester.add(harvester.server.url + "/feed")
    assert public_slugs() == ["river-0", "river-1", "river-2"]


def test_bad_sources_are_refused(harvester, settings):
    for url in ("file:///etc/hosts", "https://me:secret@example.org/", "portal"):
        assert harvester.owner.post(SOURCES, url=url).status_code == 400
    settings.ALLOWED_NETWORKS = []
    assert "private address" in harvester.run(Portal("ttl", 1))["error"]
    assert harvester.owner.post(SOURCES, url=harvester.server.url + "/feed").status_code == 409


def test_a_private_source_publishes_nothing(harvester):
    harvester.server.answer = Portal("ttl", 1)
    assert harvester.add(harvester.server.url, private=True)["created"] == 1
    assert public_slugs() == []


def test_what_a_run_would_overwrite_is_refused(harvester):
    harvester.run(Portal("ttl", 1))
    api, address = harvester.owner.api, f"{DATASETS}river-0/"
    for change in ({"title": "Mine"}, {"visibility": "private"}):
        response = api.patch(address, change, content_type="application/json")
        assert (response.status_code, b"is harvested from" in response.content) == (409, True)
    response = api.post(address + "uploads/", {"remove": "a.csv"})
    assert (response.status_code, b"is harvested from" in response.content) == (409, True)
    assert harvester.owner.edit("river-0", title="River 0", remote={})["remote"]


def test_the_pages_add_run_report_and_remove(harvester, client):
    browser, url = harvester.owner.browser, harvester.server.url
    record = open_data_record(0, "<i>River</i>") | {"modified": "last week"}
    harvester.server.answer = lambda _: (200, {}, json.dumps([record]).encode())
    form = {"add": "", "every_hours": 0}
    assert "no web address" in browser.post("/organisations/owner/harvests/", form | {"url": "portal"}).text
    page = browser.post("/organisations/owner/harvests/", form | {"url": url})["Location"]
    work()
    assert all(part in browser.get(page).text for part in ("1 new", "last week", "&lt;i&gt;River"))
    overview = client.get(Dataset.objects.get().get_absolute_url()).text
    assert all(part in overview for part in (f'Harvested from <a href="{url}"', "Water Board", "example.org/0.csv"))
    assert [client.get(DATASETS, {"format": name}).json()["count"] for name in ("WMS", "PDF")] == [1, 0]
    browser.post(page, {"run": ""})
    work()
    assert "1 unchanged" in browser.get(page).text
    assert "None yet" in browser.post(page, {"remove": ""}, follow=True).text
    work()
    assert public_slugs() == []


def test_licences_are_recognised_but_never_guessed():
    expected = {
        "http://creativecommons.org/licenses/by-nc-sa/4.0/deed.it": "CC-BY-NC-SA-4.0",
        "https://creativecommons.org/licenses/by/3.0/de/": "CC-BY-3.0-DE",
        "http://publications.europa.eu/resource/authority/licence/CC_BYNCND_4_0": "CC-BY-NC-ND-4.0",
        "https://w3id.org/italia/controlled-vocabulary/licences/A31_CCBYSA40": "CC-BY-SA-4.0",
        "Creative Commons Attribution-NonCommercial 4.0": "CC-BY-NC-4.0",
        "https://spdx.org/licenses/MIT.html": "MIT",
        "Open Data Commons Open Database License (ODbL)": "ODbL-1.0",
        "cc-zero": "CC0-1.0",
        "Creative Commons Attribution": "",
        "https://example.org/licences/mit": "",
    }
    assert {given: recognised_licence(given) for given in expected} == expected


def test_real_portals_are_harvested_twice_and_published_conformingly(harvester, client):
    feeds = public_data("feeds")
    harvester.server.answer = lambda request: (200, {}, (feeds / request.path[1:].partition("?")[0]).read_bytes())
    for name, datasets in REAL_FEEDS.items():
        report = harvester.add(f"{harvester.server.url}/{name}")
        # The CKAN answer is only the first two of 858.
        assert (report["created"], report["state"]) == (datasets, "partial" if "envidat" in name else "done"), name
        before = everything()
        assert harvester.run()["unchanged"] == datasets
        assert everything() == before
    assert_conforming(client, sum(REAL_FEEDS.values()))


def test_one_fairline_harvests_another_with_its_version_links(harvester, client, service):
    def version_links(pages):
        names = (DCAT.previousVersion, PROV.wasRevisionOf, PROV.wasDerivedFrom, PROV.alternateOf, DCTERMS.replaces)
        found = (triple for graph in pages for name in names for triple in graph.triples((None, name, None)))
        return {triple for triple in found if "#" not in triple[0]}  # columns have links too

    service.wait_for_demo()
    theirs = list(published(lambda address: service.anonymous.get(address).content))
    report = harvester.add(f"{service.url}/catalog.ttl")
    assert report["state"] == "done"
    assert report["created"] == sum(len(set(graph.objects(None, DCAT.dataset))) for graph in theirs)
    assert version_links(published(lambda address: body_of(client.get(address)))) >= version_links(theirs) != set()
    versioned = next(one for one in Dataset.objects.all() if len(one.remote.get("versions", [])) > 1)
    assert versioned.remote["current"] in client.get(versioned.get_absolute_url()).text
