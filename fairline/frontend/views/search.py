from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from fairline.catalogue.models import User
from fairline.catalogue.search import Found, Search
from fairline.catalogue.services.attention import waiting_for
from fairline.frontend.views.common import page_of

_PAGE_SIZE = 20
_SORTS = {
    "relevance": "Best match",
    "modified": "Last changed",
    "created": "Newest",
    "quality": "Quality",
    "title": "Title",
}
_HEADINGS = {"license": "Licence", "decade": "Time span"}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    found = Found(request.user, Search.parse(request.GET))
    context = {
        "search": found.search,
        "page": page_of(request, found, _PAGE_SIZE),
        "facets": _facets(request, found),
        "sorts": _SORTS,
        "waiting": waiting_for(request.user) if isinstance(request.user, User) and not request.GET else [],
    }
    return render(request, "frontend/home.html", context)


def _facets(request: HttpRequest, found: Found) -> list[tuple[str, list[dict[str, Any]]]]:
    return [
        (_HEADINGS.get(name, name.capitalize()), [value | _toggle(request, name, value["value"]) for value in values])
        for name, values in found.facets().items()
        if values
    ]


def _toggle(request: HttpRequest, name: str, value: str) -> dict[str, Any]:
    asked, chosen = request.GET.copy(), request.GET.getlist(name)
    asked.setlist(name, sorted(set(chosen) ^ {value}))
    asked.pop("page", None)
    return {"chosen": value in chosen, "query": asked.urlencode()}
