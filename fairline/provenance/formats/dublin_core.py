"""Simple Dublin Core, as OAI-PMH requires it."""

from fairline.provenance.formats.markup import Element, add, root
from fairline.provenance.formats.subject import Subject, doi_url

NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"
_ELEMENTS = "http://purl.org/dc/elements/1.1/"


def dublin_core(subject: Subject) -> Element:
    dataset, record = subject.dataset, subject.record
    elements = {
        "title": [dataset.title],
        "creator": [person["name"] for person in subject.creators],
        "subject": subject.topics,
        "description": [dataset.description],
        "publisher": [record.publisher],
        "date": [subject.issued.date().isoformat()],
        "type": ["Dataset"],
        "format": sorted({file.media_type for file in subject.files}),
        "identifier": [subject.url, doi_url(subject.doi), record.identifier],
        "language": subject.languages,
        "relation": [record.latest.url] if record.latest else [],
        "coverage": [dataset.place, subject.period],
        "rights": [subject.license_url, subject.access_rights],
    }
    found = root(NAMESPACE, "dc", SCHEMA, dc=_ELEMENTS)
    for name, values in elements.items():
        for value in filter(None, values):
            add(found, f"{{{_ELEMENTS}}}{name}", value)
    return found
