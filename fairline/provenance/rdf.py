"""Building and writing RDF."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import Any

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from fairline.catalogue.links import link

PREFIXES = {
    "adms": "http://www.w3.org/ns/adms#",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "dqv": "http://www.w3.org/ns/dqv#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "hydra": "http://www.w3.org/ns/hydra/core#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "spdx": "http://spdx.org/rdf/terms#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
MEDIA_TYPES = {
    "ttl": "text/turtle",
    "jsonld": "application/ld+json",
    "rdf": "application/rdf+xml",
    "nt": "application/n-triples",
}

# XML cannot hold these even when escaped, and one would make a whole feed unreadable.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def prefixes() -> dict[str, str]:
    """The standard ones, and `fl` for the vocabulary that this installation publishes."""
    return PREFIXES | {"fl": link("vocabulary") + "#"}


def term(name: str) -> NamedNode:
    """A term from its short form, such as dcat:Dataset."""
    return NamedNode(prefixes()["fl"] + name[3:]) if name.startswith("fl:") else _standard_term(name)


@cache
def _standard_term(name: str) -> NamedNode:
    prefix, _, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + local)


def typed(value: object, datatype: str) -> Literal:
    return Literal(str(value), datatype=term(datatype))


def describe(subject: NamedNode, types: str, properties: dict[str, Any]) -> Iterator[Triple]:
    """A resource's triples. A value may be a list; an empty or absent one says nothing."""
    for name in types.split():
        yield Triple(subject, term("rdf:type"), term(name))
    for name, values in properties.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value != "":
                yield Triple(subject, term(name), _node(value))


def _node(value: Any) -> NamedNode | Literal:
    if isinstance(value, NamedNode | Literal):
        return value
    if isinstance(value, datetime):
        return typed(value.isoformat(timespec="milliseconds").replace("+00:00", "Z"), "xsd:dateTime")
    return Literal(fit_for_xml(value) if isinstance(value, str) else value)


def write(triples: Iterable[Triple], media_type: str) -> bytes:
    by_subject: defaultdict[Any, dict[Triple, None]] = defaultdict(dict)
    for triple in triples:
        by_subject[triple.subject][triple] = None
    if media_type == MEDIA_TYPES["jsonld"]:
        return _json_ld(by_subject)
    grouped = (triple for about in by_subject.values() for triple in about)
    return serialize(grouped, format=RdfFormat.from_media_type(media_type), prefixes=prefixes()) or b""


def _json_ld(by_subject: dict[Any, dict[Triple, None]]) -> bytes:
    """Compact, and with its context inline, so that reading it fetches nothing."""
    context = prefixes()

    @cache
    def short(iri: str) -> str:
        return next((f"{name}:{iri[len(start) :]}" for name, start in context.items() if iri.startswith(start)), iri)

    def value(node: Any) -> Any:
        if isinstance(node, NamedNode):
            return {"@id": node.value}
        datatype = short(node.datatype.value)
        return node.value if datatype == "xsd:string" else {"@value": node.value, "@type": datatype}

    graph = []
    for subject, triples in by_subject.items():
        values = defaultdict(list)
        for _, predicate, node in triples:
            name = short(predicate.value)
            values["@type" if name == "rdf:type" else name].append(
                short(node.value) if name == "rdf:type" else value(node)
            )
        graph.append({"@id": subject.value} | {name: v[0] if len(v) == 1 else v for name, v in values.items()})
    return json.dumps({"@context": context, "@graph": graph}, ensure_ascii=False).encode()
