"""The catalogue itself, its services, and its feed. The feed holds exactly what anyone may see."""

from collections.abc import Iterator

from django.conf import settings
from django.core.paginator import Page, Paginator
from pyoxigraph import NamedNode, Triple

from fairline.catalogue.access import ANYONE, Visitor, datasets_for
from fairline.catalogue.links import link
from fairline.catalogue.models import Dataset
from fairline.provenance.dcat import dataset_iri, dataset_triples, load_versions
from fairline.provenance.prov import service_iri
from fairline.provenance.rdf import describe

PAGE_SIZE = 100


def catalog_iri() -> NamedNode:
    return NamedNode(f"{link('home')}#catalog")


def service_triples() -> Iterator[Triple]:
    properties = {
        "dct:title": "Fairline versioning service",
        "dct:description": "Compares each upload with the latest version, and labels and numbers the result.",
        "dcat:endpointURL": NamedNode(link("api-datasets")),
        "dcat:endpointDescription": NamedNode(link("api-schema")),
    }
    return describe(service_iri(), "dcat:DataService prov:SoftwareAgent", properties)


def catalog_triples() -> Iterator[Triple]:
    home = link("home")
    publisher, sparql = NamedNode(f"{home}#publisher"), NamedNode(f"{home}#sparql")
    properties = {
        "dct:title": settings.CATALOGUE_TITLE,
        "dct:description": "Datasets, their versions, and what changed between them.",
        "dct:publisher": publisher,
        "foaf:homepage": NamedNode(home),
        "dcat:service": [service_iri(), sparql],
    }
    yield from describe(catalog_iri(), "dcat:Catalog", properties)
    yield from describe(publisher, "foaf:Agent", {"foaf:name": settings.CATALOGUE_TITLE})
    yield from describe(NamedNode(home), "foaf:Document", {})
    endpoint = {"dct:title": "SPARQL endpoint", "dcat:endpointURL": NamedNode(link("sparql"))}
    yield from describe(sparql, "dcat:DataService", endpoint)
    yield from service_triples()


def entry_triples(dataset: Dataset) -> Iterator[Triple]:
    """A dataset as part of the catalogue. Its versions are described, but are not entries themselves."""
    yield from describe(catalog_iri(), "", {"dcat:dataset": dataset_iri(dataset)})
    yield from dataset_triples(dataset)


def document_triples(dataset: Dataset, user: Visitor) -> Iterator[Triple]:
    """What the address of a dataset, or of one of its versions, answers with."""
    load_versions([dataset], user)
    yield from dataset_triples(dataset)
    yield from service_triples()


def feed_page(number: str) -> "Page[Dataset]":
    # Oldest first, so that a new dataset does not move the others between pages during a harvest.
    return Paginator(datasets_for(ANYONE).order_by("pk"), PAGE_SIZE).page(number)


def feed_triples(page: "Page[Dataset]", address: str) -> Iterator[Triple]:
    datasets = list(page)
    load_versions(datasets)
    yield from catalog_triples()
    for dataset in datasets:
        yield from entry_triples(dataset)
    yield from _paging_triples(page, address)


def _paging_triples(page: "Page[Dataset]", address: str) -> Iterator[Triple]:
    def numbered(number: int) -> NamedNode:
        return NamedNode(f"{address}?page={number}")

    properties = {
        "hydra:first": numbered(1),
        "hydra:last": numbered(page.paginator.num_pages),
        "hydra:next": numbered(page.number + 1) if page.has_next() else None,
        "hydra:previous": numbered(page.number - 1) if page.has_previous() else None,
        "hydra:totalItems": page.paginator.count,
    }
    yield from describe(catalog_iri(), "", {"hydra:view": numbered(page.number)})
    # CKAN's harvester looks for the older name, PagedCollection.
    yield from describe(numbered(page.number), "hydra:PartialCollectionView hydra:PagedCollection", properties)
