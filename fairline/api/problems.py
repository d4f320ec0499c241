"""Every error as application/problem+json (RFC 9457)."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, SuspiciousOperation, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from rest_framework import exceptions

from fairline.catalogue.outages import outage_behind
from fairline.errors import ConflictError, GoneError, InputError, QuotaError, TooOftenError
from fairline.tables.limits import MAX_FILE_BYTES

MEDIA_TYPE = "application/problem+json"
_STATUSES = {
    ConflictError: 409,
    QuotaError: 413,
    InputError: 400,
    SuspiciousOperation: 400,
    PermissionDenied: 403,
    Http404: 404,
}


def problem(status: int, detail: str, **more: Any) -> HttpResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    headers = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else {}
    return JsonResponse(body | more, status=status, content_type=MEDIA_TYPE, headers=headers)


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if outage_behind(error):
        return None  # fairline.server_errors answers
    if isinstance(error, ValidationError):
        return _invalid(error.message_dict)
    if isinstance(error, exceptions.ValidationError):
        return _invalid(error.detail if isinstance(error.detail, dict) else {"body": error.detail})
    if isinstance(error, GoneError):
        return problem(410, str(error), latest=settings.BASE_URL + error.instead)
    if isinstance(error, TooOftenError):
        response = problem(429, str(error))
        response["Retry-After"] = error.wait
        return response
    if isinstance(error, exceptions.APIException):
        return problem(error.status_code, str(error.detail))
    if isinstance(error, PermissionDenied) and not context["request"].user.is_authenticated:
        return problem(401, str(error))
    return next((problem(status, str(error)) for kind, status in _STATUSES.items() if isinstance(error, kind)), None)


def _invalid(errors: dict[Any, Any]) -> HttpResponse:
    return problem(400, " ".join(f"{name}: {_words(found)}" for name, found in errors.items()), errors=errors)


def _words(errors: Any) -> str:
    if isinstance(errors, dict | list):
        return " ".join(map(_words, errors.values() if isinstance(errors, dict) else errors))
    return str(errors)


def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem(404, "There is no such address in this API. /api/v1/schema/ lists them.")


def refuse_oversized(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: refuse a request by its declared length, before any of it is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH") or "")
        if length.isdecimal() and int(length) > MAX_FILE_BYTES:
            return problem(413, f"The limit on an upload's bytes is {MAX_FILE_BYTES:,}, and this one is past it.")
        return get_response(request)

    return middleware


def refuse_nul(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: PostgreSQL cannot even look for a NUL. OAI-PMH has errors of its own to give."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/oai" and "%00" in request.get_full_path():
            return problem(400, "An address cannot hold a NUL.")
        return get_response(request)

    return middleware


def document(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add the error response to every operation of the OpenAPI schema."""
    text = {"type": "string"}
    properties = {
        "type": text,
        "title": text,
        "status": {"type": "integer"},
        "detail": text,
        "errors": {"type": "object"},
    }
    result["components"]["schemas"]["Problem"] = {
        "type": "object",
        "properties": properties,
        "required": ["detail"],
    }
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = {
                "description": "What is wrong with the request.",
                "content": content,
            }
    return result
