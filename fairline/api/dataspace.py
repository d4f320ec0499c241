"""The catalogue part of the Dataspace Protocol 2025-1, in its HTTPS binding."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.paginator import InvalidPage, Paginator
from django.http import Http404, HttpResponse
from django.urls import path
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api import problems
from fairline.catalogue.access import Visitor
from fairline.catalogue.links import absolute, link
from fairline.catalogue.models import Dataset
from fairline.catalogue.services.market_offers import current_offers, datasets_on_offer
from fairline.errors import InputError
from fairline.plain import Json
from fairline.provenance.odrl import CONTEXT, offer_policy
from fairline.provenance.records import FileRecord, Record, records_of

PAGE_SIZE = 100
_VERSION = "2025-1"
_ROOT = f"dsp/{_VERSION}"


class _JsonLdParser(JSONParser):
    media_type = "application/ld+json"


def _catalog_error(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """The API's own status, headers and words, in the protocol's form."""
    if response := problems.handle(error, context):
        reason = json.loads(response.content)["detail"]
        code = HTTPStatus(response.status_code).name
        response.content = json.dumps({"@context": CONTEXT, "@type": "CatalogError", "code": code, "reason": [reason]})
        response["Content-Type"] = "application/json"
    return response


class _ProtocolView(APIView):
    schema = None
    permission_classes = []  # even its POST only reads
    parser_classes = [JSONParser, _JsonLdParser]

    def get_exception_handler(self) -> Callable[..., Any]:
        return _catalog_error


class Versions(_ProtocolView):
    authentication_classes = []

    def get(self, request: Request) -> Response:
        return Response({"protocolVersions": [{"version": _VERSION, "path": f"/{_ROOT}", "binding": "HTTPS"}]})


class CatalogRequest(_ProtocolView):
    def post(self, request: Request) -> Response:
        _check_message(request.data)
        pages = Paginator(datasets_on_offer(request.user).order_by("pk"), PAGE_SIZE)
        try:
            page = pages.page(request.query_params.get("page", 1))
        except InvalidPage:
            raise InputError(f"page must be from 1 to {pages.num_pages}.") from None
        near = {"previous": page.number - 1, "next": page.number + 1}
        links = ", ".join(
            f'<{link("dsp-catalog")}?page={number}>; rel="{relation}"'
            for relation, number in near.items()
            if number in pages.page_range
        )
        return Response(_catalog(_entries(page, request.user)), headers={"Link": links} if links else None)


class DatasetRequest(_ProtocolView):
    def get(self, request: Request, identifier: str) -> Response:
        datasets = Dataset.objects.none()
        with suppress(ValueError):
            datasets = datasets_on_offer(request.user).filter(uuid=UUID(identifier))
        if not (entries := _entries(datasets, request.user)):
            raise Http404("There is no such dataset on offer.")
        return Response({"@context": CONTEXT} | entries[0])


def _check_message(message: Any) -> None:
    if not isinstance(message, dict) or message.get("@type") != "CatalogRequestMessage":
        raise InputError("Send a JSON object whose @type is CatalogRequestMessage.")
    if not isinstance(context := message.get("@context"), list) or CONTEXT[0] not in context:
        raise InputError(f"@context must be a list that holds {CONTEXT[0]}.")
    if message.get("filter", []) != []:
        raise InputError("This catalogue supports no filter. Leave it out, or send an empty list.")


def _catalog(entries: list[Json]) -> Json:
    return {
        "@context": CONTEXT,
        "@id": absolute(f"/{_ROOT}/catalog"),
        "@type": "Catalog",
        "participantId": link("home"),
        "dct:title": settings.CATALOGUE_TITLE,
        "service": [_service()],
    } | ({"dataset": entries} if entries else {})  # the schema forbids an empty list


def _service() -> Json:
    return {"@id": absolute(f"/{_ROOT}#service"), "@type": "DataService", "endpointURL": absolute(f"/{_ROOT}")}


def _entries(datasets: Iterable[Dataset], user: Visitor) -> list[Json]:
    records = records_of(datasets, user)
    return [_entry(record) for record in records if record.files and current_offers(record.dataset)]


def _entry(record: Record) -> Json:
    dataset = record.dataset
    details = {
        "dct:title": dataset.title,
        "dct:description": dataset.description,
        "dct:license": record.license_url and {"@id": record.license_url},
        "dcat:keyword": dataset.keywords,
        "dcat:version": record.latest and record.latest.version.number,
        "dcat:landingPage": {"@id": record.url},
        "hasPolicy": list(map(offer_policy, current_offers(dataset))),
        "distribution": list(map(_distribution, record.files)),
    }
    return {"@id": record.identifier, "@type": "Dataset"} | {name: value for name, value in details.items() if value}


def _distribution(file: FileRecord) -> Json:
    return {
        "@type": "Distribution",
        "dct:title": file.name,
        "format": f"http://www.iana.org/assignments/media-types/{file.media_type}",
        "dcat:accessURL": {"@id": file.access_url},
        "accessService": _service(),
    }


urlpatterns = [
    path(".well-known/dspace-version", Versions.as_view(), name="dsp-versions"),
    path(f"{_ROOT}/catalog/request", CatalogRequest.as_view(), name="dsp-catalog"),
    path(f"{_ROOT}/catalog/datasets/<path:identifier>", DatasetRequest.as_view(), name="dsp-dataset"),
]
