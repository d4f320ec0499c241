"""The endpoint's SPARQL 1.1 service description."""

from collections.abc import Iterator

from django.conf import settings
from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import link
from fairline.provenance.catalog import endpoint_iri
from fairline.provenance.rdf import describe, related, term
from fairline.provenance.sparql.answers import GRAPH_TYPES, MAX_ANSWER_BYTES, RESULT_TYPES


def limits() -> str:
    return (
        f"A query may take {settings.SPARQL_SECONDS:g} seconds and {settings.SPARQL_MEGABYTES:,} MB of memory, and its "
        f"answer {MAX_ANSWER_BYTES // 10**6} MB. Past a limit it gets an error that names it, never part of an answer."
    )


def endpoint_triples() -> Iterator[Triple]:
    subject, address = endpoint_iri(), link("sparql")
    formats = dict.fromkeys(form.iri for form in (*RESULT_TYPES.values(), *GRAPH_TYPES.values()) if form)
    properties = {
        "sd:endpoint": NamedNode(address),
        "sd:supportedLanguage": term("sd:SPARQL11Query"),
        "sd:resultFormat": list(map(NamedNode, formats)),
        "sd:feature": term("sd:UnionDefaultGraph"),
        "rdfs:comment": limits(),
    }
    dataset = NamedNode(f"{address}#dataset")
    yield from describe(subject, "sd:Service", properties)
    yield from related(subject, "sd:defaultDataset", dataset, "sd:Dataset")
    yield from related(dataset, "sd:defaultGraph", NamedNode(f"{address}#union"), "sd:Graph")
