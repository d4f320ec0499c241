"""CKAN's dictionaries. A dataset is a package, a file a resource, and a theme a group."""

import hashlib
import json
import re
from datetime import UTC, datetime
from uuid import NAMESPACE_URL, UUID, uuid5

from fairline.catalogue.models import Organisation
from fairline.catalogue.vocabularies import THEMES
from fairline.plain import Json
from fairline.provenance.formats.subject import Subject, stated
from fairline.provenance.records import FileRecord, Record

# A resource's identifier starts as its dataset's does, so that it can be found without being stored.
_OWN_BITS = 48


def moment(when: datetime) -> str:
    """CKAN writes UTC without saying so."""
    return when.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")


def possible_packages(resource: UUID) -> tuple[UUID, UUID]:
    own = (1 << _OWN_BITS) - 1
    return UUID(int=resource.int & ~own), UUID(int=resource.int | own)


def _group(kind: str, name: str, title: str) -> Json:
    return {
        "id": str(uuid5(NAMESPACE_URL, f"{kind}/{name}")),
        "name": name,
        "title": title,
        "display_name": title,
        "description": "",
        "image_url": "",
        "type": kind,
        "is_organization": kind == "organization",
        "state": "active",
        "approval_status": "approved",
    }


def organization(organisation: Organisation) -> Json:
    return _group("organization", organisation.slug, organisation.name)


def group(theme: str) -> Json:
    return _group("group", theme.lower(), THEMES.get(theme, theme))


def _tags(keywords: list[str]) -> list[Json]:
    """A harvesting CKAN refuses a whole package for one tag outside its rules."""
    names = {" ".join(re.sub(r"[^\w .-]", " ", keyword).split()): keyword for keyword in keywords}
    return [{"name": name, "display_name": shown, "state": "active"} for name, shown in names.items() if len(name) > 1]


def package(record: Record) -> Json:
    dataset, subject, owner = record.dataset, Subject(record), organization(record.dataset.organisation)
    contact: Json = next(iter(dataset.contacts), {})
    tags = _tags(dataset.keywords)
    return {
        "id": str(dataset.uuid),
        "name": dataset.slug,
        "title": dataset.title,
        "notes": dataset.description,
        "url": record.url,
        "version": subject.number,
        "type": "dataset",
        "state": "active",
        "private": False,
        "author": "; ".join(person["name"] for person in dataset.creators),
        "author_email": "",
        "maintainer": contact.get("name", ""),
        "maintainer_email": contact.get("email", ""),
        "license_id": dataset.license,
        "license_title": dataset.license,
        "license_url": record.license_url,
        "metadata_created": moment(dataset.created),
        "metadata_modified": moment(record.modified),
        "owner_org": owner["id"],
        "organization": owner,
        "groups": list(map(group, dataset.themes)),
        "tags": tags,
        "num_tags": len(tags),
        "resources": [_resource(subject, file, position) for position, file in enumerate(record.files)],
        "num_resources": len(record.files),
        "extras": [{"key": key, "value": value} for key, value in _extras(subject).items()],
        "relationships_as_object": [],
        "relationships_as_subject": [],
    }


def _extras(subject: Subject) -> Json:
    """Under the names that ckanext-dcat reads."""
    dataset = subject.dataset
    extras = {
        "identifier": subject.record.identifier,
        "uri": subject.url,
        "doi": dataset.doi,
        "issued": subject.issued.isoformat(),
        "publisher_name": subject.record.publisher,
        "access_rights": dataset.openness,
        "frequency": dataset.frequency,
        "language": subject.languages and json.dumps(subject.languages),
        "provenance": dataset.provenance,
        "spatial_text": dataset.place,
        "temporal_start": dataset.starts and dataset.starts.isoformat(),
        "temporal_end": dataset.ends and dataset.ends.isoformat(),
    }
    return stated(extras | _origin(subject))


def _origin(subject: Subject) -> Json:
    """By these a harvester knows a copy that comes round again. Without a first page, the first copy's stands in."""
    remote = subject.dataset.remote
    if not remote.get("identifier"):
        return {}
    return {"origin_identifier": remote["identifier"], "origin_page": remote.get("landing_page") or subject.url}


def _resource(subject: Subject, file: FileRecord, position: int) -> Json:
    # Our own files keep their identifier from version to version. Harvested ones may share a name.
    name = file.name if subject.shown else f"{position} {file.name}"
    own = int.from_bytes(hashlib.sha256(name.encode()).digest()[: _OWN_BITS // 8])
    released = moment(subject.shown.version.released if subject.shown else subject.issued)
    return {
        "id": str(UUID(int=subject.dataset.uuid.int >> _OWN_BITS << _OWN_BITS | own)),
        "package_id": str(subject.dataset.uuid),
        "position": position,
        "name": file.name,
        "description": "",
        "url": file.download_url or file.access_url,
        "format": file.format,
        "mimetype": file.media_type or None,
        "size": file.size,
        "hash": file.sha256 and f"sha256:{file.sha256}",
        "created": released,
        "last_modified": released,
        "state": "active",
        "datastore_active": False,
    }
