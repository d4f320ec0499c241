"""The answer to an error that nothing else handled, whether a view or a middleware raised it."""

import sys
from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from fairline.api.problems import problem
from fairline.catalogue.outages import Outage, outage_behind

_RETRY_SECONDS = 10


def server_error(request: HttpRequest) -> HttpResponse:
    wants_page = "text/html" in request.headers.get("Accept", "") and not request.path.startswith("/api/")
    if (outage := outage_behind(sys.exception())) is None:
        return defaults.server_error(request) if wants_page else problem(500, "The fault is ours, and is in the log.")
    _drain(request)
    status, detail = 507 if outage is Outage.FULL else 503, f"{outage.value} Try again later."
    if wants_page:  # without the request, whose user is in the database
        response = HttpResponse(render_to_string("503.html", {"message": detail}), status=status)
    else:
        response = problem(status, detail)
    response["Retry-After"] = _RETRY_SECONDS
    return response


def _drain(request: HttpRequest) -> None:
    """A client that is cut off while it still sends sees a broken connection, and not the answer."""
    with suppress(OSError):
        while request.read(1 << 20):
            continue
