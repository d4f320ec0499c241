"""The actions, each from its parameters to its result."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import Http404

from fairline.api.ckan.queries import as_uuid, counted, listed_datasets, matching
from fairline.catalogue.access import ANYONE, organisations_for
from fairline.catalogue.licences import licence_url
from fairline.catalogue.vocabularies import THEMES
from fairline.errors import InputError
from fairline.plain import Json
from fairline.provenance.formats import ckan
from fairline.provenance.records import records_of

MOST_ROWS = 1000
_LONGEST_TEXT = 5000
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # databases refuse these


class ParameterError(Exception):
    """Its arguments are a parameter's name, and what is wrong with it."""


@dataclass
class Parameters:
    given: Json

    def text(self, name: str, default: str | None = None) -> str:
        value = self.given.get(name) or default
        if value is None:
            raise ParameterError(name, "Missing value")
        return self._checked(name, value)

    def texts(self, name: str) -> list[str]:
        """A list, which a query string writes as JSON."""
        value = self.given.get(name) or []
        if isinstance(value, str) and value.startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        return [self._checked(name, one) for one in (value if isinstance(value, list) else [value])]

    @staticmethod
    def _checked(name: str, value: Any) -> str:
        if not isinstance(value, str) or len(value) > _LONGEST_TEXT or _NO_TEXT.search(value):
            raise ParameterError(name, f"Must be text of at most {_LONGEST_TEXT} characters")
        return value

    def number(self, name: str, default: int, least: int = 0) -> int:
        with suppress(ValueError):
            given = self.given.get(name)
            if least <= (value := default if given in (None, "") else int(str(given))) < 2**31:
                return value
        raise ParameterError(name, "Must be a natural number")

    def flag(self, name: str) -> bool:
        return str(self.given.get(name)).lower() in ("true", "1", "yes")

    def window(self, most: int = 2**31 - 1) -> slice:
        offset = self.number("offset", 0)
        return slice(offset, offset + min(most, self.number("limit", 0) or most))


def _packages(keys: list[int]) -> list[Json]:
    found = listed_datasets().in_bulk(keys)
    return list(map(ckan.package, records_of(found[key] for key in keys if key in found)))


def package_list(asked: Parameters) -> list[str]:
    return list(listed_datasets().order_by("slug").values_list("slug", flat=True)[asked.window()])


def package_show(asked: Parameters) -> Json:
    name = asked.text("id", asked.text("name_or_id", "") or None)
    for record in records_of(listed_datasets().filter(Q(slug=name) | Q(uuid__in=[as_uuid(name)]))):
        return ckan.package(record)
    raise Http404


def current_package_list_with_resources(asked: Parameters) -> list[Json]:
    return _packages(matching("", [], "metadata_modified desc")[asked.window(MOST_ROWS)])


def package_search(asked: Parameters) -> Json:
    sort = asked.text("sort", "score desc, metadata_modified desc")
    start, rows = asked.number("start", 0), min(asked.number("rows", 10), MOST_ROWS)
    filters, fields = asked.texts("fq") + asked.texts("fq_list"), asked.texts("facet.field")
    if len(filters) + len(fields) > 20:
        raise InputError("The limit is 20 filters and facets.")
    keys, most = matching(asked.text("q", ""), filters, sort), asked.number("facet.limit", 50, least=-1)
    facets = {name: dict(counted(name, set(keys)).most_common(None if most < 0 else most)) for name in fields}
    items = {
        name: {"title": name, "items": [{"name": one, "display_name": one, "count": n} for one, n in counts.items()]}
        for name, counts in facets.items()
    }
    results = _packages(keys[start : start + rows])
    return {"count": len(keys), "sort": sort, "results": results, "facets": facets, "search_facets": items}


def resource_show(asked: Parameters) -> Json:
    if wanted := as_uuid(asked.text("id")):
        for record in records_of(listed_datasets().filter(uuid__range=ckan.possible_packages(wanted))):
            for resource in ckan.package(record)["resources"]:
                if resource["id"] == str(wanted):
                    return dict(resource)
    raise Http404


def _groups(field: str) -> list[Json]:
    counts = counted(field, _every_key())
    every = map(ckan.group, THEMES) if field == "groups" else map(ckan.organization, organisations_for(ANYONE))
    found = [one | {"package_count": counts[one["name"]]} for one in every if one["name"] in counts]
    return sorted(found, key=lambda one: one["name"])


def _every_key() -> set[int]:
    return set(listed_datasets().values_list("pk", flat=True))


def _group_list(field: str, asked: Parameters) -> list[Any]:
    return [one if asked.flag("all_fields") else one["name"] for one in _groups(field)[asked.window()]]


def _group_show(field: str, asked: Parameters) -> Json:
    wanted = asked.text("id")
    for one in _groups(field):
        if wanted in (one["id"], one["name"]):
            if asked.flag("include_datasets"):
                one["packages"] = _packages(matching(f"{field}:{one['name']}", [], "name asc")[:MOST_ROWS])
            return one
    raise Http404


def tag_list(asked: Parameters) -> list[Any]:
    part = asked.text("query", "").lower()
    names = sorted(name for name in counted("tags", _every_key()) if part in name.lower())
    return [{"name": name, "display_name": name} if asked.flag("all_fields") else name for name in names]


def license_list(_: Parameters) -> list[Json]:
    used = sorted(counted("license_id", _every_key()))
    return [{"id": name, "title": name, "url": licence_url(name), "status": "active"} for name in used]


def status_show(_: Parameters) -> Json:
    site = {"site_title": settings.CATALOGUE_TITLE, "site_url": settings.BASE_URL, "site_description": ""}
    return site | {"locale_default": "en", "extensions": []}


_PLAIN = (package_list, package_show, package_search, current_package_list_with_resources, resource_show, tag_list)
ACTIONS: dict[str, Callable[[Parameters], Any]] = {one.__name__: one for one in (*_PLAIN, license_list, status_show)}
ACTIONS |= {
    "organization_list": lambda asked: _group_list("organization", asked),
    "organization_show": lambda asked: _group_show("organization", asked),
    "group_list": lambda asked: _group_list("groups", asked),
    "group_show": lambda asked: _group_show("groups", asked),
    "site_read": lambda _: True,
}
