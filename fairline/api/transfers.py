"""The tus 1.0 protocol for uploads that resume, with its creation, expiration and termination extensions."""

from base64 import b64decode
from typing import Any
from uuid import UUID

from django.utils.http import http_date
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import APIException, UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.catalogue.links import link
from fairline.catalogue.models import Transfer
from fairline.catalogue.services.transfers import find_transfer, receive, start_transfer
from fairline.errors import InputError
from fairline.tables.limits import MAX_FILE_BYTES

_VERSION = "1.0.0"


class _OtherVersion(APIException):
    status_code = 412
    default_detail = f"Send the header Tus-Resumable: {_VERSION}."


class _TooLarge(APIException):
    status_code = 413
    default_detail = f"The limit on an upload's bytes is {MAX_FILE_BYTES:,}, and this one is past it."


class _NoLength(APIException):
    status_code = 411
    default_detail = "Send each piece with a Content-Length."


@extend_schema(exclude=True)  # the protocol has its own specification, and its own clients
class _Tus(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method != "OPTIONS" and request.headers.get("Tus-Resumable") != _VERSION:
            raise _OtherVersion

    @property
    def default_response_headers(self) -> dict[str, str]:
        return {"Tus-Resumable": _VERSION, "Tus-Version": _VERSION, "Cache-Control": "no-store"}

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        headers = {"Tus-Extension": "creation,expiration,termination", "Tus-Max-Size": str(MAX_FILE_BYTES)}
        return Response(status=204, headers=headers)


def _number(request: Request, header: str) -> int:
    if not (text := request.headers.get(header, "")).isdecimal() or len(text) > 18:
        raise InputError(f"Send the header {header}, as a number of bytes.")
    return int(text)


def _file_name(request: Request) -> str:
    pairs = (pair.strip().partition(" ") for pair in request.headers.get("Upload-Metadata", "").split(","))
    try:
        return next((b64decode(value).decode() for key, _, value in pairs if key == "filename"), "")
    except ValueError:
        raise InputError("The filename in Upload-Metadata must be UTF-8, in Base64.") from None


def _state(transfer: Transfer, status: int, **more: str) -> Response:
    headers = {"Upload-Offset": str(transfer.offset), "Upload-Length": str(transfer.length)}
    expiry = {"Upload-Expires": http_date(transfer.expires.timestamp())} if transfer.expires else {}
    return Response(status=status, headers=headers | expiry | more)


class Transfers(_Tus):
    def post(self, request: Request) -> Response:
        if (length := _number(request, "Upload-Length")) > MAX_FILE_BYTES:
            raise _TooLarge
        transfer = start_transfer(signed_in(request), _file_name(request), length)
        return _state(transfer, 201, Location=link("api-transfer", transfer.uuid))


class OneTransfer(_Tus):
    def head(self, request: Request, uuid: UUID) -> Response:
        return _state(find_transfer(signed_in(request), uuid), 200)

    def patch(self, request: Request, uuid: UUID) -> Response:
        transfer = find_transfer(signed_in(request), uuid)
        if request.content_type != "application/offset+octet-stream":
            raise UnsupportedMediaType(request.content_type or "")
        if "Transfer-Encoding" in request.headers:  # Django would read nothing, and the client would try for ever
            raise _NoLength
        return _state(receive(transfer, _number(request, "Upload-Offset"), request._request.read), 204)

    def delete(self, request: Request, uuid: UUID) -> Response:
        find_transfer(signed_in(request), uuid).delete()
        return Response(status=204)
