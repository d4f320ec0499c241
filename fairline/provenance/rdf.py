"""Building and writing RDF."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache, lru_cache
from itertools import chain, groupby
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from django.urls import reverse
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from fairline.catalogue.links import absolute

PREFIXES = {
    "adms": "http://www.w3.org/ns/adms#",
    "as": "https://www.w3.org/ns/activitystreams#",
    "csvw": "http://www.w3.org/ns/csvw#",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dcatap": "http://data.europa.eu/r5r/",
    "dct": "http://purl.org/dc/terms/",
    "dqv": "http://www.w3.org/ns/dqv#",
    "eli": "http://data.europa.eu/eli/ontology#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "geo": "http://www.opengis.net/ont/geosparql#",
    "hydra": "http://www.w3.org/ns/hydra/core#",
    "odrl": "http://www.w3.org/ns/odrl/2/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "sd": "http://www.w3.org/ns/sparql-service-description#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "spdx": "http://spdx.org/rdf/terms#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
MEDIA_TYPES = {
    "ttl": "text/turtle",
    "jsonld": "application/ld+json",
    "rdf": "application/rdf+xml",
    "nt": "application/n-triples",
}
EU = "http://publications.europa.eu/resource/authority/"

_NOT_IN_IRI = re.compile(r"[^A-Za-z0-9._~:/?#@!$&'()*+,;=%-]|%(?![0-9A-Fa-f]{2})")
# JSON-LD would read a prefix as a short form, and portals turn addresses into links.
_NO_SCHEMES = {*PREFIXES, "fl", "javascript", "data"}
# XML cannot hold these even when escaped, and one would make a whole feed unreadable.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fit_for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def prefixes() -> dict[str, str]:
    """The standard ones, and `fl` for the vocabulary that this installation publishes."""
    return PREFIXES | {"fl": _namespace()}


def _namespace() -> str:
    return absolute(_vocabulary_path()) + "#"


@cache
def _vocabulary_path() -> str:
    return reverse("vocabulary")


def term(name: str) -> NamedNode:
    """A term from its short form, such as dcat:Dataset."""
    return _term(name, _namespace() if name.startswith("fl:") else "")


@cache
def _term(name: str, namespace: str) -> NamedNode:
    prefix, _, local = name.partition(":")
    return NamedNode((namespace or PREFIXES[prefix]) + local)


def typed(value: object, datatype: str) -> Literal:
    return Literal(str(value), datatype=term(datatype))


def describe(subject: NamedNode, types: str, properties: dict[str, Any]) -> Iterator[Triple]:
    """A resource's triples. A value may be a list; an empty or absent one says nothing."""
    for name in types.split():
        yield Triple(subject, term("rdf:type"), term(name))
    for name, values in properties.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, NamedNode):  # most are, and comparing one with text is slow
                yield Triple(subject, term(name), value)
            elif value is not None and value != "":
                yield Triple(subject, term(name), _node(value))


def _node(value: Any) -> NamedNode | Literal:
    if isinstance(value, NamedNode | Literal):
        return value
    if isinstance(value, datetime):
        return typed(value.isoformat(timespec="milliseconds").replace("+00:00", "Z"), "xsd:dateTime")
    if isinstance(value, date):
        return typed(value.isoformat(), "xsd:date")
    return Literal(fit_for_xml(value) if isinstance(value, str) else value)


def iri(address: str | None) -> NamedNode | None:
    """An address that someone gave, with what an IRI cannot hold escaped. None if it is beyond repair."""
    if not address or address.partition(":")[0].lower() in _NO_SCHEMES:
        return None
    start, mark, fragment = address.strip().partition("#")
    repaired = _NOT_IN_IRI.sub(
        lambda found: quote(found[0], errors="replace"), start + mark + fragment.replace("#", "%23")
    )
    for attempt in (address, repaired):
        with suppress(ValueError):
            return NamedNode(attempt)
    return None


def related(subject: NamedNode, name: str, target: NamedNode | None, kind: str, about: Any = None) -> Iterator[Triple]:
    """A link, and its target's class, which DCAT-AP wants stated in the same document."""
    if target:
        yield Triple(subject, term(name), target)
        yield from describe(target, kind, about or {})


def write(triples: Iterable[Triple], media_type: str) -> bytes:
    return document([body(by_subject(triples), media_type)], media_type)


def by_subject(triples: Iterable[Triple]) -> list[Triple]:
    """Each once, and those of one subject together."""
    groups: defaultdict[Any, list[Triple]] = defaultdict(list)
    for triple in dict.fromkeys(triples):
        groups[triple.subject].append(triple)
    return list(chain.from_iterable(groups.values()))


def body(triples: list[Triple], media_type: str) -> bytes:
    """A document without its opening and closing, so that several can be joined without parsing them."""
    if media_type == MEDIA_TYPES["jsonld"]:
        return json.dumps(list(_json_ld_nodes(triples)), ensure_ascii=False)[1:-1].encode()
    whole = serialize(triples, format=RdfFormat.from_media_type(media_type), prefixes=prefixes()) or b""
    opening, _, closing = _frame(media_type, _namespace())
    content = whole.removeprefix(opening).removesuffix(closing)
    # An XML parser reads a bare carriage return as a line feed.
    return content.replace(b"\r", b"&#13;") if media_type == MEDIA_TYPES["rdf"] else content


def document(bodies: Iterable[bytes], media_type: str) -> bytes:
    opening, between, closing = _frame(media_type, _namespace())
    return b"".join([opening, between.join(filter(None, bodies)), closing])


@cache
def _frame(media_type: str, namespace: str) -> tuple[bytes, bytes, bytes]:
    """What stands before, between and after the bodies."""
    context = PREFIXES | {"fl": namespace}
    if media_type == MEDIA_TYPES["jsonld"]:  # with its context inline, so that reading it fetches nothing
        return f'{{"@context": {json.dumps(context)}, "@graph": ['.encode(), b",\n", b"]}"
    marker = NamedNode("urn:x:marker")
    sample = [Triple(marker, term("rdf:value"), marker)]
    whole = serialize(sample, format=RdfFormat.from_media_type(media_type), prefixes=context) or b""
    opening = whole[: whole.rfind(b"\n", 0, whole.index(b"urn:x:marker")) + 1]
    return opening, b"", b"</rdf:RDF>" if media_type == MEDIA_TYPES["rdf"] else b""


def _json_ld_nodes(triples: list[Triple]) -> Iterator[dict[str, Any]]:
    namespace = _namespace()

    def value(node: Any) -> Any:
        if not isinstance(node, Literal):
            return {"@id": _identifier(node)}
        if node.language:
            return {"@value": node.value, "@language": node.language}
        datatype = _short(node.datatype.value, namespace)
        return node.value if datatype == "xsd:string" else {"@value": node.value, "@type": datatype}

    for subject, about in groupby(triples, attrgetter("subject")):
        values = defaultdict(list)
        for triple in about:
            name, node = _short(triple.predicate.value, namespace), triple.object
            if name == "rdf:type" and isinstance(node, NamedNode):
                values["@type"].append(_short(node.value, namespace))
            else:
                values[name].append(value(node))
        yield {"@id": _identifier(subject)} | {name: v[0] if len(v) == 1 else v for name, v in values.items()}


def _identifier(node: Any) -> str:
    return node.value if isinstance(node, NamedNode) else str(node)


@lru_cache(maxsize=2000)
def _short(name: str, namespace: str) -> str:
    known = (PREFIXES | {"fl": namespace}).items()
    return next((f"{prefix}:{name[len(start) :]}" for prefix, start in known if name.startswith(start)), name)
