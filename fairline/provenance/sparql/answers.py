"""Answering one query."""

import json
import re
from io import BytesIO
from itertools import islice
from typing import Any

from django.http.request import HttpRequest
from pyoxigraph import NamedNode, QueryBoolean, QueryResultsFormat, QueryTriples, RdfFormat, Store

from fairline.errors import InputError
from fairline.provenance.rdf import MEDIA_TYPES, prefixes
from fairline.provenance.sparql.client import Question

MAX_ANSWER_BYTES = 100 * 10**6
MAX_TABLE_ROWS = 1000

RESULT_TYPES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "application/xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
}
GRAPH_TYPES = {media_type: RdfFormat.from_media_type(media_type) for media_type in MEDIA_TYPES.values()}
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\U(000[0-9a-fA-F]{5})")


class TooLargeError(InputError):
    pass


def answer(store: Store, question: Question) -> tuple[str, bytes]:
    """The media type and the body of the answer."""
    if _may_use("service", question.query):  # it would make this server send requests
        raise InputError("SERVICE is not allowed here. If the query does not use it, check its syntax.")
    body = _Capped()
    try:
        results = store.query(question.query, prefixes=prefixes(), **_graphs(question))
        if question.as_table:
            body.write(json.dumps(_table(results)).encode())
            return "application/json", body.getvalue()
        formats: dict[str, Any] = GRAPH_TYPES if isinstance(results, QueryTriples) else RESULT_TYPES
        media_type = _preferred(list(formats), question.accept)
        results.serialize(body, formats[media_type])
    except SyntaxError as error:
        raise InputError(f"This is not a SPARQL query: {str(error).splitlines()[0][:300]}") from error
    except (OSError, RuntimeError) as error:
        raise InputError(f"The query could not be answered: {error}") from error
    return media_type, body.getvalue()


def _preferred(offered: list[str], accept: str) -> str:
    request = HttpRequest()
    request.META["HTTP_ACCEPT"] = accept or "*/*"
    return request.get_preferred_type(offered) or offered[0]


def _graphs(question: Question) -> dict[str, Any]:
    """The request's choice of graphs comes before the query's own, and that before all of them."""
    if not question.default_graphs and not question.named_graphs:
        return {"use_default_graph_as_union": not _may_use("from", question.query)}
    try:
        default, named = (
            [NamedNode(name) for name in dict.fromkeys(names)]
            for names in (question.default_graphs, question.named_graphs)
        )
    except ValueError as error:
        raise InputError(f"A graph must be named by an IRI: {error}") from error
    return {"default_graph": default, "named_graphs": named}


def _may_use(keyword: str, query: str) -> bool:
    """No pattern finds every way to write a keyword, so the parser is asked.

    With one letter of each occurrence changed, strings, names and comments are still valid, and the keyword is not.
    """
    unescaped = _ESCAPE.sub(lambda code: c if (c := chr(int(code[1] or code[2], 16))).isalpha() else code[0], query)
    altered = re.sub(rf"(?i)({keyword[:2]}){keyword[2]}(?={keyword[3:]})", r"\1x", unescaped)
    if altered != unescaped:
        try:
            Store().query(altered, prefixes=prefixes())
        except SyntaxError:
            return True
    return False


def _table(results: Any) -> dict[str, Any]:
    if isinstance(results, QueryBoolean):
        return {"columns": ["answer"], "rows": [[{"text": "yes" if results else "no"}]]}
    is_graph = isinstance(results, QueryTriples)
    columns = ["subject", "predicate", "object"] if is_graph else [variable.value for variable in results.variables]
    rows = [[_cell(node) for node in row] for row in islice(results, MAX_TABLE_ROWS + 1)]
    return {"columns": columns, "rows": rows[:MAX_TABLE_ROWS], "cut": len(rows) > MAX_TABLE_ROWS}


def _cell(node: Any) -> dict[str, Any]:
    text = "" if node is None else getattr(node, "value", str(node))
    return {"text": text, "link": isinstance(node, NamedNode) and text.startswith(("http://", "https://"))}


class _Capped(BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_ANSWER_BYTES:
            raise TooLargeError(f"The answer is past the limit of {MAX_ANSWER_BYTES:,} bytes. Use LIMIT and OFFSET.")
        return super().write(data)
