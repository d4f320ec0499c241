"""What several views share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied, ValidationError
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers
from pyoxigraph import Triple

from fairline.catalogue.models import User
from fairline.errors import InputError
from fairline.provenance import rdf


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def rdf_response(triples: Iterable[Triple], media_type: str) -> HttpResponse:
    headers = {"Access-Control-Allow-Origin": "*"}
    return HttpResponse(rdf.write(triples, media_type), f"{media_type}; charset=utf-8", headers=headers)


def negotiated(
    request: HttpRequest, page: Callable[[], HttpResponse], triples: Callable[[], Iterable[Triple]]
) -> HttpResponse:
    """The page, or RDF if the Accept header or `?format=` asks for it."""
    wanted = rdf.MEDIA_TYPES.get(request.GET.get("format", ""))
    wanted = wanted or request.get_preferred_type(["text/html", *rdf.MEDIA_TYPES.values()]) or "text/html"
    response = page() if wanted == "text/html" else rdf_response(triples(), wanted)
    patch_vary_headers(response, ["Accept", "Authorization"])
    return response


@contextmanager
def errors_into(form: Form) -> Iterator[None]:
    """Show what a service refuses on the form that asked for it."""
    try:
        yield
    except ValidationError as error:
        form.add_error(None, error)
    except InputError as error:
        form.add_error(None, str(error))
