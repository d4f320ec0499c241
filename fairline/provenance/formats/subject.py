"""What a document describes: a dataset as it is now, or one of its versions."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from urllib.parse import quote, urlencode

from django.utils.text import slugify

from fairline.catalogue.models import Dataset
from fairline.catalogue.vocabularies import THEMES
from fairline.plain import Json
from fairline.provenance.records import FileRecord, Record, TableRecord, VersionRecord


def doi_url(doi: str) -> str:
    return f"https://doi.org/{quote(doi)}" if doi else ""


def orcid_url(person: Json) -> str:
    return f"https://orcid.org/{person['orcid']}" if person.get("orcid") else ""


def stated(properties: Json) -> Json:
    return {name: value for name, value in properties.items() if value not in (None, "", [], {})}


@dataclass
class NamedTable:
    key: str  # unique in its version, and fit to be an identifier
    file: FileRecord
    table: TableRecord

    @property
    def title(self) -> str:
        return f"{self.file.name}: {self.table.name}" if len(self.file.tables) > 1 else self.file.name

    def url_as(self, suffix: str) -> str:
        which = {"table": self.table.name} if len(self.file.tables) > 1 else {}
        return f"{self.file.download_url}?{urlencode({'format': suffix} | which)}"


class Keys:
    """Plain, distinct identifiers for names that may be anything."""

    def __init__(self, fallback: str) -> None:
        self._fallback = fallback
        self._taken: set[str] = set()

    def of(self, name: str) -> str:
        key = stem = slugify(name.replace(".", "-")) or self._fallback
        number = 1
        while key in self._taken:
            key = f"{stem}-{(number := number + 1)}"
        self._taken.add(key)
        return key


@dataclass
class Subject:
    record: Record
    exact: VersionRecord | None = None

    @property
    def dataset(self) -> Dataset:
        return self.record.dataset

    @property
    def shown(self) -> VersionRecord | None:
        """The version whose files it has."""
        return self.exact or self.record.latest

    @property
    def url(self) -> str:
        return (self.exact or self.record).url

    @property
    def doi(self) -> str:
        return self.exact.version.doi if self.exact else self.dataset.doi

    @property
    def cite_as(self) -> str:
        return doi_url(self.doi) or self.url

    @property
    def number(self) -> str:
        return self.shown.version.number if self.shown else ""

    @property
    def issued(self) -> datetime:
        return self.exact.version.released if self.exact else self.record.issued

    @property
    def license(self) -> str:
        return self.exact.version.license if self.exact else self.dataset.license

    @property
    def license_url(self) -> str:
        return (self.exact or self.record).license_url

    @property
    def creators(self) -> list[Json]:
        return list(self.exact.version.creators if self.exact else self.dataset.creators)

    @property
    def files(self) -> list[FileRecord]:
        return (self.exact or self.record).files

    @property
    def topics(self) -> list[str]:
        return [*self.dataset.keywords, *(THEMES[code] for code in self.dataset.themes if code in THEMES)]

    @property
    def languages(self) -> list[str]:
        """As BCP 47 tags."""
        if not self.dataset.languages:
            return []
        from pycountry import languages

        return [getattr(languages.get(alpha_3=code), "alpha_2", code.lower()) for code in self.dataset.languages]

    @property
    def period(self) -> str:
        starts, ends = self.dataset.starts, self.dataset.ends
        return f"{starts or '..'}/{ends or '..'}" if starts or ends else ""

    @property
    def is_open(self) -> bool:
        return self.dataset.openness == Dataset.Visibility.PUBLIC

    @property
    def access_rights(self) -> str:
        """In OpenAIRE's terms."""
        kind = "open" if self.is_open else "embargoed" if self.dataset.embargoed else "restricted"
        return f"info:eu-repo/semantics/{kind}Access"

    def tables(self, keys: Keys) -> Iterator[NamedTable]:
        for file in self.files:
            for table in file.tables:
                sheet = f" {table.name}" if len(file.tables) > 1 else ""
                yield NamedTable(keys.of(PurePosixPath(file.name).stem + sheet), file, table)
