"""FAIR Signposting: the typed links of a landing page, as a Link header and as a linkset (RFC 9264)."""

import re
from collections import defaultdict
from collections.abc import Iterator

from django.utils.encoding import iri_to_uri

from fairline.plain import Json
from fairline.provenance.formats.subject import Subject, orcid_url, stated

LINKSET = "application/linkset+json"
DATACITE = "application/vnd.datacite.datacite+xml"
_DESCRIPTIONS = {"?format=ttl": "text/turtle", "/schemaorg.jsonld": "application/ld+json", "/datacite.xml": DATACITE}
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_HEADER_BYTES = 2500  # proxies refuse a reply whose headers pass 4 kB


def _links(subject: Subject) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for relation, address, kind in _targets(subject):
        if address:
            found[relation].append(stated({"href": iri_to_uri(address), "type": _MEDIA_TYPE.fullmatch(kind) and kind}))
    return found


def _targets(subject: Subject) -> Iterator[tuple[str, str, str]]:
    yield "cite-as", subject.cite_as, ""
    yield from (("type", f"https://schema.org/{name}", "") for name in ("Dataset", "AboutPage"))
    yield from (("describedby", subject.url + ending, kind) for ending, kind in _DESCRIPTIONS.items())
    yield "license", subject.license_url, ""
    yield from (("author", orcid_url(person), "") for person in subject.creators)
    yield from (("item", file.download_url, file.media_type) for file in subject.files)


def link_header(subject: Subject) -> str:
    """A relation is given whole or not at all. The linkset has what does not fit."""
    header = f'<{subject.url}/linkset.json>; rel="linkset"; type="{LINKSET}"'
    for relation, links in _links(subject).items():
        more = "".join(
            f', <{one["href"]}>; rel="{relation}"' + (f'; type="{one["type"]}"' if "type" in one else "")
            for one in links
        )
        if len(header) + len(more) <= _HEADER_BYTES:
            header += more
    return header


def linkset(subject: Subject) -> Json:
    links, page = _links(subject), [{"href": subject.url, "type": "text/html"}]
    items = [{"anchor": one["href"], "collection": page} for one in links.get("item", [])]
    descriptions = [{"anchor": one["href"], "describes": page} for one in links["describedby"]]
    return {"linkset": [{"anchor": subject.url, **links}, *items, *descriptions]}
