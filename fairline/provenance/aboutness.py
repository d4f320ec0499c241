"""What people write about a dataset, as DCAT-AP 3."""

from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import quote

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.models.description import Description
from fairline.catalogue.vocabularies import THEMES
from fairline.provenance.rdf import EU, describe, iri, related, typed

THEME_SCHEME = NamedNode(f"{EU}data-theme")

_ADDRESSES = {
    "documentation": ("foaf:page", "foaf:Document"),
    "standards": ("dct:conformsTo", "dct:Standard"),
    "references": ("dct:isReferencedBy", ""),
    "legislation": ("dcatap:applicableLegislation", "eli:LegalResource"),
}


def description_triples(subject: NamedNode, about: Description) -> Iterator[Triple]:
    yield from describe(subject, "", {"dcat:keyword": about.keywords})
    yield from _coded_triples(subject, about)
    yield from _coverage_triples(subject, about)
    yield from _contact_triples(subject, about)
    yield from doi_triples(subject, about.doi)
    if about.provenance:
        statement = {"rdfs:label": about.provenance, "dct:description": about.provenance}
        yield from related(subject, "dct:provenance", _part(subject, "method"), "dct:ProvenanceStatement", statement)
    for field, (name, kind) in _ADDRESSES.items():
        for address in getattr(about, field):
            yield from related(subject, name, iri(address), kind)


def doi_triples(subject: NamedNode, doi: str) -> Iterator[Triple]:
    if doi:
        address = NamedNode(f"https://doi.org/{quote(doi, safe='/:;()')}")
        yield from related(subject, "adms:identifier", address, "adms:Identifier", {"skos:notation": address.value})


def status_triples(subject: NamedNode, label: str) -> Iterator[Triple]:
    status = NamedNode(f"{EU}dataset-status/{label.upper()}")
    return related(subject, "adms:status", status, "skos:Concept", {"skos:prefLabel": label})


def _part(subject: NamedNode, name: str) -> NamedNode:
    return NamedNode(f"{subject.value}#{name}")


def _coded_triples(subject: NamedNode, about: Description) -> Iterator[Triple]:
    for code in about.themes:
        theme = {"skos:prefLabel": THEMES[code], "skos:inScheme": THEME_SCHEME}
        yield from related(subject, "dcat:theme", NamedNode(f"{THEME_SCHEME.value}/{code}"), "skos:Concept", theme)
    for code in about.languages:
        yield from related(subject, "dct:language", NamedNode(f"{EU}language/{code}"), "dct:LinguisticSystem")
    if about.frequency:
        frequency = NamedNode(f"{EU}frequency/{about.frequency}")
        yield from related(subject, "dct:accrualPeriodicity", frequency, "dct:Frequency")


def _coverage_triples(subject: NamedNode, about: Description) -> Iterator[Triple]:
    if about.starts or about.ends:
        period = {"dcat:startDate": about.starts, "dcat:endDate": about.ends}
        yield from related(subject, "dct:temporal", _part(subject, "period"), "dct:PeriodOfTime", period)
    if about.place or about.area:
        box = typed(_box(*about.area), "geo:wktLiteral") if about.area else None
        place = {"skos:prefLabel": about.place, "dcat:bbox": box}
        yield from related(subject, "dct:spatial", _part(subject, "place"), "dct:Location", place)
    if about.temporal_resolution:
        yield from describe(subject, "", {"dcat:temporalResolution": typed(about.temporal_resolution, "xsd:duration")})
    if about.spatial_resolution is not None:
        metres = typed(_plain(about.spatial_resolution), "xsd:decimal")
        yield from describe(subject, "", {"dcat:spatialResolutionInMeters": metres})


def _plain(number: float) -> str:
    """Without an exponent."""
    return format(Decimal(str(number)), "f")


def _box(west: float, south: float, east: float, north: float) -> str:
    def ring(left: float, right: float) -> str:
        corners = [(left, south), (right, south), (right, north), (left, north), (left, south)]
        return f"(({', '.join(f'{_plain(x)} {_plain(y)}' for x, y in corners)}))"

    # One ring across the date line would be read as the rest of the world.
    return f"POLYGON{ring(west, east)}" if west <= east else f"MULTIPOLYGON({ring(west, 180)}, {ring(-180, east)})"


def _contact_triples(subject: NamedNode, about: Description) -> Iterator[Triple]:
    for number, contact in enumerate(about.contacts, start=1):
        email = NamedNode(f"mailto:{quote(contact['email'], safe='@+')}") if contact.get("email") else None
        card = {"vcard:fn": contact["name"], "vcard:hasEmail": email}
        yield from related(subject, "dcat:contactPoint", _part(subject, f"contact-{number}"), "vcard:Kind", card)
