import itertools
from datetime import date, datetime, timedelta

import polars as pl
import pytest
import rdflib
from django.utils import timezone
from pyshacl import validate
from rdflib import CSVW, DCAT, DCTERMS, FOAF, OWL, PROV, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic

from fairline.catalogue import changelog
from fairline.catalogue.listing import delisted
from fairline.catalogue.models import Change, Dataset, Job, Link, Listing, Rendering, Version
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.provenance import paging, renderings
from fairline.provenance.rdf import PREFIXES
from fairline.worker.runner import work
from tests.support.catalogue import body_of
from tests.support.needs import public_data
from tests.support.samples import csv, readings, row_percentages, without_tenth

HYDRA = Namespace("http://www.w3.org/ns/hydra/core#")
AS = Namespace("https://www.w3.org/ns/activitystreams#")
FL = Namespace("http://testserver/vocabulary#")
AWKWARD = "https://example.org/a|b/{ü}?q=100%&r=[1]#x#y"
DESCRIPTION = {
    "description": "Two\r\nlines .\n@prefix </rdf:RDF> ]]> \\",
    "keywords": ["a b", "<c>"],
    "themes": ["ENVI"],
    "creators": [{"name": "Harbour office", "orcid": "0000-0002-1825-0097"}],
    "contacts": [{"name": "Desk", "email": "a{b}@example.org"}],
    "starts": "2020-01-01",
    "ends": "2021-01-01",
    "place": "Fiji",
    "area": [177, -19, -178, -16],
    "frequency": "DAILY",
    "temporal_resolution": "PT15M",
    "spatial_resolution": 0.00001,
    "languages": ["ENG"],
    "provenance": "By gauge.",
    "doi": "10.1234/a<b>#c",
    "units": {"flow": "m³/s"},
} | {name: [AWKWARD] for name in ("documentation", "standards", "references", "legislation")}
OLD, NEW = "https://example.org/v/1", "https://example.org/v/2"
REMOTE = {
    "identifier": "abc 1",
    "iri": AWKWARD,
    "source": "https://example.org/catalog.ttl",
    "publisher": "Elsewhere",
    "landing_page": "no address",
    "issued": "2020-01-01",
    "modified": "some day",
    "license_url": "https://example.org/a licence",
    "files": [{}, {"download_url": AWKWARD, "media_type": "a b", "format": "Shape file", "size": -1, "sha256": "x"}],
    "versions": [
        {"iri": OLD},
        {"iri": NEW, "number": "2", "issued": "2021-01-01T10:00:00+02:00", "links": {"prov:wasRevisionOf": [OLD]}},
        {"iri": "http://testserver/datasets/empty", "title": "Not theirs to name"},
        {},
    ],
    "current": NEW,
}
FORMATS = {"text/turtle": "turtle", "application/ld+json": "json-ld", "application/rdf+xml": "xml"}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


def fetch(client, url, accept="text/turtle"):
    response = client.get(url, headers={"Accept": accept})
    return Graph().parse(data=response.content, format=FORMATS[response["Content-Type"].split(";")[0]])


def entries(graph):
    return sorted(entry.rsplit("/")[-1] for entry in graph.objects(None, DCAT.dataset))


def following(graph, relation=HYDRA.next):
    return next(map(str, graph.objects(None, relation)), None)


def pages(client, address):
    while address:
        yield (graph := fetch(client, address))
        address = following(graph)


def address_of(slug):
    return URIRef(f"http://testserver/datasets/{slug}")


def harvested(owner, remote):
    slug = owner.create("Harvested", license="")
    Dataset.objects.filter(slug=slug).update(remote=remote)
    return slug


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)


@pytest.fixture
def slug(owner):
    """A dataset with awkward text and one version of each relation."""
    slug = owner.create('Tides "<&>" \x0b ü', **DESCRIPTION)
    later = readings(60, seed=1, start=datetime(2025, 1, 1))
    cut = without_tenth(readings(60))
    for content in (
        readings(60),
        csv(readings(60)) + b"\n",
        cut,
        later,
        row_percentages(later),
        pl.DataFrame({"x": ["a"]}),
    ):
        assert owner.upload(slug, content, "a b#ü%.csv", confirm=True)["state"] == "ready"
    return slug


def test_each_relation_gets_its_own_links(client, slug):
    graph = fetch(client, f"/datasets/{slug}")
    numbers = ["1.0.0", "1.0.1", "1.1.0", "1.2.0", "2.0.0", "3.0.0"]
    versions = [URIRef(f"http://testserver/datasets/{slug}/versions/{number}") for number in numbers]

    assert [set(graph.predicates(new, old)) - {DCTERMS.replaces} for old, new in itertools.pairwise(versions)] == [
        {PROV.alternateOf, URIRef(f"{DCAT}previousVersion")},
        {PROV.wasRevisionOf, URIRef(f"{DCAT}previousVersion")},
        {URIRef(f"{DCAT}previousVersion")},
        {PROV.wasDerivedFrom},
        set(),
    ]
    assert len(list(graph.subject_objects(DCTERMS.replaces))) == 5
    assert list(graph.objects(None, URIRef(f"{DCAT}hasCurrentVersion"))) == versions[-1:]
    service = graph.value(graph.value(versions[1], PROV.wasGeneratedBy), PROV.wasAssociatedWith)
    assert (service, RDF.type, DCAT.DataService) in graph


def test_every_syntax_says_the_same(client, slug):
    for address in (f"/datasets/{slug}", f"/datasets/{slug}/versions/1.1.0", "/vocabulary"):
        turtle, *others = (fetch(client, address, accept) for accept in FORMATS)
        assert len(turtle) > 50
        assert all(isomorphic(turtle, other) for other in others)
        assert client.get(address)["Content-Type"].startswith("text/html")


def test_every_feed_page_passes_the_dcat_ap_shapes(client, owner, slug, small_pages):
    shapes, start = Graph(), timezone.now().date() - timedelta(1)
    for name in ("shapes.ttl", "range.ttl"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}"))
    withdraw_version(owner.user, slug, "1.0.1", "Wrong <gauge>.")
    owner.upload(owner.create("Guarded", "restricted", license=""), b"Words.", "notes")
    owner.create("Empty", embargo_until="2999-01-01")
    owner.edit(owner.create("Hidden"), visibility="private")
    harvested(owner, REMOTE)

    turtle = list(pages(client, f"/catalog.ttl?modified_since={start}"))
    for graph in turtle:
        conforms, _, report = validate(graph, shacl_graph=shapes)
        assert conforms, report
    assert sorted(itertools.chain(*map(entries, turtle))) == sorted([slug, "guarded", "empty", "harvested"])

    def content(graph):
        return {triple for triple in graph if not any("/catalog." in node and "after=" in node for node in triple)}

    renderings.render_missing()
    for suffix in ("ttl", "jsonld", "rdf"):
        stored = pages(client, f"/catalog.{suffix}?modified_since={start}")
        assert list(map(content, stored)) == list(map(content, turtle))


def test_every_term_is_defined_in_its_vocabulary(client, owner, slug):
    withdraw_version(owner.user, slug, "1.0.1", "Wrong.")
    harvested(owner, REMOTE)
    defined = fetch(client, "/vocabulary")
    for name in ("dcat3", "prov-o", "dqv", "csvw", "odrl22"):
        defined.parse(public_data(f"standards/vocab/{name}.ttl"))
    known = set(defined.subjects())
    lists = {"dct": DCTERMS, "foaf": FOAF, "owl": OWL, "rdf": RDF, "rdfs": RDFS, "skos": SKOS, "xsd": rdflib.XSD}
    known |= {node for terms in lists.values() for node in dir(terms)}
    for name in ("shapes", "range"):
        known |= Graph().parse(public_data(f"standards/dcat-ap-3.0.1/{name}.ttl")).all_nodes()
    checked = ("dcat", "prov", "dqv", "csvw", "odrl", "adms", "dcatap", "eli", *lists)
    namespaces = (str(FL), *(PREFIXES[name] for name in checked))
    used = {node for triple in fetch(client, "/catalog.ttl") for node in triple if str(node).startswith(namespaces)}

    assert len(used) > 100
    assert used - known == set()


def test_the_whole_description_is_published(client, owner):
    slug = owner.create(embargo_until="2020-02-02", **DESCRIPTION)
    owner.upload(slug, pl.DataFrame({"flow": [1.5, 2.5], "a b": ["x", "y"]}))
    graph, subject = fetch(client, f"/datasets/{slug}", "application/rdf+xml"), address_of(slug)
    said = {str(node) for node in graph.objects()}

    assert str(graph.value(subject, DCTERMS.description)) == DESCRIPTION["description"]
    assert graph.value(subject, DCTERMS.temporal / DCAT.endDate).value == date(2021, 1, 1)
    assert graph.value(subject, DCTERMS.spatial / DCAT.bbox).startswith("MULTIPOLYGON(((177.0 -19.0, 180 -19.0")
    assert graph.value(subject, FOAF.page) == URIRef("https://example.org/a%7Cb/%7B%C3%BC%7D?q=100%25&r=%5B1%5D#x%23y")
    assert {"Environment", "Fiji", "By gauge.", "PT15M", "0.00001", "2020-02-02", "mailto:a%7Bb%7D@example.org"} <= said
    assert {"https://orcid.org/0000-0002-1825-0097", "https://doi.org/10.1234/a%3Cb%3E%23c"} <= said
    columns = graph.objects(subject, DCAT.distribution / FL.hasTable / CSVW.tableSchema / CSVW.column)
    assert {tuple(str(graph.value(one, name, default="")) for name in (CSVW.name, FL.unit)) for one in columns} == {
        ("flow", "m³/s"),
        ("a%20b", ""),
    }


def test_a_harvested_dataset_keeps_its_source_and_version_links(client, owner):
    subject, graph = address_of(harvested(owner, REMOTE)), fetch(client, "/catalog.ttl")

    assert graph.value(subject, ~FOAF.primaryTopic / PROV.hadPrimarySource) == URIRef(REMOTE["source"])
    assert graph.value(subject, DCTERMS.publisher / FOAF.name) == Literal("Elsewhere")
    assert graph.value(subject, URIRef(f"{DCAT}hasCurrentVersion") / PROV.wasRevisionOf) == URIRef(OLD)
    assert len(list(graph.objects(subject, DCAT.distribution))) == 2
    assert (None, None, Literal("Not theirs to name")) not in graph


def test_a_bad_record_is_listed_by_its_title_and_harms_no_other(client, owner):
    bad, good = harvested(owner, {"files": [{"unheard of": 1}]}), owner.create("Good", themes=["ENVI"])
    graph = fetch(client, "/catalog.ttl")

    assert entries(graph) == [good, bad]
    assert (address_of(good), DCAT.theme, None) in graph


def test_no_dataset_is_skipped_when_one_vanishes_during_a_harvest(client, owner, small_pages):
    for name in "abcde":
        owner.create(name)
    first = fetch(client, "/catalog.ttl")
    assert (
        entries(fetch(client, following(first, HYDRA.last))) == entries(fetch(client, "/catalog.ttl?page=3")) == ["e"]
    )
    owner.edit("a", visibility="private")
    second, third = pages(client, following(first))

    assert list(map(entries, (first, second, third))) == [["a", "b"], ["c", "d"], ["e"]]
    assert entries(fetch(client, following(third, HYDRA.previous))) == ["c", "d"]
    assert client.get("/catalog.ttl?page=3").status_code == 404


def test_modified_since_gives_changes_and_deletions(client, owner, small_pages):
    for name in ("still", "edited", "hidden", "deleted", "back", "earlier"):
        owner.create(name)
    owner.edit("earlier", visibility="private")
    since = timezone.now()
    owner.edit("earlier", title="Edited in private")
    owner.edit(owner.create("never", "private"), title="Never listed")
    owner.edit("edited", title="Edited")
    owner.edit("hidden", visibility="private")
    owner.edit("back", visibility="private")
    owner.edit("back", visibility="restricted")
    Dataset.objects.filter(slug__in=["deleted", "never"]).delete()
    graph = sum(pages(client, f"/catalog.jsonld?modified_since={since.isoformat()}"), Graph())

    assert entries(graph) == ["back", "edited"]
    assert set(graph.subjects(RDF.type, AS.Tombstone)) == {address_of("hidden"), address_of("deleted")}
    assert [one.slug for one in delisted()] == ["hidden", "deleted", "earlier"]


def test_a_deletion_is_known_however_the_row_was_written(owner):
    bulk, _ = owner.create("Bulk"), owner.create("Old")
    Dataset.objects.filter(slug=bulk).update(visibility="private")
    changelog.record(Change.Kind.EDITED, Dataset.objects.get(slug=bulk))
    Listing.objects.all().delete()
    owner.edit("old", visibility="private")

    assert [one.slug for one in delisted()] == ["bulk", "old"]


@pytest.mark.parametrize("query", ["modified_since=soon", "after=-1", "page=x", "after=" + "9" * 30])
def test_a_bad_parameter_is_refused(client, db, query):
    assert client.get(f"/catalog.ttl?{query}").status_code == 400


@pytest.mark.parametrize("address", ["/catalog.ttl", "/catalog.nq"])
def test_an_etag_holds_until_something_changes(client, owner, address):
    slug = owner.create()
    known = {"If-None-Match": client.get(address)["ETag"]}
    renderings.render_missing()
    assert client.get(address, headers=known).status_code == 304
    owner.edit(slug, title="Another")
    assert client.get(address, headers=known).status_code == 200


def test_the_dump_has_a_graph_for_each_listed_dataset(client, owner):
    slug, _ = owner.create(**DESCRIPTION), owner.create("Hidden", "private")
    dump = rdflib.Dataset().parse(data=body_of(client.get("/catalog.nq")), format="nquads")
    graph = dump.graph(URIRef(f"urn:uuid:{Dataset.objects.get(slug=slug).uuid}"))

    assert str(graph.value(address_of(slug), DCTERMS.description)) == DESCRIPTION["description"]
    assert "hidden" not in dump.serialize(format="nquads")


def test_a_stored_rendering_goes_with_any_change_to_it_or_its_parent(client, owner, django_assert_max_num_queries):
    for name in ("parent", "child"):
        owner.upload(owner.create(name), pl.DataFrame({f"{name}_column": [1, 2]}))
    child, parent = Version.objects.all()
    Link.objects.create(child=child, parent=parent, relation="derivation", state="confirmed")
    client.get("/catalog.ttl")  # finds nothing stored, and asks for the job
    work()
    with django_assert_max_num_queries(5):
        assert (None, PROV.wasDerivedFrom, None) in fetch(client, "/catalog.ttl")

    owner.edit("parent", visibility="private")
    assert not Rendering.objects.exists()
    assert Job.objects.filter(kind=Job.Kind.RENDERING, state=Job.State.QUEUED).count() == 1
    assert "parent" not in client.get("/catalog.ttl").text
    work()
    withdraw_version(owner.user, "child", "1.0.0", "Wrong.")
    graph = fetch(client, "/catalog.ttl")
    assert list(graph.objects(None, FL.state)) == [FL.withdrawn]
    assert "child_column" not in graph.serialize()


def test_a_rendering_that_a_change_overtook_is_not_stored(owner, monkeypatch):
    slug, store = owner.create(), renderings._store
    monkeypatch.setattr(renderings, "_store", lambda *made: (owner.edit(slug, title="Newer"), store(*made)))
    renderings.render_missing()
    assert not Rendering.objects.exists()


def test_stored_renderings_follow_the_base_url_and_the_calendar(client, owner, settings):
    owner.upload(owner.create(embargo_until="2999-01-01"), b"a,b\n1,2\n")
    renderings.render_missing()
    assert "downloadURL" not in client.get("/catalog.ttl").text
    Dataset.objects.update(embargo_until="2020-01-01")
    assert "downloadURL" in client.get("/catalog.ttl").text
    renderings.render_missing()
    settings.BASE_URL = "https://example.org"
    assert "testserver" not in client.get("/catalog.ttl").text
