import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import SPARQLWrapper
from rdflib import DCTERMS, Graph, Namespace, URIRef

from fairline.provenance.sparql.examples import EXAMPLES
from tests.support.samples import csv, readings, without_tenth

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"


def ask(service, query, accept="*/*"):
    return service.anonymous.post("/sparql", data={"query": query}, headers={"Accept": accept})


def test_the_very_next_answer_follows_a_change_of_visibility(service):
    slug = service.create("Comes and goes", "private")
    service.upload(slug, csv(readings()))
    query = f'SELECT * {{ ?s ?p ?o FILTER(CONTAINS(STR(?s), "{slug}") || CONTAINS(STR(?o), "{slug}")) }}'

    def triples_when(visibility):
        service.api.patch(f"/api/v1/datasets/{slug}/", json={"visibility": visibility}).raise_for_status()
        return len(service.select(query))

    assert service.select(query) == []
    assert triples_when("public") > triples_when("restricted") > triples_when("private") == 0
    assert service.select("SELECT * { <https://spdx.org/licenses/CC-BY-4.0> a ?type }") != []


@pytest.mark.parametrize(
    "keyword",
    ["SERVICE <%s>", "service<%s>", "?s ?p 1SERVICE <%s>", "SERVICESILENT<%s>", r"S\u0045RVICE <%s>"],
)
def test_service_is_refused_and_sends_nothing(service, keyword):
    with socket.create_server(("127.0.0.1", 0)) as mock:
        mock.setblocking(False)
        response = ask(
            service, "SELECT * { %s { ?s ?p ?o } }" % (keyword % f"http://127.0.0.1:{mock.getsockname()[1]}/")
        )
        with pytest.raises(BlockingIOError):
            mock.accept()
    assert response.status_code == 400


def test_the_word_service_is_allowed_anywhere_else(service):
    query = """SELECT ?service {
        ?c dcat:service ?service . ?service a dcat:DataService ; dct:title ?t FILTER CONTAINS(?t, "service")
    }"""
    assert service.select(query) == [{"service": f"{service.url}/#versioning"}]


def test_updates_are_refused(service):
    assert ask(service, "DELETE WHERE { ?s ?p ?o }").status_code == 400
    assert service.anonymous.post("/sparql", data={"update": "CLEAR ALL"}).status_code == 400
    assert ask(service, "ASK { ?s ?p ?o }").json()["boolean"]


def test_a_runaway_query_is_stopped_while_others_are_answered(service):
    with ThreadPoolExecutor() as pool:
        runaway = pool.submit(ask, service, ENDLESS)
        assert ask(service, "ASK { ?s ?p ?o }").json()["boolean"]
        assert not runaway.done()
    assert runaway.result().status_code == 422
    assert "limit" in runaway.result().text


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l } ORDER BY ?l",
        "ASK { FILTER" + "(" * 40_000 + "1" + ")" * 40_000 + "}",
    ],
    ids=["hungry", "deeply nested"],
)
def test_a_query_that_kills_its_process_harms_nothing_else(service, query):
    assert ask(service, query).status_code in (400, 422)
    assert ask(service, "ASK { ?s ?p ?o }").json()["boolean"]


@pytest.mark.parametrize(
    ("query", "accept", "start"),
    [
        ("SELECT (1 AS ?n) {}", "text/csv", "n\r\n1"),
        ("SELECT (1 AS ?n) {}", "application/sparql-results+xml", "<?xml"),
        ("CONSTRUCT { <urn:a> <urn:b> 1 } {}", "text/turtle", "<urn:a> <urn:b> 1"),
    ],
)
def test_the_answer_comes_in_the_format_asked_for(service, query, accept, start):
    response = service.anonymous.get("/sparql", params={"query": query}, headers={"Accept": accept})
    assert response.headers["Content-Type"].startswith(accept)
    assert response.text.startswith(start)


@pytest.fixture(scope="module")
def tides(service):
    """A dataset with a revision."""
    slug = service.create("Tides <b>")
    service.upload(slug, csv(readings()))
    service.upload(slug, csv(without_tenth(readings())))
    return f"{service.url}/datasets/{slug}"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("method", "encoding"),
    [
        (SPARQLWrapper.GET, SPARQLWrapper.URLENCODED),
        (SPARQLWrapper.POST, SPARQLWrapper.URLENCODED),
        (SPARQLWrapper.POST, SPARQLWrapper.POSTDIRECTLY),
    ],
)
def test_sparqlwrapper_gets_every_format(service, tides, method, encoding):
    client = SPARQLWrapper.SPARQLWrapper(f"{service.url}/sparql")
    client.setMethod(method)
    client.setRequestMethod(encoding)

    def answer(form, result_format):
        client.setQuery(f"{form} WHERE {{ <{tides}> dct:title ?title }}")
        client.setReturnFormat(result_format)
        return client.queryAndConvert()

    assert answer("SELECT *", SPARQLWrapper.JSON)["results"]["bindings"][0]["title"]["value"] == "Tides <b>"
    assert answer("SELECT *", SPARQLWrapper.XML).getElementsByTagName("literal")[0].firstChild.data == "Tides <b>"
    assert answer("SELECT *", SPARQLWrapper.CSV) == b"title\r\nTides <b>\r\n"
    assert answer("SELECT *", SPARQLWrapper.TSV) == b'?title\n"Tides <b>"\n'
    assert answer("ASK", SPARQLWrapper.JSON)["boolean"] is True
    turtle = Graph().parse(data=answer("CONSTRUCT", SPARQLWrapper.TURTLE), format="turtle")
    for graph in (
        turtle,
        answer("CONSTRUCT", SPARQLWrapper.RDFXML),
        answer(f"DESCRIBE <{tides}>", SPARQLWrapper.JSONLD),
    ):
        assert str(graph.value(URIRef(tides), DCTERMS.title)) == "Tides <b>"


def test_the_request_or_the_query_can_choose_graphs(service, tides):
    (graph,) = [row["g"] for row in service.select(f"SELECT ?g {{ GRAPH ?g {{ <{tides}> dct:title [] }} }}")]

    def count(clause, pattern, **graphs):
        query = {"query": f"SELECT * {clause} {{ {pattern} }}"} | {f"{k}-graph-uri": v for k, v in graphs.items()}
        return len(service.anonymous.get("/sparql", params=query).json()["results"]["bindings"])

    current, catalogue = "?s dcat:hasCurrentVersion ?v", "?s a dcat:Catalog"
    assert count("", current, default=graph) == count(f"FROM <{graph}>", current) == count("", catalogue) == 1
    assert count("", catalogue, default=graph) == count(f"FROM <{graph}>", catalogue) == 0
    assert count(f"FROM <{graph}>", current, default="urn:nothing") == count("", current, named=graph) == 0
    assert count("", f"GRAPH ?g {{ {current} }}", named=[graph, "urn:nothing"]) == 1
    assert count("", f"<{tides}> dct:publisher/foaf:name ?from") == 1
    assert service.anonymous.get("/sparql", params={"query": "ASK {}", "named-graph-uri": "a b"}).status_code == 400


def test_the_endpoint_describes_itself_and_serves_any_origin(service):
    described = Graph().parse(data=service.anonymous.get("/sparql", headers={"Accept": "text/turtle"}).text)
    assert list(described.objects(None, SD.endpoint)) == [URIRef(f"{service.url}/sparql")]
    assert len(list(described.objects(None, SD.resultFormat))) == 8

    preflight = service.anonymous.options("/sparql", headers={"Access-Control-Request-Method": "POST"})
    assert "Content-Type" in preflight.headers["Access-Control-Allow-Headers"]
    for response in (preflight, ask(service, "ASK {}"), ask(service, "nonsense"), ask(service, "")):
        assert response.headers["Access-Control-Allow-Origin"] == "*"


def test_the_examples_find_what_they_say(service, tides):
    def found(name):
        return [row for row in service.select(EXAMPLES[name][2]) if row.get("title") == "Tides <b>"]

    assert [(row["version"], row["relation"]) for row in found("changes")] == [("1.1.0", "revision")]
    assert [row["ancestor"] for row in found("lineage")] == [f"{tides}/versions/1.0.0"]
    assert [row["file"] for row in found("quality")] == ["data.csv"]


def test_the_page_shows_answers_as_a_table_and_says_when_it_cuts_one(service, tides):
    def shown(query):
        return service.anonymous.post("/sparql", data={"query": query, "show": "table"}).text

    assert "hasCurrentVersion" in service.anonymous.get("/sparql?example=lineage").text
    assert "<td>Tides &lt;b&gt;</td>" in shown(EXAMPLES["lineage"][2])
    assert "<td>Tides &lt;b&gt;</td>" in shown(f"DESCRIBE <{tides}>")
    assert "The first 1000 rows" in shown("SELECT ?a { ?a ?b ?c . ?d ?e ?f }")
    assert "This is not a SPARQL query" in shown("nonsense")


def test_an_answer_past_the_size_limit_is_an_error_that_says_so(service, tides):
    response = ask(
        service, f'SELECT ?long {{ BIND("{"x" * 90_000}" AS ?long) ?a ?b ?c . ?d ?e ?f }}', "text/tab-separated-values"
    )
    assert response.status_code == 422
    assert "limit" in response.text


def test_the_very_next_answer_follows_a_release_and_a_withdrawal(service):
    slug = service.create("Short-lived")
    query = f"SELECT ?number {{ <{service.url}/datasets/{slug}> dcat:version ?number }}"
    assert service.select(query) == []
    service.upload(slug, csv(readings()))
    assert service.select(query) == [{"number": "1.0.0"}]
    service.api.post(f"/api/v1/datasets/{slug}/versions/1.0.0/withdrawal/", json={"reason": "No."}).raise_for_status()
    assert service.select(query) == []


def test_more_queries_than_forks_each_get_their_own_answer(service):
    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(lambda n: service.select(f"SELECT ({n} AS ?n) {{}}"), range(48)))
    assert answers == [[{"n": str(n)}] for n in range(48)]
