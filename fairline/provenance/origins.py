"""Where a harvested dataset came from, and the versions that it has there."""

from collections.abc import Iterator

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import absolute
from fairline.plain import Json
from fairline.provenance.rdf import describe, iri, related
from fairline.provenance.records import Record, moment

_VERSION_LINKS = (
    "dcat:previousVersion",
    "prov:wasRevisionOf",
    "prov:wasDerivedFrom",
    "prov:alternateOf",
    "dct:replaces",
)


def entry_iri(record: Record) -> NamedNode:
    return NamedNode(f"{record.url}#record")


def origin_triples(record: Record) -> Iterator[Triple]:
    subject, remote = NamedNode(record.url), record.dataset.remote
    entry = {
        "foaf:primaryTopic": subject,
        "dct:issued": record.dataset.created,
        "dct:modified": record.modified,
        "prov:hadPrimarySource": iri(remote.get("source")),
    }
    yield from describe(entry_iri(record), "dcat:CatalogRecord", entry)
    yield from describe(subject, "", {"owl:sameAs": _foreign(remote.get("iri"))})
    yield from related(subject, "dcat:landingPage", iri(remote.get("landing_page")), "foaf:Document")
    if identifier := remote.get("identifier"):
        node = NamedNode(f"{record.url}#source-identifier")
        yield from related(subject, "adms:identifier", node, "adms:Identifier", {"skos:notation": identifier})
    versions = {name: version for version in remote.get("versions", []) if (name := _foreign(version.get("iri")))}
    for node, version in versions.items():
        yield from related(subject, "dcat:hasVersion", node, "dcat:Dataset prov:Entity", _version(version, record))
    if not record.latest and (current := _foreign(remote.get("current"))):
        number = versions.get(current, {}).get("number")
        yield from describe(subject, "", {"dcat:hasCurrentVersion": current, "dcat:version": number})


def _foreign(address: str | None) -> NamedNode | None:
    """Another catalogue has no say about what is in this one."""
    node = iri(address)
    return None if node is None or node.value.startswith(absolute("/")) else node


def _version(version: Json, record: Record) -> Json:
    dataset, links = record.dataset, version.get("links", {})
    return {
        "dct:title": version.get("title") or dataset.title,
        "dct:description": dataset.description or dataset.title,
        "dct:issued": moment(version.get("issued")),
        "dcat:version": version.get("number"),
        "dcat:isVersionOf": NamedNode(record.url),
    } | {name: list(map(iri, links.get(name, []))) for name in _VERSION_LINKS}
