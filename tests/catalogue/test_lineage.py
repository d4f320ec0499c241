"""Links between datasets, and comparisons of any two versions."""

import numpy as np
import polars as pl
import pytest
from django.db import connection
from rdflib import PROV, Graph, Literal, URIRef

from fairline.catalogue.jobs import claim
from fairline.catalogue.models import Link, SketchToken
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.provenance.sparql.index import Index
from fairline.worker.runner import run, work
from tests.support.catalogue import DATASETS, body_of
from tests.support.families import population
from tests.support.samples import readings, with_cell, without_tenth

FL = "http://testserver/vocabulary#"


def publish(person, title, frame, visibility="public"):
    person.upload(slug := person.create(title, visibility), frame)
    return slug


def links(client, slug):
    return [
        (link["parent"], link["state"], link["part"])
        for link in client.get(f"{DATASETS}{slug}/links/").json()["results"]
        if link["dataset"] == slug
    ]


def graph_of(client, slug):
    return Graph().parse(data=client.get(f"/datasets/{slug}?format=ttl").content)


def test_the_true_parent_is_linked_and_strangers_are_not(owner):
    parents = {}
    for name, frame, parent in population(30, seed=5):
        parents[publish(owner, name, frame)] = parent
    found = {slug: [parent for parent, _, _ in links(owner.api, slug)] for slug in parents}
    assert sum(found[slug] == [parent] for slug, parent in parents.items() if parent) >= 20
    assert [found[slug] for slug, parent in parents.items() if not parent] == [[]] * 9


def test_a_version_that_is_withdrawn_before_its_source_is_found_gets_no_link(owner):
    publish(owner, "Parent", readings(100))
    owner.send(child := owner.create("Child"), without_tenth(readings(100)))
    run(claim())
    withdraw_version(owner.user, child, "1.0.0", "Wrong.")
    work()
    assert not Link.objects.exists()


def test_a_look_up_uses_the_index(db):
    if connection.vendor == "postgresql":  # which rightly scans a table this small
        connection.cursor().execute("SET LOCAL enable_seqscan = off")
    plan = SketchToken.objects.filter(value__in=[1, 2]).explain()
    assert "USING INDEX" in plan or "Index Cond" in plan


def test_a_join_with_a_look_up_table_and_a_union(owner):
    rng = np.random.default_rng(0)
    sites = pl.DataFrame(
        {"site": [f"s{i}" for i in range(40)], "lat": rng.random(40), "lon": rng.random(40), "height": rng.random(40)}
    )
    facts = readings().with_columns(site=pl.Series(rng.choice(sites["site"], 400)))
    later = readings(800, seed=4)[400:].with_columns(facts["site"])
    for title, frame in {"sites": sites, "facts": facts, "later": later}.items():
        publish(owner, title, frame)
    assert links(owner.api, publish(owner, "union", pl.concat([facts, later]))) == [
        ("facts", "inferred", "rows"),
        ("later", "inferred", "rows"),
    ]
    assert sorted(links(owner.api, publish(owner, "join", facts.join(sites, on="site")))) == [
        ("facts", "inferred", "columns"),
        ("sites", "inferred", "columns"),
    ]


def test_a_link_needs_access_to_both_ends(owner, outsider, client):
    source = publish(owner, "Wellspring", readings(), "private")
    assert (
        links(outsider.api, publish(outsider, "Copy", readings()[:300], "private")) == []
    )  # its uploader could not read the source
    assert not Link.objects.exists()
    extract = publish(owner, "Extract", without_tenth(readings()))
    index = Index()

    def seen_by_anyone():
        index.catch_up()
        in_sparql = bool(
            index.store.query(f"ASK {{ ?new <{PROV.wasDerivedFrom}> ?old }}", use_default_graph_as_union=True)
        )
        pages = [f"/datasets/{extract}/lineage", f"/datasets/{extract}?format=ttl", f"{DATASETS}{extract}/links/"]
        return {in_sparql, *(source in client.get(page).text for page in pages)}

    assert links(owner.api, extract) == [(source, "inferred", "whole")]
    assert seen_by_anyone() == {False}
    owner.edit(source, visibility="public")
    assert seen_by_anyone() == {True}
    owner.edit(source, visibility="restricted")
    assert seen_by_anyone() == {False}


def test_a_new_version_of_the_source_does_not_come_from_its_own_extract(owner):
    source = publish(owner, "Source", readings())
    publish(owner, "Extract", without_tenth(readings()))
    owner.upload(source, with_cell(readings(), 1, "sensor_0", 1))
    assert links(owner.api, source) == []


def test_weak_evidence_is_a_suggestion_that_a_maintainer_settles(owner, client):
    source = publish(owner, "Source", readings())
    slug = publish(owner, "Remix", readings(seed=1).with_columns(readings()["sensor_0", "sensor_1"]))
    assert (links(owner.api, slug), links(client, slug)) == ([(source, "suggested", "whole")], [])
    address = f"{DATASETS}{slug}/links/{owner.api.get(f'{DATASETS}{slug}/links/').json()['results'][0]['id']}/"

    owner.api.patch(address, {"relation": "derivation"}, content_type="application/json")
    assert list(graph_of(client, slug).objects(None, URIRef(f"{FL}inferred"))) == [Literal(False)]
    assert owner.api.delete(address).status_code == 204
    assert links(owner.api, slug) == []


def test_links_are_added_by_hand_but_never_in_a_circle(owner):
    first, second = publish(owner, "First", readings()), publish(owner, "Second", readings(seed=1))
    form = {"version": "latest", "parent": first, "parent_version": "1.0.0", "relation": "derivation"}
    assert owner.browser.post(f"/datasets/{second}/lineage", form).status_code == 302
    assert links(owner.api, second) == [(first, "confirmed", "whole")]
    assert "itself comes from" in owner.post(f"{DATASETS}{first}/links/", parent=second).json()["detail"]


@pytest.fixture
def slug(owner):
    slug = publish(owner, "Readings", readings())
    owner.upload(slug, corrected := with_cell(readings(), 4, "sensor_1", 1.5))
    owner.upload(slug, corrected[:-2].with_columns(total=pl.col("sensor_0") + pl.col("sensor_2")))
    return slug


def test_any_two_versions_are_compared_and_their_rows_browsed(client, slug):
    address = f"{DATASETS}{slug}/versions/1.1.0/comparison/"
    assert client.get(address, {"with": "1.0.0"}).status_code == 202
    work()
    found = client.get(address, {"with": "1.0.0"}).json()
    assert (found["old_version"], found["rows"]["removed"], found["cells"]["changed"]) == ("1.0.0", 2, 1)

    rows = client.get(address + "rows/", {"with": "1.0.0", "change": "changed"}).json()["results"]
    assert [(row["new_row"], row["sensor_1"], row["sensor_1 (old)"]) for row in rows] == [
        (5, 1.5, readings()[4, "sensor_1"])
    ]
    assert body_of(client.get(address + "rows/", {"with": "1.0.0", "format": "csv"})).count(b"\n") == 4
    assert "<ins>1.5</ins>" in client.get(f"/datasets/{slug}/versions/1.1.0/comparison/rows?with=1.0.0").text


def test_formulas_and_the_changelog_are_in_the_graph(client, slug):
    query = f"""SELECT ?input {{
        ?column rdfs:label "total" ; <{FL}formula> ?sql ; prov:wasDerivedFrom/rdfs:label ?input ;
          dct:isPartOf/adms:versionNotes ?notes FILTER CONTAINS(?notes, "Added column total")
    }} ORDER BY ?input"""
    assert [str(row.input) for row in graph_of(client, slug).query(query)] == ["sensor_0", "sensor_2"]


def test_an_overruled_relation_keeps_its_number_and_the_measured_one(owner, client, slug):
    body = {"relation": "derivation", "reason": "The total is the point."}
    version = owner.api.put(f"{DATASETS}{slug}/versions/1.1.0/relation/", body, content_type="application/json").json()
    assert (version["number"], version["relation"]) == ("1.1.0", "derivation")
    graph, subject = graph_of(client, slug), URIRef(f"http://testserver/datasets/{slug}/versions/1.1.0")
    assert (graph.value(subject, PROV.wasRevisionOf), graph.value(subject, PROV.wasDerivedFrom)[-5:]) == (None, "1.0.1")
    assert list(graph.objects(None, URIRef(f"{FL}measuredRelation"))) == [URIRef(f"{FL}revision")]


def test_a_dataset_can_hold_major_changes_for_review(owner):
    slug = publish(owner, "Careful", readings())
    owner.edit(slug, hold_major_changes=True)
    assert owner.upload(slug, without_tenth(readings()))["version"] == "1.1.0"
    held = owner.upload(slug, readings().drop("sensor_0"), confirm=True)
    assert [hold["kind"] for hold in held["holds"]] == ["major"]
    assert owner.release(held)["version"] == "2.0.0"
