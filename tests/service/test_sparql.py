import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.samples import csv, readings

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
