"""What several views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Page, Paginator
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_http_methods

from fairline.catalogue.access import Access
from fairline.catalogue.models import Dataset, User, Version
from fairline.errors import InputError
from fairline.provenance import rdf

read_or_post = require_http_methods(["GET", "HEAD", "POST"])


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def about(dataset: Dataset, tab: str, version: Version | None = None) -> dict[str, Any]:
    """What the frame of every page about a dataset needs."""
    return {
        "dataset": dataset,
        "version": version or dataset.latest,
        "tab": tab,
        "readable": dataset.access >= Access.DATA,
        "maintainer": dataset.access >= Access.MAINTAIN,
    }


def page_of(request: HttpRequest, items: Any, size: int = 50, parameter: str = "page") -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get(parameter))


def negotiated(
    request: HttpRequest, page: Callable[[], HttpResponse], document: Callable[[str], bytes]
) -> HttpResponse:
    """The page, or the RDF document in the media type that the Accept header or `?format=` asks for."""
    wanted = rdf.MEDIA_TYPES.get(request.GET.get("format", ""))
    wanted = wanted or request.get_preferred_type(["text/html", *rdf.MEDIA_TYPES.values()]) or "text/html"
    if wanted == "text/html":
        response = page()
    else:
        response = HttpResponse(
            document(wanted), f"{wanted}; charset=utf-8", headers={"Access-Control-Allow-Origin": "*"}
        )
    patch_vary_headers(response, ["Accept", "Authorization"])
    return response


@contextmanager
def errors_into(form: Form) -> Iterator[None]:
    """Show what a service refuses on the form that asked for it."""
    try:
        yield
    except ValidationError as error:
        for name, messages in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, messages)
    except InputError as error:
        form.add_error(None, str(error))


class Actions:
    """The several forms of one page. The name of the pressed button says which was sent."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.forms: dict[str, Form] = {}
        self.done, self.result = False, None

    def offer(self, name: str, kind: type[Form], act: Callable[..., Any], /, **initial: Any) -> None:
        sent = self.request.POST if name in self.request.POST else None
        form = self.forms[name] = kind(sent, auto_id=f"{name}-%s", initial=initial, label_suffix="")
        if form.is_valid():
            with errors_into(form):
                self.result, self.done = act(**form.cleaned_data), True
                self.forms[name] = kind(auto_id=f"{name}-%s", initial=initial, label_suffix="")

    @property
    def errors(self) -> list[str]:
        return [str(error) for form in self.forms.values() for error in form.non_field_errors()]
