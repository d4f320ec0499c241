"""A dataset and its versions as DCAT-AP 3, within what the asking user may see."""

from collections.abc import Iterator

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.models import Version
from fairline.plain import Json
from fairline.provenance.aboutness import description_triples, doi_triples, status_triples
from fairline.provenance.distributions import distribution_iris, distribution_triples, licence_triples
from fairline.provenance.learning import learning_triples
from fairline.provenance.odrl import offer_triples
from fairline.provenance.origins import origin_triples
from fairline.provenance.prov import lineage_triples
from fairline.provenance.rdf import EU, describe, iri, related, term
from fairline.provenance.records import Record, VersionRecord, moment
from fairline.provenance.streams import stream_triples

_ACCESS_RIGHTS = {"public": "PUBLIC", "restricted": "RESTRICTED", "private": "NON_PUBLIC"}


def dataset_triples(record: Record) -> Iterator[Triple]:
    subject, dataset, latest = NamedNode(record.url), record.dataset, record.latest
    properties = {
        "dct:title": dataset.title,
        "dct:identifier": record.identifier,
        "dct:issued": record.issued,
        "dct:modified": moment(dataset.remote.get("modified")) or record.modified,
        "dct:available": dataset.embargo_until if dataset.visibility == dataset.Visibility.PUBLIC else None,
        "dcat:hasVersion": [NamedNode(version.url) for version in record.versions],
        "dcat:hasCurrentVersion": latest and NamedNode(latest.url),
        "dcat:version": latest and latest.version.number,
        "dcat:distribution": distribution_iris(latest or record),
    }
    yield from describe(subject, "dcat:Dataset", properties)
    yield from _shared_triples(subject, record)
    yield from _terms_triples(subject, record.license_url, dataset.license, dataset.creators)
    yield from description_triples(subject, dataset)
    yield from offer_triples(dataset)
    yield from stream_triples(record, _rights(record))
    yield from learning_triples(record)
    if dataset.remote:
        yield from origin_triples(record)
    if not latest:
        yield from distribution_triples(record)
    for version in record.versions:
        yield from _version_triples(version, record)


def _version_triples(described: VersionRecord, record: Record) -> Iterator[Triple]:
    subject, version = NamedNode(described.url), described.version
    properties = {
        "dct:title": f"{record.dataset.title}, version {version.number}",
        "dct:identifier": described.url,
        "dct:issued": version.released,
        "dcat:version": version.number,
        "dcat:isVersionOf": NamedNode(record.url),
        "adms:versionNotes": described.summary,
        "dcat:distribution": distribution_iris(described),
    }
    yield from describe(subject, "dcat:Dataset prov:Entity", properties)
    yield from _shared_triples(subject, record)
    yield from doi_triples(subject, version.doi)
    yield from lineage_triples(version, subject)
    if version.state == Version.State.RELEASED:
        yield from _terms_triples(subject, described.license_url, version.license, version.creators)
        yield from distribution_triples(described)
    else:
        yield from _tombstone_triples(subject, version)


def _tombstone_triples(subject: NamedNode, version: Version) -> Iterator[Triple]:
    properties = {
        "fl:state": term(f"fl:{version.state}"),
        "prov:invalidatedAtTime": version.ended,
        "rdfs:comment": version.withdrawn_because,
    }
    yield from describe(subject, "", properties)
    yield from status_triples(subject, "Withdrawn")


def _rights(record: Record) -> NamedNode:
    return NamedNode(f"{EU}access-right/{_ACCESS_RIGHTS[record.dataset.openness]}")


def _shared_triples(subject: NamedNode, record: Record) -> Iterator[Triple]:
    dataset = record.dataset
    publisher = NamedNode(record.publisher_url or f"{record.url}#publisher")
    yield from describe(subject, "", {"dct:description": dataset.description or dataset.title})  # DCAT-AP needs one
    yield from related(subject, "dct:publisher", publisher, "foaf:Agent", {"foaf:name": record.publisher})
    yield from related(subject, "dct:accessRights", _rights(record), "dct:RightsStatement")
    yield from related(subject, "dcat:landingPage", NamedNode(f"{subject.value}#page"), "foaf:Document")


def _terms_triples(subject: NamedNode, licence_url: str, licence: str, creators: list[Json]) -> Iterator[Triple]:
    yield from licence_triples(subject, licence_url)
    if licence and (document := iri(licence_url)):
        yield from describe(document, "", {"dct:identifier": licence})
    for number, creator in enumerate(creators, start=1):
        orcid = iri(f"https://orcid.org/{creator['orcid']}") if creator.get("orcid") else None
        about = {"foaf:name": creator["name"], "owl:sameAs": orcid, "dct:identifier": orcid and orcid.value}
        yield from related(subject, "dct:creator", NamedNode(f"{subject.value}#creator-{number}"), "foaf:Agent", about)
