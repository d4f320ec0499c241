"""Where each version came from, as PROV-O, and how alike it is to the one before, as DQV."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.access import Access
from fairline.catalogue.links import link
from fairline.catalogue.lookups import visible_comparison
from fairline.catalogue.models import Comparison, Link, Version
from fairline.provenance.rdf import describe, term
from fairline.provenance.steps import step_triples
from fairline.versioning.labels import Relation

# dcat:previousVersion entails prov:wasRevisionOf, so a derivation must do without it.
_LINKS: dict[str, list[str]] = {
    Relation.ALTERNATE: ["prov:alternateOf", "dcat:previousVersion"],
    Relation.REVISION: ["prov:wasRevisionOf", "dcat:previousVersion"],
    Relation.CONTINUATION: ["dcat:previousVersion"],
    Relation.DERIVATION: ["prov:wasDerivedFrom"],
    Relation.UNRELATED: [],
}


def service_iri() -> NamedNode:
    return NamedNode(f"{link('home')}#versioning")


def version_iri(version: Version) -> NamedNode:
    return NamedNode(link("version", version.dataset.slug, version.number))


def lineage_triples(version: Version, subject: NamedNode) -> Iterator[Triple]:
    release = NamedNode(f"{subject.value}#release")
    previous = NamedNode(link("version", version.dataset.slug, version.previous.number)) if version.previous else None
    yield from describe(subject, "", {"prov:wasGeneratedBy": release, "prov:generatedAtTime": version.released})
    activity = {
        "rdfs:label": f"Release of version {version.number}",
        "prov:startedAtTime": version.submitted,
        "prov:endedAtTime": version.released,
        "prov:wasAssociatedWith": service_iri(),
        "prov:used": previous,
    }
    yield from describe(release, "prov:Activity", activity)
    if version.dataset.access >= Access.DATA:
        yield from step_triples(version, release)
    if previous:
        yield from describe(subject, "", dict.fromkeys(["dct:replaces", *_LINKS[version.relation]], previous))
        yield from _comparison_triples(version, subject, previous, release)
    for source in version.sources.all():
        yield from _link_triples(subject, source)


def _link_triples(subject: NamedNode, source: Link) -> Iterator[Triple]:
    """Another dataset's version is a source, but never a previous version."""
    parent, derivation = version_iri(source.parent), NamedNode(f"{subject.value}#source-{source.pk}")
    names = ["prov:wasDerivedFrom", *(name for name in _LINKS.get(source.relation, []) if name.startswith("prov:"))]
    yield from describe(subject, "", dict.fromkeys(names, parent) | {"prov:qualifiedDerivation": derivation})
    inferred = source.state == Link.State.INFERRED
    yield from describe(derivation, "prov:Derivation", {"prov:entity": parent, "fl:inferred": inferred})


def _column_triples(subject: NamedNode, previous: NamedNode, comparison: Comparison) -> Iterator[Triple]:
    for table in comparison.tables:
        for found in table["explanations"]:
            column = column_iri(subject, table["file"], table["table"], found["column"])
            inputs = {column_iri(previous, table["old_file"] or "", table["old_table"], n): n for n in found["inputs"]}
            properties = {"fl:formula": found["sql"], "fl:match": found["match"], "prov:wasDerivedFrom": list(inputs)}
            yield from describe(
                column, "prov:Entity", {"rdfs:label": found["column"], "dct:isPartOf": subject} | properties
            )
            for source, name in inputs.items():
                yield from describe(source, "prov:Entity", {"rdfs:label": name, "dct:isPartOf": previous})


def column_iri(version: NamedNode, *path: str) -> NamedNode:
    return NamedNode(f"{version.value}#column/{'/'.join(quote(part, safe='') for part in path if part)}")


def _comparison_triples(version: Version, new: NamedNode, previous: NamedNode, release: NamedNode) -> Iterator[Triple]:
    subject = NamedNode(link("comparison", version.dataset.slug, version.number))
    properties = {
        "fl:oldVersion": previous,
        "fl:newVersion": new,
        "fl:relation": term(f"fl:{version.relation}"),
        "fl:bump": term(f"fl:{version.bump}"),
        "prov:wasGeneratedBy": release,
    }
    yield from describe(subject, "fl:Comparison prov:Entity", properties)
    if comparison := visible_comparison(version):
        yield from _similarity_triples(subject, comparison)
        yield from _column_triples(new, previous, comparison)
        if version.overruled_because:
            overruled = {
                "fl:measuredRelation": term(f"fl:{comparison.relation}"),
                "rdfs:comment": version.overruled_because,
            }
            yield from describe(subject, "", overruled)


def _similarity_triples(subject: NamedNode, comparison: Comparison) -> Iterator[Triple]:
    for method in ("pca", "autoencoder"):
        if found := comparison.deciding_table.get("similarity", {}).get(method):
            yield from measurement(subject, method, f"{method}Similarity", found["overall"])
            for number, value in enumerate(found["components"], start=1):
                metric = f"{method}ComponentSimilarity"
                yield from measurement(subject, f"{method}-{number}", metric, value, {"fl:component": number})


def measurement(of: NamedNode, name: str, metric: str, value: float | None, more: Any = None) -> Iterator[Triple]:
    if value is not None:
        subject = NamedNode(f"{of.value}{'/' if '#' in of.value else '#'}{name}")
        properties = {"dqv:computedOn": of, "dqv:isMeasurementOf": term(f"fl:{metric}"), "dqv:value": value}
        yield from describe(of, "", {"dqv:hasQualityMeasurement": subject})
        yield from describe(subject, "dqv:QualityMeasurement", properties | (more or {}))
