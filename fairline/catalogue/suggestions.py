"""Metadata read off a dataset's files, for its maintainers to accept or change."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.models import Dataset, Reading, Upload
from fairline.plain import Json

_UNIT = re.compile(r"\s[(\[]([^()\[\]]{1,20})[)\]]\s*$")
_LATITUDE, _LONGITUDE = {"lat", "latitude", "breitengrad"}, {"lon", "lng", "long", "longitude", "längengrad"}
_SAYING_NOTHING = {"data", "date", "time", "datetime", "timestamp", "year", "month", "value", "name", "code", "type"}
_SAYING_NOTHING |= {"column", "index", "number", "total", "final", "export", "copy", "with", "from"}
_MOST_KEYWORDS = 8
_MOST_FILES = 100


def title_from(file_name: str) -> str:
    stem = PurePosixPath(file_name.removesuffix(".gz")).stem
    words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<!\d)-|-(?!\d)", " ", stem).split())
    return words[:1].upper() + words[1:] or "Untitled"


def suggest_metadata(user: Visitor, slug: str) -> Json:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    files = _newest_files(dataset)
    columns = [column for reading in files.values() for column in _impersonal_columns(reading)]
    names = list(dict.fromkeys(column["name"] for column in columns))
    found = {
        "title": title_from(next(iter(files))) if files else "",
        "keywords": _keywords(names),
        "units": {name: unit[1] for name in names if (unit := _UNIT.search(name))},
        "area": _area(columns),
        "columns": [name for reading in files.values() for t in reading.tables.all() for name, _ in t.columns],
    }
    return {name: value for name, value in (found | _time_span(columns)).items() if value}


def _newest_files(dataset: Dataset) -> dict[str, Reading]:
    held = dataset.uploads.filter(state=Upload.State.HELD).first()
    source = dataset.latest or held
    files = source.files.exclude(reading=None).select_related("reading") if source else ()
    return {file.name: file.reading for file in files[:_MOST_FILES] if file.reading}


def _impersonal_columns(reading: Reading) -> Iterator[Json]:
    """The range of the dates of birth is no time span, and its ends are two people's own."""
    personal = {column["name"] for column in reading.scan["columns"]}
    for table in reading.tables.only("profile"):
        yield from (column for column in table.profile["columns"] if column["name"] not in personal)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _UNIT.sub("", name)).lower())


def _keywords(names: list[str]) -> list[str]:
    dull = _SAYING_NOTHING | _LATITUDE | _LONGITUDE
    words = (word for name in names for word in _words(name) if len(word) > 3 and word.isalpha() and word not in dull)
    return list(dict.fromkeys(words))[:_MOST_KEYWORDS]


def _ends(columns: list[Json]) -> list[Any]:
    return [column["distribution"][end] for column in columns if column["distribution"] for end in ("min", "max")]


def _time_span(columns: list[Json]) -> Json:
    days = [str(moment)[:10] for moment in _ends([one for one in columns if one["type"] in ("date", "datetime")])]
    years = _ends([one for one in columns if one["type"] == "integer" and _words(one["name"]) == ["year"]])
    if not days and years and 1000 <= min(years) <= max(years) <= 9999:
        days = [f"{min(years)}-01-01", f"{max(years)}-12-31"]
    return {"starts": min(days), "ends": max(days)} if days else {}


def _area(columns: list[Json]) -> list[float]:
    numbers = [column for column in columns if column["type"] in ("number", "integer")]
    north, east = (
        _ends([column for column in numbers if names & {*_words(column["name"])[:1], *_words(column["name"])[-1:]}])
        for names in (_LATITUDE, _LONGITUDE)
    )
    if not north or not east or max(map(abs, north)) > 90 or max(map(abs, east)) > 180:
        return []
    return [round(edge, 4) for edge in (min(east), min(north), max(east), max(north))]
