"""Answering one query."""

import re
from io import BytesIO
from typing import Any

from django.http.request import HttpRequest
from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, Store

from fairline.errors import InputError
from fairline.provenance.rdf import MEDIA_TYPES, prefixes

MAX_ANSWER_BYTES = 100 * 10**6

_RESULT_TYPES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
}
_GRAPH_TYPES = {media_type: RdfFormat.from_media_type(media_type) for media_type in MEDIA_TYPES.values()}
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\U(000[0-9a-fA-F]{5})")


def answer(store: Store, query: str, accept: str) -> tuple[str, bytes]:
    """The media type and the body of the answer."""
    try:
        _refuse_service(query)
        results = store.query(query, prefixes=prefixes())
    except SyntaxError as error:
        raise InputError(f"This is not a SPARQL query: {str(error).splitlines()[0][:300]}") from error
    formats: dict[str, Any] = _GRAPH_TYPES if isinstance(results, QueryTriples) else _RESULT_TYPES
    request = HttpRequest()
    request.META["HTTP_ACCEPT"] = accept or "*/*"
    media_type = request.get_preferred_type(list(formats)) or next(iter(formats))
    body = _Capped()
    try:
        results.serialize(body, formats[media_type])
    except (OSError, RuntimeError) as error:
        raise InputError(f"The query could not be answered: {error}") from error
    return media_type, body.getvalue()


def _refuse_service(query: str) -> None:
    """SERVICE would make this server send requests, and no pattern finds every way to write it.

    So the parser is asked: with one letter of each 'service' changed, strings, names and comments are
    still valid, and the keyword is not. The changed query is what gets parsed first, so nothing is sent.
    """
    unescaped = _ESCAPE.sub(lambda code: c if (c := chr(int(code[1] or code[2], 16))).isalpha() else code[0], query)
    altered = re.sub(r"(?i)(s)e(?=rvice)", r"\1x", unescaped)
    if altered != unescaped:
        known = prefixes()
        try:
            Store().query(altered, prefixes=known)
        except SyntaxError as error:
            raise InputError("SERVICE is not allowed here. If the query does not use it, check its syntax.") from error


class _Capped(BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > MAX_ANSWER_BYTES:
            raise InputError(f"The answer is past the limit of {MAX_ANSWER_BYTES:,} bytes. Use LIMIT and OFFSET.")
        return super().write(data)
