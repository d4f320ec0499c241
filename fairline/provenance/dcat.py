"""A dataset and its versions as DCAT 3, within what the asking user may see."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from django.db.models import Prefetch, prefetch_related_objects
from pyoxigraph import NamedNode, Triple

from fairline.catalogue.access import ANYONE, Access, Visitor
from fairline.catalogue.licences import licence_url
from fairline.catalogue.links import absolute, link
from fairline.catalogue.lookups import links_for, visible_comparison, with_details
from fairline.catalogue.models import Dataset, Link, StoredTable, Version, VersionFile
from fairline.provenance.prov import lineage_triples, measurement, version_iri
from fairline.provenance.rdf import describe, term, typed
from fairline.provenance.vocabulary import metric_name

_EU = "http://publications.europa.eu/resource/authority/"
_ACCESS_RIGHTS = {"public": "PUBLIC", "restricted": "RESTRICTED", "private": "NON_PUBLIC"}
_FILE_TYPES = {".gz": "GZIP", ".jsonld": "JSON_LD", ".jpg": "JPEG"} | {
    f".{name.lower()}": name
    for name in (
        "CSV",
        "TSV",
        "XLS",
        "XLSX",
        "ODS",
        "JSON",
        "PARQUET",
        "ZIP",
        "TXT",
        "PDF",
        "XML",
        "PNG",
        "JPEG",
    )
}


def dataset_iri(dataset: Dataset) -> NamedNode:
    return NamedNode(absolute(dataset.get_absolute_url()))


def load_versions(datasets: list[Dataset], user: Visitor = ANYONE) -> None:
    """Fetch what describing these datasets needs, in a fixed number of queries."""
    versions = Prefetch("versions", with_details(Version.objects.all()))
    tables = Prefetch("versions__files__reading__tables", StoredTable.objects.only("reading", "name", "quality"))
    links = Prefetch("versions__sources", links_for(user).exclude(state=Link.State.SUGGESTED))
    prefetch_related_objects(datasets, "organisation", versions, tables, links)


def dataset_triples(dataset: Dataset) -> Iterator[Triple]:
    versions = list(dataset.versions.all())
    latest = next((version for version in versions if version.pk == dataset.latest_id), None)
    properties: dict[str, Any] = {
        "dct:title": dataset.title,
        "dct:identifier": f"urn:uuid:{dataset.uuid}",
        "dct:issued": dataset.created,
        "dct:modified": dataset.modified,
        "dcat:keyword": dataset.keywords,
        "dcat:hasVersion": [version_iri(version) for version in versions],
    }
    if latest:
        properties |= {
            "dcat:hasCurrentVersion": version_iri(latest),
            "dcat:version": latest.number,
            "dcat:distribution": [_distribution_iri(file) for file in latest.files.all()],
        }
    yield from describe(dataset_iri(dataset), "dcat:Dataset", properties)
    yield from _shared_triples(dataset_iri(dataset), dataset, dataset.license, dataset.creators)
    for version in versions:
        yield from _version_triples(version)


def _version_triples(version: Version) -> Iterator[Triple]:
    dataset, comparison = version.dataset, visible_comparison(version)
    properties = {
        "dct:title": f"{dataset.title}, version {version.number}",
        "dct:identifier": version_iri(version).value,
        "dct:issued": version.released,
        "dcat:version": version.number,
        "dcat:isVersionOf": dataset_iri(dataset),
        "adms:versionNotes": comparison and comparison.summary,
        "dcat:distribution": [_distribution_iri(file) for file in version.files.all()],
    }
    yield from describe(version_iri(version), "dcat:Dataset prov:Entity", properties)
    yield from _shared_triples(version_iri(version), dataset, version.license, version.creators)
    yield from lineage_triples(version)
    for file in version.files.all():
        yield from _distribution_triples(file)


def _shared_triples(subject: NamedNode, dataset: Dataset, licence: str, creators: Iterable[Any]) -> Iterator[Triple]:
    publisher = NamedNode(f"{link('home')}#organisation-{dataset.organisation.slug}")
    rights = NamedNode(f"{_EU}access-right/{_ACCESS_RIGHTS[dataset.openness]}")
    page = NamedNode(f"{subject.value}#page")
    agents = {NamedNode(f"{subject.value}#creator-{i}"): creator for i, creator in enumerate(creators, start=1)}
    properties = {
        "dct:description": dataset.description or dataset.title,  # DCAT-AP requires one
        "dct:publisher": publisher,
        "dct:creator": list(agents),
        "dct:accessRights": rights,
        "dcat:landingPage": page,
    }
    yield from describe(subject, "", properties)
    yield from describe(page, "foaf:Document", {})
    yield from _licence_triples(subject, licence)
    yield from describe(publisher, "foaf:Agent", {"foaf:name": dataset.organisation.name})
    yield from describe(rights, "dct:RightsStatement", {})
    for agent, creator in agents.items():
        yield from describe(agent, "foaf:Agent", {"foaf:name": creator["name"]})


def _licence_triples(subject: NamedNode, licence: str) -> Iterator[Triple]:
    if licence:
        document = NamedNode(licence_url(licence))
        yield from describe(subject, "", {"dct:license": document})
        yield from describe(document, "dct:LicenseDocument", {"dct:identifier": licence})


def _distribution_iri(file: VersionFile) -> NamedNode:
    return NamedNode(f"{version_iri(file.version).value}#file/{quote(file.name, safe='')}")


def _distribution_triples(file: VersionFile) -> Iterator[Triple]:
    subject = _distribution_iri(file)
    media_type = NamedNode(f"http://www.iana.org/assignments/media-types/{file.media_type}")
    file_type = _FILE_TYPES.get(PurePosixPath(file.name).suffix.lower())
    form = NamedNode(f"{_EU}file-type/{file_type}") if file_type else media_type
    properties = {
        "dct:title": file.name,
        "dct:format": form,
        "dcat:mediaType": media_type,
        "dcat:byteSize": typed(file.file.size, "xsd:nonNegativeInteger"),
        "dcat:accessURL": version_iri(file.version),
    }
    yield from describe(subject, "dcat:Distribution", properties)
    yield from describe(media_type, "dct:MediaType", {})
    yield from describe(form, "dct:MediaTypeOrExtent", {})
    yield from _licence_triples(subject, file.version.license)
    if file.version.dataset.access >= Access.DATA:
        checksum, algorithm = NamedNode(f"{subject.value}/sha256"), term("spdx:checksumAlgorithm_sha256")
        download = NamedNode(absolute(file.download_path))
        yield from describe(subject, "", {"dcat:downloadURL": download, "spdx:checksum": checksum})
        value = typed(file.file.sha256, "xsd:hexBinary")
        yield from describe(checksum, "spdx:Checksum", {"spdx:algorithm": algorithm, "spdx:checksumValue": value})
        yield from describe(algorithm, "spdx:ChecksumAlgorithm", {})
        yield from _quality_triples(subject, file)


def _quality_triples(subject: NamedNode, file: VersionFile) -> Iterator[Triple]:
    for number, table in enumerate(file.reading.tables.all(), start=1):
        for name, value in table.quality.items():
            yield from measurement(subject, f"{number}/{name}", metric_name(name), value, {"fl:table": table.name})
