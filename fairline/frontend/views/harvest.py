"""The addresses for harvesters: the feed, the vocabulary and SPARQL."""

from functools import partial

from django.core.paginator import InvalidPage
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from fairline.catalogue import rates
from fairline.catalogue.links import absolute
from fairline.frontend.views.common import negotiated, rdf_response
from fairline.provenance.catalog import feed_page, feed_triples
from fairline.provenance.rdf import MEDIA_TYPES, prefixes
from fairline.provenance.sparql.client import ask
from fairline.provenance.sparql.examples import HISTORY
from fairline.provenance.vocabulary import TERMS, vocabulary_triples


@require_safe
def feed(request: HttpRequest, suffix: str) -> HttpResponse:
    try:
        page = feed_page(request.GET.get("page", "1"))
    except InvalidPage:
        raise Http404("The feed has no such page.") from None
    return rdf_response(feed_triples(page, absolute(request.path)), MEDIA_TYPES[suffix])


@require_safe
def vocabulary(request: HttpRequest) -> HttpResponse:
    page = partial(render, request, "frontend/vocabulary.html", {"terms": TERMS, "namespace": prefixes()["fl"]})
    return negotiated(request, page, vocabulary_triples)


@csrf_exempt  # it changes nothing, and answers everyone alike
@require_http_methods(["GET", "HEAD", "POST"])
def sparql(request: HttpRequest) -> HttpResponse:
    if request.content_type == "application/sparql-query":
        query = request.body.decode(errors="replace")
    else:
        query = request.POST.get("query") or request.GET.get("query", "")
    if not query and request.method != "POST":
        return render(request, "frontend/sparql.html", {"example": HISTORY})
    if not query:
        return HttpResponse("Send a query. This endpoint is read-only.", "text/plain", status=400)
    rates.spend(request, "SPARQL queries")
    answer = ask(query, request.headers.get("Accept", "*/*"))
    headers = {"Access-Control-Allow-Origin": "*", "Vary": "Accept"}
    return HttpResponse(answer.body, answer.media_type, status=answer.status, headers=headers)


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})
