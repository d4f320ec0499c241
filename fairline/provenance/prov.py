"""Where each version came from, as PROV-O, and how alike it is to the one before, as DQV."""

from collections.abc import Iterator
from typing import Any

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import link
from fairline.catalogue.lookups import visible_comparison
from fairline.catalogue.models import Comparison, Version
from fairline.provenance.rdf import describe, term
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


def lineage_triples(version: Version) -> Iterator[Triple]:
    subject = version_iri(version)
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
    if previous:
        yield from describe(subject, "", dict.fromkeys(["dct:replaces", *_LINKS[version.relation]], previous))
        yield from _comparison_triples(version, previous, release)


def _comparison_triples(version: Version, previous: NamedNode, release: NamedNode) -> Iterator[Triple]:
    subject = NamedNode(link("comparison", version.dataset.slug, version.number))
    properties = {
        "fl:oldVersion": previous,
        "fl:newVersion": version_iri(version),
        "fl:relation": term(f"fl:{version.relation}"),
        "fl:bump": term(f"fl:{version.bump}"),
        "prov:wasGeneratedBy": release,
    }
    yield from describe(subject, "fl:Comparison prov:Entity", properties)
    if comparison := visible_comparison(version):
        yield from _similarity_triples(subject, comparison)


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
