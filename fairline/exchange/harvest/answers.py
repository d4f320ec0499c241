"""Telling what kind of catalogue an answer is. Servers' media types are often wrong, so the content decides."""

import codecs
import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from pyoxigraph import RdfFormat

from fairline.exchange.harvest import ckan, data_json, dcat
from fairline.exchange.harvest.entries import Page, UnreadableError
from fairline.exchange.harvest.graph import Graph
from fairline.exchange.harvest.values import address, line
from fairline.exchange.http import Reply

_HTML = re.compile(r"<(!doctype html|html)[\s>]", re.I)
_XML = re.compile(r"<(\?xml|!|[\w:.-]+\s)")
_JSON = re.compile(r'\{\s*["}]|\[\s*[{\["]|\[\s*\]$')


def read(reply: Reply) -> Page:
    content = _decoded(reply).strip()
    if not content:
        raise UnreadableError("The answer is empty.")
    if _JSON.match(content):
        return _read_json(content, reply.url)
    if content.startswith("<") and _HTML.search(content[:1000]):
        return _read_html(content, reply.url)
    if _XML.match(content):
        return _read_xml(content, reply.url)
    page = _read_lines(content, reply.url)
    if not any(name in reply.headers for name in ("Content-Length", "Transfer-Encoding")):
        page.doubt = "The source does not give its answer's length, so a cut in it would not show."
    return page


def _decoded(reply: Reply) -> str:
    if reply.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return reply.body.decode("utf-16", "replace")
    declared = f"{reply.body[:100].decode('latin-1')} {reply.headers.get('Content-Type', '')}"
    for encoding in ("utf-8-sig", *re.findall(r"""(?:encoding|charset)=["']?([\w-]+)""", declared)):
        with suppress(UnicodeError, LookupError):
            return reply.body.decode(encoding)
    return reply.body.decode("cp1252", "replace")


def _read_html(content: str, url: str) -> Page:
    if not re.search(r'<meta name="generator" content="ckan', content, re.I):
        raise UnreadableError("The answer is a web page. Give the address of a DCAT feed, a data.json or CKAN's API.")
    root = urlsplit(url).path.rstrip("/").removesuffix("/dataset")
    return Page("CKAN", [], next=urljoin(url, root + ckan.SEARCH), starts_over=True)


def _read_xml(content: str, url: str) -> Page:
    content = re.sub(r"^<\?xml[^>]*>", "", content)  # it may name an encoding that has been undone
    graph = Graph(content, RdfFormat.RDF_XML, address(url))
    root = re.search(r"<([A-Za-z_][\w:.-]*)[^>]*>", re.sub(r"<!--.*?-->", "", content[:100_000], flags=re.S))
    if not root or not (root[0].endswith("/>") or re.search(rf"</{re.escape(root[1])}\s*>", content[-10_000:])):
        raise UnreadableError("The XML is cut off.")
    return dcat.read(graph)


def _read_lines(content: str, url: str) -> Page:
    """TriG includes Turtle and N-Triples."""
    try:
        return dcat.read(Graph(content, RdfFormat.TRIG, address(url)))
    except UnreadableError:
        with suppress(UnreadableError):
            return dcat.read(Graph(content, RdfFormat.N_QUADS, ""))
        raise


def _read_json(content: str, url: str) -> Page:
    try:
        answer = json.loads(content, strict=False)
        if page := _read_plain_json(answer, url):
            return page
        remote = _remote_context(answer)
    except (ValueError, RecursionError) as error:
        if isinstance(error, UnreadableError):
            raise
        raise UnreadableError(f"The answer is not valid JSON: {str(error)[:200]}.") from None
    if remote:
        raise UnreadableError(
            f"The JSON-LD needs the remote context {line(remote)[:200]}, and those are never fetched. "
            "Give the address of the catalogue's Turtle or RDF/XML."
        )
    return dcat.read(Graph(content, RdfFormat.JSON_LD, address(url)))


def _read_plain_json(answer: Any, url: str) -> Page | None:
    if isinstance(answer, list):  # the first edition of data.json
        linked = any(isinstance(one, dict) and {"@id", "@graph"} & set(one) and "title" not in one for one in answer)
        return None if linked else data_json.read(answer)
    if "success" in answer:
        return ckan.read(answer, url)
    context = answer.get("@context", "")
    plain = isinstance(context, str) and (not context or "project-open-data" in context or "conformsTo" in answer)
    return data_json.read(answer["dataset"]) if plain and isinstance(answer.get("dataset"), list) else None


def _remote_context(value: Any, in_context: bool = False) -> str:
    if isinstance(value, dict):
        found = (_remote_context(inner, name in ("@context", "@import")) for name, inner in value.items())
    elif isinstance(value, list):
        found = (_remote_context(inner, in_context) for inner in value)
    else:
        return value if in_context and isinstance(value, str) else ""
    return next(filter(None, found), "")
