"""Parsing others' RDF, and looking things up in it. Parsing fetches nothing."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from pyoxigraph import BlankNode, Literal, RdfFormat, parse

from fairline.exchange.harvest.entries import UnreadableError
from fairline.provenance.rdf import PREFIXES

_PREFIXES = PREFIXES | {
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcatap": "http://data.europa.eu/r5r/",
    "locn": "http://www.w3.org/ns/locn#",
    "schema": "http://schema.org/",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
}
# Entities that hold other entities, or much text, can swell a small file until it fills the memory.
_SWELLING = re.compile(r"""<!ENTITY[^"'>]*(?:"(?:[^"&]*&|[^"]{300})|'(?:[^'&]*&|[^']{300}))""")

Node = Any


@cache
def _iris(names: str) -> list[str]:
    return [_PREFIXES[prefix] + local for prefix, _, local in (name.partition(":") for name in names.split())]


class Graph:
    """Properties are given by their short names, several in one string."""

    def __init__(self, content: str, syntax: RdfFormat, base: str) -> None:
        if syntax == RdfFormat.RDF_XML and _SWELLING.search(content):
            raise UnreadableError("The XML declares nested or long entities, which are not read.")
        self._about: defaultdict[Node, dict[str, list[Node]]] = defaultdict(dict)
        try:
            for quad in parse(content, syntax, base_iri=base or None, lenient=True):
                self._about[quad.subject].setdefault(quad.predicate.value, []).append(quad.object)
        except (SyntaxError, ValueError) as error:
            raise UnreadableError(f"The answer is not valid {syntax.name}: {ascii(str(error))[1:-1][:200]}") from None

    def describes(self, node: Node) -> bool:
        return node in self._about

    def objects(self, node: Node, names: str) -> list[Node]:
        about = self._about.get(node, {})
        return [one for iri in _iris(names) if iri in about for one in _in_order(about[iri])]

    def pairs(self, names: str) -> list[tuple[Node, Node]]:
        iris = _iris(names)
        return [(node, one) for node, about in self._about.items() for iri in iris for one in about.get(iri, ())]

    def of_type(self, names: str) -> list[Node]:
        return [node for node, kind in self.pairs("rdf:type") if value_of(kind) in _iris(names)]

    def values(self, node: Node, names: str) -> list[str]:
        """Texts and IRIs. English comes first."""
        return list(filter(None, map(value_of, self.objects(node, names))))

    def within(self, node: Node, names: str, inner: str) -> list[str]:
        """Values of its values, sorted, since blank nodes have no order that lasts."""
        return sorted({value for one in self.objects(node, names) for value in self.values(one, inner)})

    def label(self, node: Node) -> str:
        if isinstance(node, Literal):
            return node.value
        return next(iter(self.values(node, "foaf:name vcard:fn skos:prefLabel rdfs:label dct:title rdf:value")), "")

    def labels(self, node: Node, names: str) -> list[str]:
        return sorted(filter(None, map(self.label, self.objects(node, names))))


def value_of(node: Node) -> str:
    return "" if isinstance(node, BlankNode) else getattr(node, "value", "")


def _in_order(nodes: list[Node]) -> list[Node]:
    """The same order however the source wrote them, so that an unchanged record reads the same."""
    if len(nodes) == 1:
        return nodes
    return sorted(set(nodes), key=lambda node: (_language_rank(node), value_of(node)))


def _language_rank(node: Node) -> str:
    language = getattr(node, "language", None) or ""
    return "" if language.startswith("en") else f"~{language}"
