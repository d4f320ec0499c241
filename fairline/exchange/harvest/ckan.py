"""CKAN's package_search."""

from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from fairline.exchange.harvest.entries import Entry, Page, UnreadableError
from fairline.exchange.harvest.values import embedded_json, line, many, text, whole_number
from fairline.plain import Json

SEARCH = "/api/3/action/package_search"
_PAGING = {"sort": "id asc", "rows": "500"}


def read(answer: Json, url: str) -> Page:
    result = answer.get("result")
    if not answer["success"] or not isinstance(result, dict) or not isinstance(result.get("results"), list):
        raise UnreadableError(f"CKAN's answer is no list of datasets. The address should end in {SEARCH}.")
    parts, portal = urlsplit(url), url.partition("/api/")[0] if "/api/" in url else ""
    entries = [_entry(one, portal) if isinstance(one, dict) else {} for one in result["results"]]
    page = Page("CKAN", entries, total=whole_number(result.get("count")))
    query = parse_qsl(parts.query)
    reached = (whole_number(dict(query).get("start")) or 0) + len(entries)
    if entries and reached < (page.total or 0):
        # In CKAN's own order, an edit during the harvest moves datasets between pages.
        page.starts_over = dict(query).get("sort") != _PAGING["sort"]
        paging = _PAGING | {"start": "0" if page.starts_over else str(reached)}
        kept = [(name, value) for name, value in query if name not in paging]
        page.next = parts._replace(query=urlencode([*kept, *paging.items()])).geturl()
    return page


def _entry(package: Json, portal: str) -> Entry:
    extras = {text(one.get("key")): one.get("value") for one in _objects(package.get("extras"))}
    given = extras | {name: value for name, value in package.items() if value}

    def get(*names: str) -> list[Any]:
        return many([embedded_json(given.get(name)) for name in names])

    page = f"{portal}/dataset/{text(given.get('name'))}" if portal and given.get("name") else given.get("url")
    licence = get("license_url", "license_id", "license_title")
    return {
        "identifier": given.get("id") or given.get("name"),
        "iri": given.get("uri"),
        "original": given.get("origin_identifier"),
        "aliases": get("guid", "identifier", "url"),
        "title": given.get("title") or given.get("title_translated") or given.get("name"),
        "description": given.get("notes") or given.get("notes_translated"),
        "landing_page": given.get("origin_page") or page,
        "publisher": get("publisher_name") or [one.get("title") or one for one in _objects(given.get("organization"))],
        "issued": get("issued", "metadata_created")[:1],
        "modified": get("modified", "metadata_modified")[:1],
        "license": [] if given.get("license_id") == "notspecified" else licence,
        "keywords": get("tags"),
        "themes": [get("theme"), [one.get("title") or one for one in _objects(given.get("groups"))]],
        "creators": [_person(one) for one in get("author")],
        "contacts": [_contact(get(name), given.get(email)) for name, email in _CONTACTS.items()],
        "starts": get("temporal_start"),
        "ends": get("temporal_end"),
        "spatial": get("spatial", "spatial_text", "spatial_info"),
        "frequency": get("frequency"),
        "languages": get("language"),
        "provenance": given.get("provenance"),
        "doi": given.get("doi"),
        "access": given.get("access_rights"),
        "documentation": get("documentation"),
        "standards": get("conforms_to"),
        "files": [_file(one) for one in _objects(given.get("resources"))],
    }


_CONTACTS = {"contact_name": "contact_email", "maintainer": "maintainer_email"}


def _objects(given: Any) -> list[Json]:
    return [one for one in many(given) if isinstance(one, dict)]


def _person(given: Any) -> Json:
    if not isinstance(given, dict):
        return {"name": given}
    name = ", ".join(filter(None, [line(given), line(given.get("given_name"))]))
    return given | {"name": name, "orcid": given.get("identifier")}


def _contact(names: list[Any], email: Any) -> Json:
    person = _person(names[0]) if names else {}
    return {"name": person.get("name"), "email": email or person.get("email")}


def _file(resource: Json) -> Json:
    return {
        "name": resource.get("name"),
        "access_url": resource.get("access_url") or resource.get("url"),
        "download_url": resource.get("download_url") or (resource.get("url_type") == "upload" and resource.get("url")),
        "media_type": resource.get("mimetype"),
        "format": resource.get("format"),
        "size": resource.get("size"),
        "sha256": text(resource.get("hash")).removeprefix("sha256:"),
    }
