"""Files as DCAT distributions, with their checksums, their tables as CSVW, and their quality as DQV."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from pyoxigraph import NamedNode, Triple

from fairline.provenance.prov import measurement
from fairline.provenance.rdf import EU, describe, iri, related, term, typed
from fairline.provenance.records import FILES_IN_DETAIL, FileRecord, Record, TableRecord, VersionRecord
from fairline.provenance.vocabulary import metric_name

_SPELT_ALIKE = "CSV TSV XLS XLSX ODS JSON GEOJSON PARQUET ZIP TXT PDF XML HTML PNG JPEG TIFF KML SHP DOC DOCX"
_FILE_TYPES = {"GZ": "GZIP", "JSONLD": "JSON_LD", "JPG": "JPEG"} | {name: name for name in _SPELT_ALIKE.split()}
_DATATYPES = {"number": "double", "datetime": "dateTime", "text": "string"}  # the others have XSD's names
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


def distribution_iris(holder: Record | VersionRecord) -> list[NamedNode]:
    """A version's files have distinct names. A harvested dataset's need not have any."""
    own = isinstance(holder, VersionRecord)
    names = [quote(file.name, safe="") if own else number for number, file in enumerate(holder.files, start=1)]
    return [NamedNode(f"{holder.url}#file/{name}") for name in names]


def distribution_triples(holder: Record | VersionRecord) -> Iterator[Triple]:
    """Columns and measures are most of a file's triples, so only the first files have their tables described."""
    for position, (subject, file) in enumerate(zip(distribution_iris(holder), holder.files, strict=True)):
        yield from file_triples(subject, file if position < FILES_IN_DETAIL else replace(file, tables=[]), holder)


def file_triples(subject: NamedNode, file: FileRecord, holder: Record | VersionRecord) -> Iterator[Triple]:
    properties = {
        "dct:title": file.name,
        "dcat:byteSize": None if file.size is None or file.size < 0 else typed(file.size, "xsd:nonNegativeInteger"),
        "dcat:accessURL": iri(file.access_url) or NamedNode(holder.url),
        "dcat:downloadURL": iri(file.download_url),
    }
    yield from describe(subject, "dcat:Distribution", properties)
    yield from licence_triples(subject, holder.license_url)
    yield from _format_triples(subject, file)
    yield from _checksum_triples(subject, file.sha256)
    for number, table in enumerate(file.tables, start=1):
        yield from _table_triples(subject, number, table, file)


def licence_triples(subject: NamedNode, address: str) -> Iterator[Triple]:
    return related(subject, "dct:license", iri(address), "dct:LicenseDocument")


def _media_type(name: str) -> NamedNode | None:
    found = _MEDIA_TYPE.fullmatch(name.partition(";")[0].strip())
    return NamedNode(f"http://www.iana.org/assignments/media-types/{found[0]}") if found else None


def _format_triples(subject: NamedNode, file: FileRecord) -> Iterator[Triple]:
    media_type = _media_type(file.media_type)
    yield from related(subject, "dcat:mediaType", media_type, "dct:MediaType")
    if code := _FILE_TYPES.get(file.format.upper()):
        yield from related(subject, "dct:format", NamedNode(f"{EU}file-type/{code}"), "dct:MediaTypeOrExtent")
    elif file.format:
        named = NamedNode(f"{subject.value}/format")
        yield from related(subject, "dct:format", named, "dct:MediaTypeOrExtent", {"rdfs:label": file.format})
    else:
        yield from related(subject, "dct:format", media_type, "dct:MediaTypeOrExtent")
    if file.name.lower().endswith(".gz"):
        yield from related(subject, "dcat:compressFormat", _media_type("application/gzip"), "dct:MediaType")


def _checksum_triples(subject: NamedNode, sha256: str) -> Iterator[Triple]:
    if _SHA256.fullmatch(sha256):
        checksum, value = NamedNode(f"{subject.value}/sha256"), {"spdx:checksumValue": typed(sha256, "xsd:hexBinary")}
        yield from related(subject, "spdx:checksum", checksum, "spdx:Checksum", value)
        yield from related(checksum, "spdx:algorithm", term("spdx:checksumAlgorithm_sha256"), "spdx:ChecksumAlgorithm")


def _table_triples(distribution: NamedNode, number: int, table: TableRecord, file: FileRecord) -> Iterator[Triple]:
    subject = NamedNode(f"{distribution.value}/{number}")
    schema = NamedNode(f"{subject.value}/schema")
    url = typed(file.download_url, "xsd:anyURI") if file.download_url else None
    about = {"dct:title": table.name, "fl:rows": table.rows, "csvw:url": url}
    yield from related(distribution, "fl:hasTable", subject, "csvw:Table", about)
    yield from related(subject, "csvw:tableSchema", schema, "csvw:Schema")
    for position, column in enumerate(table.columns, start=1):
        properties = {
            "csvw:name": re.sub(r"[.~-]|^_", lambda c: f"%{ord(c[0]):X}", quote(column["name"], safe="")),
            "csvw:title": column["name"],
            "csvw:datatype": term(f"xsd:{_DATATYPES.get(column['type'], column['type'])}"),
            "dct:description": column["description"],
            "fl:unit": column["unit"],
            "fl:position": position,
        }
        yield from related(schema, "csvw:column", NamedNode(f"{schema.value}/{position}"), "csvw:Column", properties)
    for name, value in table.quality.items():
        yield from measurement(distribution, f"{number}/{name}", metric_name(name), value, {"fl:table": table.name})
