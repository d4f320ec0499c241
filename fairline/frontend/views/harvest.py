"""The addresses for harvesters: the feed, the dump, the vocabulary and SPARQL."""

import hashlib
import json
from functools import partial

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import get_conditional_response, patch_vary_headers
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from fairline.catalogue import rates
from fairline.catalogue.models import Change
from fairline.errors import InputError, TooOftenError
from fairline.frontend.views.common import negotiated
from fairline.provenance import paging
from fairline.provenance.rdf import MEDIA_TYPES, prefixes, write
from fairline.provenance.records import moment
from fairline.provenance.renderings import edition
from fairline.provenance.sparql.client import Question, ask
from fairline.provenance.sparql.description import endpoint_triples, limits
from fairline.provenance.sparql.examples import EXAMPLES
from fairline.provenance.vocabulary import TERMS, vocabulary_triples

_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "ETag, Retry-After"}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST",
    "Access-Control-Allow-Headers": "Accept, Content-Type",
    "Access-Control-Max-Age": "86400",
}
_TEXT = "text/plain; charset=utf-8"


@require_safe
def feed(request: HttpRequest, suffix: str) -> HttpResponseBase:
    given = request.GET.get("modified_since", "")
    # A zone's plus sign that was not escaped arrives as a space.
    since = moment("+".join(given.rsplit(" ", 1)) if "T" in given else given)
    if given and since is None:
        raise InputError("modified_since must be a date or a time, such as 2025-01-31 or 2025-01-31T12:00:00Z.")
    pages = paging.Feed(suffix, since)
    body = pages.page(_number(request, "after", 0) or pages.start_of(_number(request, "page", 1)))
    return _tagged(request, HttpResponse(body, f"{MEDIA_TYPES[suffix]}; charset=utf-8"), body)


def _number(request: HttpRequest, name: str, default: int) -> int:
    text = request.GET.get(name, str(default))
    if not (text.isdecimal() and len(text) < 16):
        raise InputError(f"{name} must be a whole number.")
    return int(text)


@require_safe
def dump(request: HttpRequest) -> HttpResponseBase:
    newest = Change.objects.order_by("number").values_list("number", "at").last()
    response = StreamingHttpResponse(paging.dump() if request.method == "GET" else [], "application/n-quads")
    return _tagged(request, response, repr((newest, edition(), timezone.localdate())).encode())


def _tagged(request: HttpRequest, response: HttpResponseBase, state: bytes) -> HttpResponseBase:
    tag = f'"{hashlib.sha1(state, usedforsecurity=False).hexdigest()}"'
    chosen = get_conditional_response(request, etag=tag) or response
    return _with_headers(chosen, {"ETag": tag, "Cache-Control": "no-cache"})


def _with_headers(response: HttpResponseBase, headers: dict[str, str]) -> HttpResponseBase:
    for name, value in (_ANY_ORIGIN | headers).items():
        response[name] = value
    return response


@require_safe
def vocabulary(request: HttpRequest) -> HttpResponse:
    page = partial(render, request, "frontend/vocabulary.html", {"terms": TERMS, "namespace": prefixes()["fl"]})
    return negotiated(request, page, partial(write, vocabulary_triples()))


@csrf_exempt  # it changes nothing, and answers everyone alike
@require_http_methods(["GET", "HEAD", "POST", "OPTIONS"])
def sparql(request: HttpRequest) -> HttpResponseBase:
    if request.method == "OPTIONS":
        return _with_headers(HttpResponse(status=204), _PREFLIGHT)
    if request.method != "POST" and "query" not in request.GET:
        return negotiated(request, partial(_query_page, request), partial(write, endpoint_triples()))
    try:
        question = _question(request)
        rates.spend(request, "SPARQL queries")
    except TooOftenError as error:
        return _with_headers(HttpResponse(str(error), _TEXT, status=429), {"Retry-After": str(error.wait)})
    except InputError as error:
        return _with_headers(HttpResponse(str(error), _TEXT, status=400), {})
    answer = ask(question)
    if question.as_table:
        shown = {"table": json.loads(answer.body)} if answer.status == 200 else {"problem": answer.body.decode()}
        return _query_page(request, answer.status, query=question.query, **shown)
    response = HttpResponse(answer.body, answer.media_type, status=answer.status)
    patch_vary_headers(response, ["Accept"])
    return _with_headers(response, {})


def _question(request: HttpRequest) -> Question:
    def given(name: str) -> list[str]:
        return [value for value in request.GET.getlist(name) + request.POST.getlist(name) if value]

    direct = [request.body.decode(errors="replace")] if request.content_type == "application/sparql-query" else []
    if len(queries := direct + given("query")) != 1 or given("update"):
        raise InputError("Send exactly one query. This endpoint is read-only.")
    graphs = given("default-graph-uri"), given("named-graph-uri")
    return Question(queries[0], request.headers.get("Accept", "*/*"), *graphs, as_table=given("show") == ["table"])


def _query_page(request: HttpRequest, status: int = 200, **shown: object) -> HttpResponse:
    name = request.GET.get("example", "")
    name = name if name in EXAMPLES else next(iter(EXAMPLES))
    _, purpose, query = EXAMPLES[name]
    example = (
        {"chosen": name, "purpose": purpose}
        if shown.get("query", query) in (query, query.replace("\n", "\r\n"))
        else {}
    )
    context = {"examples": EXAMPLES, "limits": limits(), "query": query} | example | shown
    return render(request, "frontend/sparql.html", context, status=status)
