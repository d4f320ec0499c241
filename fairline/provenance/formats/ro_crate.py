"""RO-Crate 1.1: a version's files, its description and its provenance, in one zip."""

import json
from collections.abc import Iterable, Iterator
from io import RawIOBase
from typing import Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage

from fairline.catalogue.links import absolute
from fairline.catalogue.models import Version
from fairline.plain import Json
from fairline.provenance.formats.schema_org import agent, description, file_facts, publisher
from fairline.provenance.formats.subject import Subject, stated
from fairline.provenance.records import VersionRecord

_SPECIFICATION = "https://w3id.org/ro/crate/1.1"
_METADATA, _PROVENANCE = "ro-crate-metadata.json", "provenance.ttl"


def _references(entities: Iterable[Json]) -> list[Json]:
    return [{"@id": entity["@id"]} for entity in entities]


def ro_crate(subject: Subject, exact: VersionRecord) -> Json:
    files = [
        {"@id": f"data/{quote(file.name)}", "@type": "File"} | file_facts(file) | {"contentSize": str(file.size)}
        for file in exact.files
    ]
    about = {"name": "The dataset's history, in DCAT and PROV-O", "encodingFormat": "text/turtle"}
    files.append({"@id": _PROVENANCE, "@type": "File"} | about)
    people = [{"@id": f"#creator-{place}"} | agent(one) for place, one in enumerate(subject.creators, start=1)]
    owner = {"@id": subject.record.publisher_url or "#publisher"} | publisher(subject)
    licence = {"@id": exact.license_url or "#licence", "@type": "CreativeWork"}
    licence["name"] = subject.license or "No licence is stated"
    inputs = list(_inputs(exact.version))
    actions = list(_actions(exact, inputs))
    links = {
        "author": _references(people or [owner]),
        "publisher": {"@id": owner["@id"]},
        "license": {"@id": licence["@id"]},
        "hasPart": _references(files),
        "mentions": _references(actions),
    }
    descriptor = {"@id": _METADATA, "@type": "CreativeWork", "conformsTo": {"@id": _SPECIFICATION}}
    graph: list[Json] = [
        descriptor | {"about": {"@id": "./"}},
        {"@id": "./", "@type": "Dataset"} | description(subject) | links,
    ]
    graph += [*files, *people, owner, licence, *inputs, *actions, _software(exact.version)]
    context = [f"{_SPECIFICATION}/context", {"sha256": "http://schema.org/sha256"}]
    return {"@context": context, "@graph": list({entity["@id"]: entity for entity in graph}.values())}


def _inputs(version: Version) -> Iterator[Json]:
    """The version that it replaces, and those of other datasets that it came from."""
    previous = version.previous and version.dataset.versions.get(pk=version.previous.pk)
    for one in filter(None, [previous, *(source.parent for source in version.sources.all())]):
        address = absolute(one.get_absolute_url())
        yield {"@id": address, "@type": "CreativeWork", "name": one.dataset.title, "version": one.number}


def _software(version: Version) -> Json:
    used = [f"{name} {number}" for name, number in version.software.items()]
    about = {"name": "Fairline", "version": version.software.get("fairline"), "softwareRequirements": used}
    return {"@id": "#fairline", "@type": "SoftwareApplication"} | stated(about)


def _actions(exact: VersionRecord, inputs: list[Json]) -> Iterator[Json]:
    version = exact.version
    common = {"@type": "CreateAction", "instrument": {"@id": "#fairline"}, "result": {"@id": "./"}}
    release = {
        "@id": "#release",
        "name": f"Release of version {version.number}",
        "description": exact.summary,
        "startTime": version.submitted.isoformat(timespec="seconds"),
        "endTime": version.released.isoformat(timespec="seconds"),
        "object": _references(inputs),
    }
    yield stated(release) | common
    for position, step in enumerate(version.steps, start=1):
        if "operation" in step:
            about = {"name": step["operation"], "description": step["summary"], "position": position}
            yield {"@id": f"#step-{position}"} | stated(about) | common


class _Pipe(RawIOBase):
    """Holds what has been written only until it is taken."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []

    def write(self, block: Any) -> int:
        self._blocks.append(bytes(block))
        return len(block)

    def take(self) -> bytes:
        blocks, self._blocks = self._blocks, []
        return b"".join(blocks)


def zipped_crate(subject: Subject, exact: VersionRecord, provenance: bytes) -> Iterator[bytes]:
    """The database is read now. The files are read as the zip is sent."""
    metadata = json.dumps(ro_crate(subject, exact), indent=1, ensure_ascii=False).encode()
    stored = {f"data/{file.name}": file.file.key for file in exact.version.files.all()}
    return _stream({_METADATA: metadata, _PROVENANCE: provenance}, stored)


def _stream(documents: dict[str, bytes], stored: dict[str, str]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in documents.items():
            archive.writestr(name, content)
        for name, key in stored.items():
            with default_storage.open(key) as source, archive.open(name, "w", force_zip64=True) as member:
                for block in source.chunks(1 << 20):
                    member.write(block)
                    yield pipe.take()
    yield pipe.take()
