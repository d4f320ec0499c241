"""Reading loose values. Each function takes anything, and gives something empty for what it cannot read."""

import json
import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from django.core.exceptions import ValidationError
from pyoxigraph import NamedNode

from fairline.catalogue import validators
from fairline.catalogue.vocabularies import FREQUENCIES, THEMES, languages
from fairline.provenance.rdf import fit_for_xml

_HTML = re.compile(r"</(p|div|span|a|b|i|em|strong|li|ul|ol|h\d|td|font|script|style)>|<(br|p|img)\b[^<>]*>", re.I)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_GEOMETRY = re.compile(r"\s*(<\S+>\s*)?(SRID=\d+;)?(MULTI)?(POLYGON|POINT|LINESTRING)\s*\(", re.I)
_OTHER_NAMES = {
    "CONT": "continual continuously realtime r/pt1s",
    "HOURLY": "r/pt1h",
    "DAILY": "r/p1d",
    "WEEKLY_2": "semiweekly r/p3.5d",
    "WEEKLY": "r/p1w r/p7d",
    "BIWEEKLY": "fortnightly r/p2w",
    "MONTHLY_2": "semimonthly r/p0.5m",
    "MONTHLY": "r/p1m",
    "BIMONTHLY": "r/p2m",
    "QUARTERLY": "r/p3m",
    "ANNUAL_3": "threetimesayear r/p4m",
    "ANNUAL_2": "semiannual r/p6m",
    "ANNUAL": "annually r/p1y",
    "BIENNIAL": "r/p2y",
    "TRIENNIAL": "r/p3y",
    "QUINQUENNIAL": "r/p5y",
    "DECENNIAL": "r/p10y",
    "IRREG": "eventual asneeded",
    "NEVER": "notplanned",
}
_FREQUENCIES = {
    name.lower(): code
    for code, label in FREQUENCIES.items()
    for name in (code, label, *_OTHER_NAMES.get(code, "").split())
}
_THEMES = {name.lower(): code for code, label in THEMES.items() for name in (code, label)}


def many(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [one for item in value for one in many(item)]
    return [] if value is None or value == "" or value == {} else [value]


def text(value: Any) -> str:
    if isinstance(value, list):
        return next(filter(None, map(text, value)), "")
    if isinstance(value, dict):  # a named thing, or one text in several languages
        named = [value.get(name) for name in ("name", "title", "label", "@value", "@id", "en")]
        return text(named) or text([value[code] for code in sorted(value) if len(code) == 2])
    return "" if value is None or isinstance(value, bool) else fit_for_xml(str(value)).strip()


def line(value: Any) -> str:
    return " ".join(text(value).split())


def embedded_json(value: Any) -> Any:
    """CKAN keeps lists and objects inside strings."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def markdown(value: Any) -> str:
    if _HTML.search(found := text(value)):
        from fairline.exchange.harvest.html import as_markdown

        found = as_markdown(found, address)
    return found.replace("\r\n", "\n").strip()


def address(value: Any) -> str:
    """An http(s) address that is also a valid IRI."""
    return _address(text(value))


@lru_cache(maxsize=4096)
def _address(given: str) -> str:
    start, mark, fragment = re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", given).partition("#")
    escaped = re.sub(r'[\s"<>\\^`{|}\[\]]', lambda found: quote(found[0]), start + mark + fragment.replace("#", "%23"))
    try:
        validators.validate_addresses([escaped])
        return NamedNode(escaped).value
    except (ValidationError, ValueError):
        return ""


def whole_number(value: Any) -> int | None:
    found = re.fullmatch(r"([0-9]{1,18})(\.0*)?", text(value))
    return int(found[1]) if found else None


def moment(value: Any) -> str:
    """A time without a zone is taken as UTC."""
    given = re.sub(r"^(\d{4}-\d\d-\d\d)(Z|[-+]\d\d:\d\d)$", r"\1T00:00\2", text(value))
    given += {4: "-01-01", 7: "-01"}.get(len(given), "")
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            found = parse(given)
            found = found if found.tzinfo else found.replace(tzinfo=UTC)
            found.astimezone(UTC)  # overflows at the ends of the calendar
            return found.isoformat()
    return ""


def first_day(value: Any) -> date | None:
    return date.fromisoformat(found[:10]) if (found := moment(value)) else None


def last_day(value: Any) -> date | None:
    """A span that ends in "2020" ends on 31 December."""
    if (day := first_day(value)) and len(text(value)) in (4, 7):
        month = 12 if len(text(value)) == 4 else day.month
        return date(day.year, month, monthrange(day.year, month)[1])
    return day


def ending(value: Any) -> str:
    """The code at the end of an IRI. Other text stays whole."""
    found = line(value)
    return re.split("[/#]", found.rstrip("/"))[-1] if found.startswith("http") else found


def theme(value: Any) -> str:
    return _THEMES.get(ending(value).lower(), "")


def frequency(value: Any) -> str:
    return _FREQUENCIES.get(ending(value).lower(), "")


def language(value: Any) -> str:
    return _languages().get(re.split("[-_]", ending(value).lower())[0], "")


@cache
def _languages() -> dict[str, str]:
    from pycountry import languages as iso

    known = [one for one in iso if one.alpha_3.upper() in languages()]
    spellings = ("name", "alpha_2", "alpha_3", "bibliographic")
    return {getattr(one, how).lower(): one.alpha_3.upper() for one in known for how in spellings if hasattr(one, how)}


def area(value: Any) -> list[float]:
    """The box around GeoJSON or WKT, or four numbers: west, south, east and north."""
    shape = embedded_json(value)
    if isinstance(shape, str) and re.fullmatch(r"[-\d.]+([,\s]+[-\d.]+){3}", shape.strip()):
        box = [float(number) for number in _NUMBER.findall(shape)]
    elif points := _points(shape):
        eastings, northings = zip(*points, strict=True)
        box = [min(eastings), min(northings), max(eastings), max(northings)]
    else:
        return []
    with suppress(ValidationError):
        validators.validate_area(box)
        return box
    return []


def _points(shape: Any) -> list[tuple[float, float]]:
    if isinstance(shape, dict):
        return _points([shape.get(name) for name in ("coordinates", "geometries", "geometry", "features")])
    if isinstance(shape, list):
        if len(shape) > 1 and all(isinstance(number, int | float) for number in shape):
            return [(float(shape[0]), float(shape[1]))]
        return [point for part in shape for point in _points(part)]
    if isinstance(shape, str) and (start := _GEOMETRY.match(shape)):
        step = -1 if "EPSG/0/4326" in start[0] else 1  # that system puts latitude first
        return _points(
            [list(map(float, _NUMBER.findall(pair)[:2]))[::step] for pair in shape[start.end() :].split(",")]
        )
    return []
