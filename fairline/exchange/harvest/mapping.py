"""From a source's record to a dataset's fields. What does not fit is left out, and reported."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ValidationError

from fairline.catalogue.licences import recognised_licence
from fairline.catalogue.models import Dataset
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.catalogue.models.files import format_of
from fairline.catalogue.validators import validate_people
from fairline.exchange.harvest import values
from fairline.exchange.harvest.entries import Entry
from fairline.exchange.harvest.values import address, line, many, text
from fairline.plain import Json

Value = TypeVar("Value")

_FIELDS: dict[str, Any] = {name: Dataset._meta.get_field(name) for name in DESCRIPTIVE}
_ADDRESS_LISTS = ("documentation", "standards", "references", "legislation")
_CLOSED = ("restricted", "restricted public", "non-public", "non_public", "sensitive", "confidential")
_MOST_KEYWORDS = _LONGEST_KEYWORD = 100
_MOST_FILES = 1000


class Mapped:
    """`fields` has every field that a harvest sets, and `problems` what was wrong with the record."""

    def __init__(self, entry: Entry, source: str) -> None:
        self._entry = entry
        self.problems: list[str] = []
        described = self._described()
        self.fields = {name: self._valid(name, described[name]) for name in DESCRIPTIVE}
        self.fields["remote"] = self._remote(source)
        closed = values.ending(entry.get("access")).lower() in _CLOSED
        self.fields["visibility"] = Dataset.Visibility.RESTRICTED if closed else Dataset.Visibility.PUBLIC

    def _read(self, what: str, given: Any, read: Callable[[Any], Value | None]) -> list[Value]:
        found: list[Value] = []
        for one in many(given):
            if not (value := read(one)):
                self.problems.append(f"{what}: “{(line(one) or ascii(one))[:80]}” cannot be used.")
            elif value not in found:
                found.append(value)
        return found

    def _all(self, name: str, read: Callable[[Any], Value | None]) -> list[Value]:
        return self._read(name.replace("_", " ").capitalize(), self._entry.get(name), read)

    def _one(self, name: str, read: Callable[[Any], Value | None]) -> Value | None:
        return next(iter(self._all(name, read)), None)

    def _described(self) -> Json:
        entry = self._entry
        if not (title := line(entry.get("title"))):
            self.problems.append("It has no title, so its identifier stands in.")
        starts, ends = self._one("starts", values.first_day), self._one("ends", values.last_day)
        if starts and ends and ends < starts:
            self.problems.append("Its time span ends before it starts, and is left out.")
            starts = ends = None
        place, area = self._whereabouts()
        return {name: self._all(name, address) for name in _ADDRESS_LISTS} | {
            "title": title or name_of(entry),
            "description": values.markdown(entry.get("description")),
            "keywords": self._keywords(),
            "themes": sorted(set(filter(None, map(values.theme, many(entry.get("themes")))))),
            "license": self._licence(),
            "creators": self._all("creators", _creator),
            "contacts": self._contacts(),
            "starts": starts,
            "ends": ends,
            "place": place,
            "area": area,
            "frequency": self._one("frequency", values.frequency),
            "temporal_resolution": line(entry.get("temporal_resolution")),
            "spatial_resolution": self._one("spatial_resolution", _metres),
            "languages": self._all("languages", values.language),
            "provenance": values.markdown(entry.get("provenance")),
            "doi": next(filter(None, map(_doi, many([entry.get("doi"), entry.get("identifier")]))), ""),
        }

    def _valid(self, name: str, value: Any) -> Any:
        field = _FIELDS[name]
        if not value:
            return field.get_default()
        if isinstance(value, str) and len(value) > field.max_length:
            self.problems.append(f"{name.capitalize()}: cut to {field.max_length:,} characters.")
            value = value[: field.max_length - 1] + "…"
        try:
            field.run_validators(value)
        except ValidationError as error:
            self.problems.append(f"{field.verbose_name.capitalize()} is left out. {error.messages[0]}")
            return field.get_default()
        return value

    def _keywords(self) -> list[str]:
        """A theme of the source's own becomes a keyword."""
        own_themes = [one for one in many(self._entry.get("themes")) if not values.theme(one) and not address(one)]
        words = list(dict.fromkeys(filter(None, map(line, many([self._entry.get("keywords"), own_themes])))))
        kept = [word for word in words if len(word) <= _LONGEST_KEYWORD][:_MOST_KEYWORDS]
        if len(kept) < len(words):
            self.problems.append(f"Keywords: {len(words) - len(kept)} left out, as too long or too many.")
        return kept

    def _licence(self) -> str:
        given = [text(one) for one in many(self._entry.get("license"))]
        found = set(map(recognised_licence, given)) - {""}
        if len(found) > 1 or self._entry.get("mixed_licences"):
            self.problems.append("Licence: it has several, so none is given for the whole dataset.")
            return ""
        if given and not found:
            self.problems.append(f"Licence: “{line(values.markdown(given))[:80]}” matches no single SPDX licence.")
        return next(iter(found), "")

    def _contacts(self) -> list[Json]:
        people = [one for one in many(self._entry.get("contacts")) if isinstance(one, dict) and any(one.values())]
        return self._read("Contact without a valid e-mail address", people, _contact)[:20]

    def _whereabouts(self) -> tuple[str, list[float]]:
        given = self._entry.get("spatial")
        shapes = [(one, values.area(one)) for one in many(given)]
        names = self._read("Place", [one for one, box in shapes if not box], _place)
        return ", ".join(names), next((box for _, box in shapes if box), [])

    def _remote(self, source: str) -> Json:
        entry = self._entry
        files = self._read("File without a web address", entry.get("files"), _file)
        if len(files) > _MOST_FILES:
            self.problems.append(f"Only the first {_MOST_FILES:,} of its files are listed.")
        licences = [] if entry.get("mixed_licences") else many(entry.get("license"))
        remote = {
            # A copy of a copy keeps the first identifier, by which it is known when it comes round again.
            "identifier": line(entry.get("original")) or name_of(entry),
            "relayed": bool(line(entry.get("original"))),
            "iri": address(entry.get("iri")),
            "source": address(source) or source,
            "publisher": line(entry.get("publisher"))[:300],
            "landing_page": self._one("landing_page", address),
            "issued": self._one("issued", values.moment),
            "modified": self._one("modified", values.moment),
            "license_url": next(filter(None, map(address, licences)), ""),
            "files": files[:_MOST_FILES],
            "versions": sorted(self._all("versions", _version), key=_age, reverse=True),
            "current": address(entry.get("current")),
        }
        return _filled(remote)


def name_of(entry: Entry) -> str:
    """What tells it from the source's other records."""
    return line([entry.get(name) for name in ("identifier", "iri", "landing_page", "title")])


def _filled(parts: Json) -> Json:
    return {name: value for name, value in parts.items() if value}


def _metres(given: Any) -> float | None:
    return float(text(given)) if re.fullmatch(r"\d{1,12}(\.\d+)?", text(given)) else None


def _doi(given: Any) -> str:
    found = re.fullmatch(r"(?:doi:|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S{1,180})", text(given), re.I)
    return found[1] if found else ""


def _place(given: Any) -> str:
    name = line(given)
    return name if re.match(r"[^\W\d]", name) and not re.match(r"https?:|[A-Z]+ ?\(+[-\d]", name) else ""


def _person(parts: Json) -> Json | None:
    with suppress(ValidationError):
        validate_people([parts])
        return parts
    return None


def _creator(given: Any) -> Json | None:
    details = given if isinstance(given, dict) else {}
    person = _filled({"name": line(given)[:200], "affiliation": line(details.get("affiliation"))[:200]})
    return _person(person | {"orcid": values.ending(details.get("orcid"))}) or _person(person)


def _contact(given: Json) -> Json | None:
    email = unquote(line(given.get("email")).removeprefix("mailto:")).strip()
    return _person({"name": (line(given.get("name")) or email)[:200], "email": email})


def _file(given: Any) -> Json | None:
    if not isinstance(given, dict):
        return None
    download = address(given.get("download_url"))
    if not (access := address(given.get("access_url")) or download):
        return None
    last_part = line(unquote(urlsplit(download or access).path.rpartition("/")[2]))
    stated = values.ending(given.get("format")).rpartition("/")[2].lstrip(".").upper()
    types = line(given.get("media_type")), line(given.get("format"))
    media_type = re.search(r"\b(application|text|image|audio|video|model)/[\w.+-]+", " ".join(types).lower(), re.A)
    checksum = text(given.get("sha256")).lower()
    return {
        "name": (line(given.get("name")) or last_part or access)[:300],
        "access_url": access,
        "media_type": media_type[0] if media_type else "",
        "format": (stated or format_of(last_part if download else ""))[:40],
        "size": values.whole_number(given.get("size")),
        "download_url": download,
        "sha256": checksum if re.fullmatch("[0-9a-f]{64}", checksum) else "",
    }


def _version(given: Json) -> Json | None:
    links = {name: list(filter(None, map(address, targets))) for name, targets in given["links"].items()}
    version = {
        "iri": address(given["iri"]),
        "number": line(given["number"])[:100],
        "title": line(given["title"])[:400],
        "issued": values.moment(given["issued"]),
        "links": _filled(links),
    }
    return _filled(version) if version["iri"] else None


def _age(version: Json) -> tuple[str, list[int]]:
    return version.get("issued", ""), [int(part) for part in re.findall(r"[0-9]+", version.get("number", ""))]
