"""Serving a file: whole, in part, or as a table in another format."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import PurePosixPath
from typing import IO

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.utils.cache import get_conditional_response

from fairline.api.problems import problem
from fairline.api.tables import attachment, converted
from fairline.catalogue import rates
from fairline.catalogue.lookups import find_table
from fairline.catalogue.models import Copy, UploadFile, VersionFile
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.usage import count_download
from fairline.tables.query import RowQuery

_RANGE = re.compile(r"bytes=(\d{1,18})?-(\d{1,18})?")
_BLOCK = 1 << 20

AnyFile = VersionFile | UploadFile | Copy


def download_response(request: HttpRequest, file: AnyFile, default_format: str = "") -> HttpResponseBase:
    """The caller has checked access. A download counts when it starts, not each time that it resumes."""
    wanted = request.GET.get("format") or default_format
    response = _as_table(request, file, wanted) if wanted else _as_uploaded(request, file)
    starts = response.status_code == HTTPStatus.OK or response.get("Content-Range", "").startswith("bytes 0-")
    if starts and request.method == "GET" and isinstance(file, VersionFile):
        count_download(file)
    return response


def _as_table(request: HttpRequest, file: AnyFile, suffix: str) -> HttpResponseBase:
    stored, query = find_table(file.reading, request.GET.get("table")), RowQuery.parse(request.GET)
    name = f"{PurePosixPath(file.name).stem}.{suffix}"
    if suffix == "parquet" and len(stored.parts) == 1 and not query.narrows:
        return attachment(default_storage.open(stored.parts[0]), name)
    from fairline.tables.browse import narrowed

    rates.spend(request, "conversions")
    return converted(narrowed(open_table(stored), query), name)


def _as_uploaded(request: HttpRequest, file: AnyFile) -> HttpResponseBase:
    etag, size = f'"{file.file.sha256}"', file.file.size
    response: HttpResponseBase | None = get_conditional_response(request, etag=etag)
    if response is None:
        wanted = _wanted_bytes(request, size) if request.headers.get("If-Range", etag) == etag else None
        response = _bytes_response(file, wanted)
    response["ETag"], response["Accept-Ranges"] = etag, "bytes"
    return response


def _wanted_bytes(request: HttpRequest, size: int) -> range | None:
    """None for the whole file, which is also what several ranges at once get."""
    found = _RANGE.fullmatch(request.headers.get("Range", ""))
    if not found or not any(found.groups()):
        return None
    first, last = (None if number is None else int(number) for number in found.groups())
    if first is None:
        return range(max(0, size - (last or 0)), size)
    return range(first, size if last is None else min(size, last + 1))


def _bytes_response(file: AnyFile, wanted: range | None) -> HttpResponseBase:
    size = file.file.size
    if wanted is not None and not wanted:
        refusal = problem(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, f"The file has {size} bytes.")
        refusal["Content-Range"] = f"bytes */{size}"
        return refusal
    response: FileResponse = attachment(content := default_storage.open(file.file.key), file.name)
    response.block_size = _BLOCK
    if wanted:
        response.status_code, response.streaming_content = HTTPStatus.PARTIAL_CONTENT, _blocks(content, wanted)
        response["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
        response["Content-Length"] = len(wanted)
    return response


def _blocks(content: IO[bytes], wanted: range) -> Iterator[bytes]:
    content.seek(wanted.start)
    for start in wanted[::_BLOCK]:
        yield content.read(min(_BLOCK, wanted.stop - start))
