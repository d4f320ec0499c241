"""The one description of a dataset, within what the asking user may see. Every metadata format is mapped from it."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import Prefetch, prefetch_related_objects

from fairline.catalogue.access import ANYONE, Access, Visitor, shows_outline
from fairline.catalogue.licences import licence_url
from fairline.catalogue.links import absolute
from fairline.catalogue.lookups import READINGS_AT_ONCE, links_for, served_files, visible_comparison, with_details
from fairline.catalogue.models import (
    Baseline,
    Dataset,
    Link,
    StoredTable,
    Stream,
    SyntheticSample,
    Version,
    VersionFile,
)
from fairline.catalogue.models.files import format_of
from fairline.catalogue.outlines import describe_column
from fairline.catalogue.services.market_offers import load_offers
from fairline.plain import Json

FILES_IN_DETAIL = 100  # of each version, on its page and in RDF
_Tables = defaultdict[int, list[StoredTable]]  # by reading


@dataclass
class TableRecord:
    name: str
    rows: int
    columns: list[Json]  # name, type, unit and description
    quality: dict[str, float | None]


@dataclass
class FileRecord:
    name: str
    access_url: str
    media_type: str = ""
    format: str = ""
    size: int | None = None
    # Blank for those who may not read the data.
    download_url: str = ""
    sha256: str = ""
    tables: list[TableRecord] = field(default_factory=list)


@dataclass
class VersionRecord:
    version: Version
    url: str
    license_url: str
    summary: str
    files: list[FileRecord]


@dataclass
class StreamRecord:
    interval_seconds: float | None


@dataclass
class Record:
    """`dataset` has the descriptive fields. The rest is resolved, for our own datasets and harvested ones alike."""

    dataset: Dataset
    url: str
    identifier: str
    publisher: str
    publisher_url: str
    license_url: str
    issued: datetime
    modified: datetime
    versions: list[VersionRecord]  # the newest first, with the withdrawn and erased ones
    latest: VersionRecord | None
    files: list[FileRecord]  # the latest version's, or those that a harvested dataset has elsewhere
    stream: StreamRecord | None = None
    baselines: list[Baseline] = field(default_factory=list)  # only for those who may read the data
    samples: list[SyntheticSample] = field(default_factory=list)

    def version(self, number: str) -> VersionRecord:
        return next(one for one in self.versions if one.version.number == number)


def records_of(datasets: Iterable[Dataset], user: Visitor = ANYONE, *, files_of: int | None = None) -> list[Record]:
    """In a few queries. The datasets must come from the access policy, for this same user.

    With `files_of`, the key of a version, the other versions come without their files.
    """
    found = list(datasets)
    if files_of is None:
        detailed = with_details(Version.objects.all())
    else:
        detailed = with_details(Version.objects.all(), version=files_of).defer("comparison__files")
    links = Prefetch("versions__sources", links_for(user).exclude(state=Link.State.SUGGESTED))
    prefetch_related_objects(found, "organisation", Prefetch("versions", detailed), links, _streams(), *_learnt())
    load_offers(found)
    tables = _outlines(version for dataset in found for version in dataset.versions.all())
    return [_record(dataset, dataset.versions.all(), tables) for dataset in found]


def record_at(dataset: Dataset, version: Version | None) -> Record:
    """For a page: with only this version, and only its first files."""
    versions = [copy(version)] if version else []  # the caller's own goes on to stand for all its files
    first = served_files(pk__in=VersionFile.objects.filter(version=version).values("pk")[:FILES_IN_DETAIL])
    prefetch_related_objects(versions, first)
    prefetch_related_objects([dataset], _streams())
    return _record(dataset, versions, _outlines(versions))


def _streams() -> "Prefetch[str]":
    return Prefetch("stream", Stream.objects.only("dataset", "interval_seconds", "given"), to_attr="described_stream")


def _learnt() -> "list[Prefetch[str]]":
    return [
        Prefetch("baselines", Baseline.objects.published(), to_attr="published_baselines"),
        Prefetch("samples", SyntheticSample.objects.on_offer().defer("first_rows"), to_attr="offered_samples"),
    ]


def _outlines(versions: Iterable[Version]) -> _Tables:
    """Not prefetched, which would build a query set for each of thousands of files."""
    readings = list({file.reading_id for version in versions for file in version.files.all()})
    outlines, found = StoredTable.objects.only("reading", "name", "rows", "columns", "quality"), defaultdict(list)
    for start in range(0, len(readings), READINGS_AT_ONCE):
        for table in outlines.filter(reading__in=readings[start : start + READINGS_AT_ONCE]):
            found[table.reading_id].append(table)
    return found


def _record(dataset: Dataset, included: Iterable[Version], tables: _Tables) -> Record:
    versions, remote = [_version(version, tables) for version in included], dataset.remote
    latest = next((one for one in versions if one.version.pk == dataset.latest_id), None)
    return Record(
        dataset=dataset,
        url=absolute(dataset.get_absolute_url()),
        identifier=f"urn:uuid:{dataset.uuid}",
        publisher=remote.get("publisher") or dataset.organisation.name,
        publisher_url="" if remote.get("publisher") else absolute(dataset.organisation.get_absolute_url()),
        license_url=licence_url(dataset.license) if dataset.license else remote.get("license_url", ""),
        issued=moment(remote.get("issued")) or dataset.created,
        modified=dataset.modified,
        versions=versions,
        latest=latest,
        files=latest.files if latest else [_remote_file(file, dataset) for file in remote.get("files", [])],
        stream=_stream(dataset),
        baselines=getattr(dataset, "published_baselines", []) if dataset.access >= Access.DATA else [],
        samples=getattr(dataset, "offered_samples", []),
    )


def _stream(dataset: Dataset) -> StreamRecord | None:
    if (stream := getattr(dataset, "described_stream", None)) is None:
        return None
    # An interval that nobody declared was computed from the data.
    shown = "interval_seconds" in stream.given or dataset.access >= Access.DATA
    return StreamRecord(stream.interval_seconds if shown else None)


def moment(text: str | None) -> datetime | None:
    """A date or time from a harvested dataset's source, in UTC unless it names a zone."""
    try:
        found = datetime.fromisoformat(text or "")
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _remote_file(file: Json, dataset: Dataset) -> FileRecord:
    page = file.get("access_url") or file.get("download_url") or absolute(dataset.get_absolute_url())
    tables = [TableRecord(**table) for table in file.get("tables", [])]
    fields: Json = {"name": ""} | file | {"access_url": page, "tables": tables}
    return FileRecord(**fields)


def _version(version: Version, tables: _Tables) -> VersionRecord:
    url, comparison = absolute(version.get_absolute_url()), visible_comparison(version)
    files = [_file(file, url, tables[file.reading_id]) for file in version.files.all()]
    return VersionRecord(
        version, url, version.license and licence_url(version.license), comparison.summary if comparison else "", files
    )


def _file(file: VersionFile, page: str, tables: list[StoredTable]) -> FileRecord:
    dataset = file.version.dataset
    record = FileRecord(file.name, page, file.media_type, format_of(file.name), file.file.size)
    if dataset.access >= Access.DATA:
        record.download_url, record.sha256 = absolute(file.download_path), file.file.sha256
    if shows_outline(dataset):
        record.tables = [_table(table, file.version) for table in tables]
    return record


def _table(table: StoredTable, version: Version) -> TableRecord:
    columns = [describe_column(version.dataset, version, name, kind) for name, kind in table.columns]
    quality = table.quality if version.dataset.access >= Access.DATA else {"score": table.quality["score"]}
    return TableRecord(table.name, table.rows, columns, quality)
