"""schema.org, which search engines read from landing pages. Croissant and RO-Crate build on it."""

import json

from django.conf import settings
from django.utils.safestring import SafeString

from fairline.catalogue.links import link
from fairline.plain import Json
from fairline.provenance.citations import name_parts
from fairline.provenance.formats.subject import Subject, doi_url, orcid_url, stated
from fairline.provenance.records import FileRecord

_MOST_EMBEDDED = 100
_LONGEST_EMBEDDED_DESCRIPTION = 5000  # as much as Google reads
_SCRIPT_ESCAPES = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&"}


def agent(person: Json) -> Json:
    kind = "Person" if orcid_url(person) or "family" in name_parts(person["name"]) else "Organization"
    return stated({"@type": kind, "@id": orcid_url(person), "name": person["name"]})


def publisher(subject: Subject) -> Json:
    return stated({"@type": "Organization", "name": subject.record.publisher, "url": subject.record.publisher_url})


def description(subject: Subject) -> Json:
    """The properties that the three formats have in common."""
    dataset = subject.dataset
    return stated(
        {
            "name": dataset.title,
            "description": dataset.description or dataset.title,
            "url": subject.url,
            "identifier": doi_url(subject.doi) or (subject.url if subject.exact else subject.record.identifier),
            "version": subject.number,
            "license": subject.license_url,
            "keywords": subject.topics,
            "inLanguage": subject.languages,
            "datePublished": subject.issued.date().isoformat(),
            "dateModified": subject.record.modified.date().isoformat(),
            "temporalCoverage": subject.period,
        }
    )


def schema_org(subject: Subject) -> Json:
    dataset, shown = subject.dataset, subject.shown
    columns = {one["name"]: one for file in subject.files for table in file.tables for one in table.columns}
    more = {
        "creator": list(map(agent, subject.creators)) or [publisher(subject)],
        "publisher": publisher(subject),
        "includedInDataCatalog": {"@type": "DataCatalog", "name": settings.CATALOGUE_TITLE, "url": link("home")},
        "isAccessibleForFree": subject.is_open,
        "conditionsOfAccess": dataset.openness,
        "spatialCoverage": _place(subject),
        "measurementTechnique": dataset.provenance,
        "isPartOf": subject.record.url if subject.exact else None,
        "sameAs": shown.url if shown and not subject.exact else None,
        "variableMeasured": list(map(_variable, columns.values())),
        "distribution": list(map(_download, subject.files)),
    }
    # An inline context, so that reading it fetches nothing.
    head = {"@context": {"@vocab": "https://schema.org/"}, "@type": "Dataset", "@id": subject.url}
    return head | description(subject) | stated(more)


def embedded(subject: Subject) -> SafeString:
    """For a script element, which no text in it can end."""
    found = {name: one[:_MOST_EMBEDDED] if isinstance(one, list) else one for name, one in schema_org(subject).items()}
    found["description"] = found["description"][:_LONGEST_EMBEDDED_DESCRIPTION]
    return SafeString(json.dumps(found).translate(_SCRIPT_ESCAPES))


def _place(subject: Subject) -> Json:
    place = stated({"name": subject.dataset.place})
    if subject.dataset.area:
        west, south, east, north = subject.dataset.area
        place["geo"] = {"@type": "GeoShape", "box": f"{south} {west} {north} {east}"}
    return place and {"@type": "Place"} | place


def _variable(column: Json) -> Json:
    about = {"name": column["name"], "description": column.get("description"), "unitText": column.get("unit")}
    return {"@type": "PropertyValue"} | stated(about)


def file_facts(file: FileRecord) -> Json:
    size = None if file.size is None else f"{file.size} B"
    facts = {"name": file.name, "contentUrl": file.download_url, "encodingFormat": file.media_type or file.format}
    return stated(facts | {"contentSize": size, "sha256": file.sha256})


def _download(file: FileRecord) -> Json:
    return {"@type": "DataDownload"} | stated({"url": file.access_url}) | file_facts(file)
