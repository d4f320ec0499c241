"""The one client for outgoing HTTP, with limits on time, size, redirects and where it may connect."""

import socket
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from io import BytesIO
from time import monotonic
from typing import IO
from urllib.parse import unquote_plus, urljoin

from django.conf import settings
from urllib3 import HTTPHeaderDict
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.response import HTTPResponse
from urllib3.util import Url, parse_url

from fairline.errors import InputError
from fairline.exchange.addresses import may_reach

MOST_REDIRECTS = 5
_CONNECT_SECONDS = 10
_BLOCK = 1 << 16
_CREDENTIALS = ("authorization", "cookie")


class FetchError(InputError):
    """No whole answer arrived. The message names the cause, and never a credential or a query."""


@dataclass
class Reply:
    url: str  # after any redirects
    status: int
    headers: HTTPHeaderDict
    body: bytes  # empty if it was written to a file

    def expect_success(self) -> "Reply":
        if not 200 <= self.status < 300:
            raise FetchError(f"{parse_url(self.url).host} answered with status {self.status}.")
        return self


@dataclass
class _Request:
    method: str
    headers: Mapping[str, str]
    body: bytes | None
    deadline: float
    most_bytes: int
    into: IO[bytes] = field(default_factory=BytesIO)


def fetch(
    url: str,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    secret_headers: Mapping[str, str] | None = None,
    secret_parameters: Collection[str] = (),
    body: bytes | None = None,
    seconds: float = 60,
    most_bytes: int = 100 * 10**6,
    into: IO[bytes] | None = None,
) -> Reply:
    """Only GET follows redirects. Credentials, secret headers and secret parameters go to the first origin alone."""
    everywhere = {name: value for name, value in (headers or {}).items() if name.lower() not in _CREDENTIALS}
    first, deadline = checked_url(url), monotonic() + seconds
    for _ in range(MOST_REDIRECTS + 1):
        target = checked_url(url)
        at_home = (target.scheme, target.netloc) == (first.scheme, first.netloc)
        sent = {**(headers or {}), **(secret_headers or {})} if at_home else everywhere
        target = target if at_home else _without(secret_parameters, target)
        buffer = BytesIO()
        response = _exchange(target, _Request(method, sent, body, deadline, most_bytes, into or buffer))
        if method != "GET" or not (location := response.get_redirect_location()):
            return Reply(url, response.status, response.headers, buffer.getvalue())
        url = urljoin(url, location)
    raise FetchError(f"{first.host} redirected more than {MOST_REDIRECTS} times.")


def _without(parameters: Collection[str], target: Url) -> Url:
    """Servers often copy the whole query into a redirect."""
    secret = set(map(unquote_plus, parameters))
    kept = [part for part in (target.query or "").split("&") if unquote_plus(part) not in secret]
    return target._replace(query="&".join(kept) or None)


def checked_url(url: str) -> Url:
    with suppress(ValueError):
        parsed = parse_url(url)
        if parsed.scheme in ("http", "https") and parsed.host and not parsed.auth:
            return parsed
    raise FetchError("The address must start with http:// or https://, and hold no password.")


def _exchange(target: Url, request: _Request) -> HTTPResponse:
    headers = {"User-Agent": f"Fairline (+{settings.BASE_URL})", "Accept-Encoding": "gzip", **request.headers}
    try:
        with _connection(target, request.deadline) as connection:
            connection.request(request.method, target.request_uri, request.body, headers, preload_content=False)
            response = connection.getresponse()
            if not response.get_redirect_location():
                _read(response, request, target)
    except (OSError, HTTPError, HTTPException, UnicodeError) as error:
        _check_time(request, target)
        cause = error.strerror if isinstance(error, OSError) and error.strerror else "the answer was cut off or garbled"
        raise FetchError(f"The request to {target.host} failed: {cause}.") from None
    _check_time(request, target)  # cutting the connection looks like the end of an answer that has no length
    return response


def _check_time(request: _Request, target: Url) -> None:
    if monotonic() >= request.deadline:
        raise FetchError(f"{target.host} did not answer in time.")


def _read(response: HTTPResponse, request: _Request, target: Url) -> None:
    received = 0
    for block in response.stream(_BLOCK, decode_content=True):
        if (received := received + len(block)) > request.most_bytes:
            raise FetchError(f"The answer of {target.host} is past the limit of {request.most_bytes:,} bytes.")
        request.into.write(block)


@contextmanager
def _connection(target: Url, deadline: float) -> Iterator[HTTPConnection]:
    """It connects to the very address that was checked, so a name cannot point elsewhere the second time."""
    host, kind = str(target.host).strip("[]"), HTTPSConnection if target.scheme == "https" else HTTPConnection
    connection = kind(host, target.port, timeout=max(0.01, deadline - monotonic()))
    with _socket_to(host, connection.port, deadline) as plain, plain.dup() as handle:
        connection._new_conn = lambda: plain  # type: ignore[method-assign]
        # A socket's own time-out starts again with every byte.
        watchdog = threading.Timer(deadline - monotonic(), _cut, [handle])
        watchdog.start()
        try:
            yield connection
        finally:
            watchdog.cancel()
            connection.close()


def _cut(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


def _socket_to(host: str, port: int, deadline: float) -> socket.socket:
    found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not (usable := [address for address in found if may_reach(address, settings.ALLOWED_NETWORKS)]):
        raise FetchError(f"{host} is a private address. An administrator can list it in FAIRLINE_ALLOWED_NETWORKS.")
    for address in usable[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), _patience(deadline))
    return socket.create_connection((usable[-1], port), _patience(deadline))


def _patience(deadline: float) -> float:
    return max(0.01, min(_CONNECT_SECONDS, deadline - monotonic()))
