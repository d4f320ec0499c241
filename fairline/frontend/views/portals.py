"""The addresses for portals, search engines and data tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from django.core.paginator import InvalidPage
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.lookups import find_version
from fairline.catalogue.services.usage import count_download
from fairline.frontend.views.common import read_or_post
from fairline.plain import Json
from fairline.provenance import oai as protocol
from fairline.provenance import rdf
from fairline.provenance.formats import signposting
from fairline.provenance.formats.croissant import croissant
from fairline.provenance.formats.data_package import data_package
from fairline.provenance.formats.datacite import datacite
from fairline.provenance.formats.markup import written
from fairline.provenance.formats.ro_crate import zipped_crate
from fairline.provenance.formats.schema_org import schema_org
from fairline.provenance.formats.sitemap import sitemap as sitemap_of
from fairline.provenance.formats.subject import Subject
from fairline.provenance.records import records_of
from fairline.provenance.renderings import dataset_document

_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
# Costly or endless, and of no use in a search engine.
_NOT_FOR_ROBOTS = ("/accounts/", "/review/", "/invitations/", "/sparql?", "/?", "/*/ro-crate.zip", "/*/sql")

Writer = Callable[[HttpRequest, Subject], HttpResponseBase]


def _as_json(mapping: Callable[[Subject], Json], media_type: str) -> Writer:
    return lambda _, subject: HttpResponse(json.dumps(mapping(subject), indent=1), media_type)


def _datacite(_: HttpRequest, subject: Subject) -> HttpResponse:
    return HttpResponse(written(datacite(subject)), signposting.DATACITE)


def _crate(request: HttpRequest, subject: Subject) -> StreamingHttpResponse:
    rates.spend(request, "conversions")
    assert subject.shown
    slug = subject.dataset.slug
    provenance = dataset_document(find_dataset(request.user, slug), request.user, rdf.MEDIA_TYPES["ttl"])
    blocks = zipped_crate(Subject(subject.record, subject.shown), subject.shown, provenance)
    for file in subject.shown.version.files.all() if request.method == "GET" else ():
        count_download(file)
    headers = {"Content-Disposition": content_disposition_header(True, f"{slug}-{subject.number}.crate.zip")}
    return StreamingHttpResponse(blocks, content_type="application/zip", headers=headers)


@dataclass(frozen=True)
class Export:
    label: str
    write: Writer
    needs: Access = Access.METADATA


EXPORTS = {
    "schemaorg.jsonld": Export("schema.org", _as_json(schema_org, "application/ld+json")),
    "datacite.xml": Export("DataCite", _datacite),
    "linkset.json": Export("Linkset", _as_json(signposting.linkset, signposting.LINKSET)),
    "croissant.json": Export("Croissant", _as_json(croissant, "application/ld+json"), Access.DATA),
    "datapackage.json": Export("Data package", _as_json(data_package, "application/json"), Access.DATA),
    "ro-crate.zip": Export("RO-Crate", _crate, Access.DATA),
}


@require_safe
def export(request: HttpRequest, slug: str, name: str, number: str | None = None) -> HttpResponseBase:
    wanted = EXPORTS[name]
    version = find_version(request.user, slug, number, wanted.needs) if number else None
    dataset = version.dataset if version else find_dataset(request.user, slug, wanted.needs)
    [record] = records_of([dataset], request.user, files_of=version.pk if version else dataset.latest_id)
    subject = Subject(record, record.version(version.number) if version else None)
    if wanted.needs >= Access.DATA and not subject.shown:
        raise Http404("The dataset has no version here.")
    response = wanted.write(request, subject)
    for header, value in (_ANY_ORIGIN | {"Cache-Control": "private, no-cache"}).items():
        response[header] = value
    return response


@csrf_exempt  # it changes nothing, and answers everyone alike
@read_or_post
def oai(request: HttpRequest) -> HttpResponse:
    reply = protocol.answer(dict((request.POST or request.GET).lists()))
    return HttpResponse(written(reply), "text/xml; charset=utf-8", headers=_ANY_ORIGIN)


@require_safe
def sitemap(request: HttpRequest) -> HttpResponse:
    try:
        return HttpResponse(written(sitemap_of(request.GET.get("page"))), "application/xml")
    except InvalidPage:
        raise Http404("The sitemap has no such page.") from None


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    lines = ["User-agent: *", *(f"Disallow: {start}" for start in _NOT_FOR_ROBOTS), f"Sitemap: {link('sitemap')}\n"]
    return HttpResponse("\n".join(lines), "text/plain")
