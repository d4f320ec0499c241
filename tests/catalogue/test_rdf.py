import itertools
from datetime import datetime

import polars as pl
import pytest
from pyshacl import validate
from rdflib import DCAT, DCTERMS, PROV, RDF, Graph, Namespace, URIRef
from rdflib.compare import isomorphic

from fairline.provenance import catalog
from tests.support.needs import public_data
from tests.support.samples import csv, readings, row_percentages, without_tenth

HYDRA = Namespace("http://www.w3.org/ns/hydra/core#")
FORMATS = {"text/turtle": "turtle", "application/ld+json": "json-ld", "application/rdf+xml": "xml"}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


def fetch(client, url, accept="text/turtle"):
    response = client.get(url, headers={"Accept": accept})
    return Graph().parse(data=response.content, format=FORMATS[response["Content-Type"].split(";")[0]])


@pytest.fixture
def slug(owner):
    """A dataset with awkward text and one version of each relation."""
    slug = owner.create('Tides "<&>" \x0b ü', keywords=["a b", "<c>"], creators=[{"name": "Harbour office"}])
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


def test_every_feed_page_passes_the_dcat_ap_shapes(client, owner, slug, monkeypatch):
    shapes = Graph()
    for name in ("shapes.ttl", "range.ttl"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}"))
    owner.upload(owner.create("Guarded", "restricted", license=""), b"Words.", "notes")
    owner.create("Empty")
    owner.create("Hidden", "private")
    monkeypatch.setattr(catalog, "PAGE_SIZE", 2)

    for suffix in ("ttl", "jsonld", "rdf"):
        address, entries = f"/catalog.{suffix}", []
        while address:
            graph = fetch(client, str(address))
            conforms, _, report = validate(graph, shacl_graph=shapes)
            assert conforms, report
            entries += graph.objects(None, DCAT.dataset)
            address = next(graph.objects(None, HYDRA.next), None)
        assert sorted(entry.rsplit("/")[-1] for entry in entries) == sorted([slug, "guarded", "empty"])


def test_every_term_is_defined_in_its_vocabulary(client, slug):
    defined = fetch(client, "/vocabulary")
    for name in ("dcat3", "prov-o", "dqv"):
        defined.parse(public_data(f"standards/vocab/{name}.ttl"))
    namespaces = (str(DCAT), str(PROV), "http://www.w3.org/ns/dqv#", "http://testserver/vocabulary#")
    used = {node for triple in fetch(client, "/catalog.ttl") for node in triple if str(node).startswith(namespaces)}

    assert len(used) > 30
    assert used - set(defined.subjects()) == set()


def test_the_feed_takes_the_same_queries_however_much_it_holds(client, slug, django_assert_max_num_queries):
    with django_assert_max_num_queries(8):
        client.get("/catalog.ttl")
