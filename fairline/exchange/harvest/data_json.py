"""Project Open Data's data.json, and its Argentine dialect."""

from typing import Any

from fairline.exchange.harvest.entries import Entry, Page
from fairline.exchange.harvest.values import many, text
from fairline.plain import Json

_NAMES = {
    "identifier": "identifier",
    "title": "title",
    "description": "description",
    "iri": "@id",
    "landing_page": "landingPage",
    "publisher": "publisher",
    "creators": "creator",
    "issued": "issued",
    "modified": "modified",
    "license": "license",
    "frequency": "accrualPeriodicity",
    "languages": "language",
    "spatial": "spatial",
    "access": "accessLevel",
    "documentation": "describedBy",
    "standards": "conformsTo",
    "references": "references",
}
_FILE_NAMES = {
    "name": "title",
    "access_url": "accessURL",
    "download_url": "downloadURL",
    "media_type": "mediaType",
    "format": "format",
    "size": "byteSize",
}


def read(datasets: list[Any]) -> Page:
    return Page("data.json", [_entry(one) if isinstance(one, dict) else {} for one in datasets])


def _entry(dataset: Json) -> Entry:
    starts, _, ends = text(dataset.get("temporal")).partition("/")
    keywords = dataset.get("keyword")
    return _renamed(dataset, _NAMES) | {
        "keywords": keywords.split(",") if isinstance(keywords, str) else keywords,
        "themes": [dataset.get("superTheme"), dataset.get("theme")],
        "starts": starts,
        "ends": ends,
        "contacts": [_renamed(one, {"name": "fn", "email": "hasEmail"}) for one in many(dataset.get("contactPoint"))],
        "files": [_renamed(one, _FILE_NAMES) for one in many(dataset.get("distribution"))],
    }


def _renamed(given: Any, names: dict[str, str]) -> Json:
    return {ours: given.get(theirs) for ours, theirs in names.items()} if isinstance(given, dict) else {"name": given}
