"""A dataset's stream as a DCAT data service. Nothing here changes with a reading, so renderings stay valid."""

from collections.abc import Iterator
from decimal import Decimal

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import link
from fairline.provenance.distributions import licence_triples
from fairline.provenance.rdf import EU, describe, related, typed
from fairline.provenance.records import Record


def stream_triples(record: Record, rights: NamedNode) -> Iterator[Triple]:
    """A frequency or resolution that the dataset's description gives comes first."""
    if (stream := record.stream) is None:
        return
    subject, dataset = NamedNode(record.url), record.dataset
    if not dataset.frequency:
        yield from related(subject, "dct:accrualPeriodicity", NamedNode(f"{EU}frequency/CONT"), "dct:Frequency")
    if stream.interval_seconds and not dataset.temporal_resolution:
        duration = f"PT{Decimal(str(stream.interval_seconds)).normalize():f}S"
        yield from describe(subject, "", {"dcat:temporalResolution": typed(duration, "xsd:duration")})
    service = NamedNode(f"{record.url}#readings")
    properties = {
        "dct:title": f"Readings of {dataset.title}",
        "dct:description": "By time range, as JSON, CSV, Parquet or NGSI-LD temporal entities.",
        "dcat:endpointURL": NamedNode(link("api-readings", dataset.slug)),
        "dcat:endpointDescription": NamedNode(link("api-schema")),
        "dcat:servesDataset": subject,
        "dct:accessRights": rights,
    }
    yield from describe(service, "dcat:DataService", properties)
    yield from licence_triples(service, record.license_url)
