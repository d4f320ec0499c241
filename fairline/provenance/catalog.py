"""The catalogue itself, and its services."""

from collections.abc import Iterator

from django.conf import settings
from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import link
from fairline.provenance.aboutness import THEME_SCHEME
from fairline.provenance.dcat import dataset_triples
from fairline.provenance.origins import entry_iri
from fairline.provenance.prov import service_iri
from fairline.provenance.rdf import describe, related
from fairline.provenance.records import Record


def catalog_iri() -> NamedNode:
    return NamedNode(f"{link('home')}#catalog")


def endpoint_iri() -> NamedNode:
    return NamedNode(f"{link('home')}#sparql")


def service_triples() -> Iterator[Triple]:
    properties = {
        "dct:title": "Fairline versioning service",
        "dct:description": "Compares each upload with the latest version, and labels and numbers the result.",
        "dcat:endpointURL": NamedNode(link("api-datasets")),
        "dcat:endpointDescription": NamedNode(link("api-schema")),
    }
    return describe(service_iri(), "dcat:DataService prov:SoftwareAgent", properties)


def catalog_triples() -> Iterator[Triple]:
    subject, home, title = catalog_iri(), link("home"), settings.CATALOGUE_TITLE
    properties = {
        "dct:title": title,
        "dct:description": "Datasets, their versions, and what changed between them.",
        "dcat:service": service_iri(),
    }
    yield from describe(subject, "dcat:Catalog", properties)
    yield from related(subject, "dct:publisher", NamedNode(f"{home}#publisher"), "foaf:Agent", {"foaf:name": title})
    yield from related(subject, "foaf:homepage", NamedNode(home), "foaf:Document")
    yield from related(subject, "dcat:themeTaxonomy", THEME_SCHEME, "skos:ConceptScheme", {"dct:title": "Data theme"})
    address = NamedNode(link("sparql"))
    endpoint = {"dct:title": "SPARQL endpoint", "dcat:endpointURL": address, "dcat:endpointDescription": address}
    yield from related(subject, "dcat:service", endpoint_iri(), "dcat:DataService", endpoint)
    yield from service_triples()


def entry_triples(record: Record) -> Iterator[Triple]:
    """A dataset as part of the catalogue. Its versions are described, but are not entries themselves."""
    entry = entry_iri(record) if record.dataset.remote else None
    yield from describe(catalog_iri(), "", {"dcat:dataset": NamedNode(record.url), "dcat:record": entry})
    yield from dataset_triples(record)
