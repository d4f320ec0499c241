"""DataCite's metadata schema 4, for OAI-PMH and for registering DOIs."""

from collections.abc import Iterable, Iterator

from django.utils.encoding import iri_to_uri

from fairline.catalogue.models import Version
from fairline.plain import Json
from fairline.provenance.citations import name_parts
from fairline.provenance.formats.markup import Element, add, root
from fairline.provenance.formats.subject import Subject, orcid_url

NAMESPACE = "http://datacite.org/schema/kernel-4"
SCHEMA = "https://schema.datacite.org/meta/kernel-4/metadata.xsd"
_EDGES = ("westBoundLongitude", "southBoundLatitude", "eastBoundLongitude", "northBoundLatitude")

Entry = tuple[object, dict[str, str]]


def datacite(subject: Subject, doi: str = "") -> Element:
    """`doi` is one that is about to be registered. Without any, the landing page identifies it."""
    found, doi = root(NAMESPACE, "resource", SCHEMA), doi or subject.doi
    add(found, "identifier", doi or subject.url, identifierType="DOI" if doi else "URL")
    creators = add(found, "creators")
    for person in subject.creators:
        _creator(add(creators, "creator"), person)
    if not subject.creators:
        add(add(creators, "creator"), "creatorName", subject.record.publisher, nameType="Organizational")
    add(add(found, "titles"), "title", subject.dataset.title)
    add(found, "publisher", subject.record.publisher)
    add(found, "publicationYear", f"{subject.issued.year:04}")
    add(found, "resourceType", "Dataset", resourceTypeGeneral="Dataset")
    for name, text in {"language": next(iter(subject.languages), ""), "version": subject.number}.items():
        if text:
            add(found, name, text)
    _list(found, "subjects", "subject", ((topic, {}) for topic in subject.topics))
    _list(found, "dates", "date", _dates(subject))
    _list(found, "relatedIdentifiers", "relatedIdentifier", _relations(subject))
    _list(found, "sizes", "size", [(f"{size} B", {})] if (size := sum(one.size or 0 for one in subject.files)) else [])
    _list(found, "formats", "format", ((kind, {}) for kind in sorted({file.media_type for file in subject.files})))
    _list(found, "rightsList", "rights", _rights(subject))
    _list(found, "descriptions", "description", _descriptions(subject))
    _location(found, subject)
    return found


def _list(parent: Element, name: str, item: str, entries: Iterable[Entry]) -> None:
    if given := [entry for entry in entries if entry[0]]:
        wrapper = add(parent, name)
        for text, attributes in given:
            add(wrapper, item, text, **attributes)


def _creator(creator: Element, person: Json) -> None:
    parts = name_parts(person["name"])
    if "family" in parts:
        add(creator, "creatorName", f"{parts['family']}, {parts['given']}", nameType="Personal")
        add(creator, "givenName", parts["given"])
        add(creator, "familyName", parts["family"])
    else:
        add(creator, "creatorName", parts["literal"], nameType="Personal" if orcid_url(person) else "Organizational")
    if orcid_url(person):
        add(creator, "nameIdentifier", orcid_url(person), nameIdentifierScheme="ORCID", schemeURI="https://orcid.org")


def _dates(subject: Subject) -> Iterator[Entry]:
    ended = subject.exact and subject.exact.version.ended
    dates = {
        "Issued": subject.issued.date(),
        "Available": subject.dataset.embargo_until,
        "Collected": subject.period.replace("..", ""),
        "Withdrawn": ended and ended.date(),
    }
    return ((value, {"dateType": kind}) for kind, value in dates.items())


def _relations(subject: Subject) -> Iterator[Entry]:
    def related(relation: str, doi: str, address: str) -> Entry:
        return doi or address, {"relationType": relation, "relatedIdentifierType": "DOI" if doi else "URL"}

    record, exact = subject.record, subject.exact
    if exact:
        yield related("IsVersionOf", record.dataset.doi, record.url)
    for other in record.versions:
        if not exact and other.version.state == Version.State.RELEASED:
            yield related("HasVersion", other.version.doi, other.url)
        elif exact and other.version.pk == exact.version.previous_id:
            yield related("IsNewVersionOf", other.version.doi, other.url)
    for relation, addresses in (("IsDocumentedBy", "documentation"), ("IsReferencedBy", "references")):
        yield from (related(relation, "", address) for address in getattr(record.dataset, addresses))


def _rights(subject: Subject) -> Iterator[Entry]:
    spdx = {"rightsIdentifier": subject.license, "rightsIdentifierScheme": "SPDX"} if subject.license else {}
    yield subject.license or subject.license_url, {"rightsURI": iri_to_uri(subject.license_url)} | spdx
    yield (
        f"{subject.access_rights.rpartition('/')[2].removesuffix('Access')} access",
        {"rightsURI": subject.access_rights},
    )


def _descriptions(subject: Subject) -> Iterator[Entry]:
    yield subject.dataset.description, {"descriptionType": "Abstract"}
    yield subject.dataset.provenance, {"descriptionType": "Methods"}
    if subject.exact and (version := subject.exact.version).state != Version.State.RELEASED:
        yield (
            f"This version has been {version.state}. {version.withdrawn_because}".strip(),
            {"descriptionType": "Other"},
        )


def _location(parent: Element, subject: Subject) -> None:
    place, area = subject.dataset.place, subject.dataset.area
    if not (place or area):
        return
    location = add(add(parent, "geoLocations"), "geoLocation")
    if place:
        add(location, "geoLocationPlace", place)
    if area:
        box = add(location, "geoLocationBox")
        for name, edge in zip(_EDGES, area, strict=True):
            add(box, name, edge)
