"""The part of Solr's query language that CKAN's clients use."""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, reduce
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from fairline.catalogue import changelog
from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.models import Dataset, VersionFile
from fairline.catalogue.models.files import format_of
from fairline.catalogue.search import Found, Search
from fairline.errors import InputError
from fairline.phrases import listed, quoted

_TOKEN = re.compile(r'[()]|[-+]\s?|\w+:(?!/)|\[[^\]]*\]|"[^"]*"|(?:\\.|[^\s()])+')
_MOST_TOKENS = 200
_RANGE = re.compile(r"\[\s*(\S+) TO (\S+)\s*\]")
_AGO = re.compile(r"NOW(?:-(\d{1,5})(MINUTE|HOUR|DAY)S?)?")
_DATES = {"metadata_modified": "modified", "metadata_created": "created"}
_COLUMNS = {"name": "slug", "organization": "organisation__slug", "license_id": "license"}
_INDEXED = {"tags": ("keyword", str.lower), "res_format": ("format", str.upper), "groups": ("theme", str.upper)}
_CONSTANT = {"type": "dataset", "dataset_type": "dataset", "state": "active", "capacity": "public"}
_SORTS = _DATES | {"id": "uuid", "name": "slug", "title_string": "title", "title": "title"}
FACETS = {"organization": "organisation__slug", "license_id": "license", "tags": "keywords", "groups": "themes"}


def listed_datasets() -> QuerySet[Dataset]:
    return datasets_for(ANYONE)


def as_uuid(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None


def _keys(**conditions: Any) -> set[int]:
    return set(listed_datasets().filter(**conditions).values_list("pk", flat=True))


class _Query:
    """Terms side by side must all hold, and OR binds more tightly than that, as CKAN's harvester expects."""

    def __init__(self, text: str, everything: set[int]) -> None:
        self.tokens, self.everything = _TOKEN.findall(text.replace("*:*", "*"))[::-1], everything
        self.words: list[str] = []
        self.keys = self._all_of("")
        if self.tokens:
            raise InputError("The query closes a bracket that it has not opened.")

    def _took(self, *wanted: str) -> bool:
        return bool(self.tokens and self.tokens[-1] in wanted and self.tokens.pop())

    def _all_of(self, field: str) -> set[int]:
        found = self.everything
        while self.tokens and self.tokens[-1] != ")":
            self._took("AND")
            either = self._term(field)
            while self._took("OR"):
                either = either | self._term(field)
            found = found if either is self.everything else found & either
        return found

    def _term(self, field: str) -> set[int]:
        if not self.tokens:
            raise InputError("The query ends too early.")
        if self._took("-", "NOT"):
            return self.everything - self._term(field)
        if self._took("+"):
            return self._term(field)
        if self._took("("):
            found = self._all_of(field)
            if not self._took(")"):
                raise InputError("The query leaves a bracket open.")
            return found
        if re.fullmatch(r"\w+:", token := self.tokens.pop()):
            return self._term(token[:-1])
        return self._matching(field, re.sub(r"\\(.)", r"\1", token.strip('"')))

    def _matching(self, field: str, value: str) -> set[int]:
        if value == "*" or not (field or any(map(str.isalnum, value))):
            return self.everything
        if field in ("", "text"):
            self.words.append(value)
            return set(Found(ANYONE, Search(value)).keys())
        if field in _CONSTANT:
            return self.everything if value == _CONSTANT[field] else set()
        if field in _INDEXED:
            name, spelt = _INDEXED[field]
            return set(Found(ANYONE, Search(chosen={name: [spelt(value)]})).keys())
        return _keys(**_conditions(field, value))


def _conditions(field: str, value: str) -> dict[str, Any]:
    if field in _COLUMNS:
        return {_COLUMNS[field]: value}
    if field in ("title", "notes"):
        return {f"{'title' if field == 'title' else 'description'}__icontains": value.strip("*")}
    if field == "id":
        return {"uuid__in": [as_uuid(value)]}
    if field not in _DATES:
        known = [*_COLUMNS, *_INDEXED, *_DATES, "id", "title", "notes"]
        raise InputError(f"There is no search by {quoted(field)}; there is by {listed(known, 20)}.")
    if not (bounds := _RANGE.fullmatch(value)):
        raise InputError(f"{field} needs a range, such as [2025-01-01T00:00:00Z TO *].")
    ends = zip(("gte", "lte"), bounds.groups(), strict=True)
    return {f"{_DATES[field]}__{side}": _time(end) for side, end in ends if end != "*"}


def _time(text: str) -> datetime:
    if ago := _AGO.fullmatch(text):
        return timezone.now() - timedelta(**{f"{(ago[2] or 'day').lower()}s": int(ago[1] or 0)})
    try:
        found = datetime.fromisoformat(text)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(f"{quoted(text)} is no time, such as 2025-01-01T00:00:00Z.") from None


def _ordering(sort: str) -> list[str]:
    found = []
    for part in sort.split(","):
        name, _, direction = part.strip().partition(" ")
        if name not in (*_SORTS, "score") or direction.strip() not in ("", "asc", "desc"):
            raise InputError(f"Sort by {listed([*_SORTS, 'score'], 9)}, each with asc or desc.")
        found += ["-" * (direction.strip() == "desc") + _SORTS[name]] if name in _SORTS else []
    return [*found, "pk"]


def matching(text: str, filters: list[str], sort: str) -> list[int]:
    """The keys of the datasets that match, in order."""
    if sum(len(_TOKEN.findall(one)) for one in (text, *filters)) > _MOST_TOKENS:
        raise InputError(f"The limit on a search is {_MOST_TOKENS} terms and operators.")
    ordered, everything = _in_order(tuple(_ordering(sort)), changelog.position())
    query = _Query(text, everything)
    keys = reduce(lambda left, one: _Query(one, left).keys, filters, query.keys)
    if query.words and sort.startswith("score"):
        ordered = list(dict.fromkeys([*Found(ANYONE, Search(" ".join(query.words))).keys(), *ordered]))
    return ordered if keys is everything and not query.words else [key for key in ordered if key in keys]


@lru_cache(maxsize=2)
def _in_order(ordering: tuple[str, ...], _position: object) -> tuple[list[int], set[int]]:
    """Kept until the next change, as a harvester asks for the same order on every page."""
    ordered = list(listed_datasets().order_by(*ordering).values_list("pk", flat=True))
    return ordered, set(ordered)


def counted(field: str, keys: set[int]) -> Counter[str]:
    """How many of these datasets have each value of a field."""
    if field == "res_format":
        files = VersionFile.objects.filter(version__in=listed_datasets().values("latest"))
        pairs = {(key, format_of(name)) for key, name in files.values_list("version__dataset", "name")}
    elif field in FACETS:
        rows = listed_datasets().values_list("pk", FACETS[field])
        pairs = {(key, one) for key, value in rows for one in (value if isinstance(value, list) else [value])}
    else:
        pairs = set()
    return Counter(value.lower() if field == "groups" else value for key, value in pairs if value and key in keys)
