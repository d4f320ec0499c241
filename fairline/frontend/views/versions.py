from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_version, visible_comparison, with_details
from fairline.catalogue.models import Dataset, StoredTable, Version
from fairline.frontend.views.common import negotiated
from fairline.provenance.catalog import document_triples

_TABLES_SHOWN = 10


def version_context(dataset: Dataset, version: Version | None) -> dict[str, Any]:
    """What every page about a dataset needs. Nothing computed from data is in it unless the user may read that."""
    readable = dataset.access >= Access.DATA
    context: dict[str, Any] = {
        "dataset": dataset,
        "version": version,
        "readable": readable,
        "maintainer": dataset.access >= Access.MAINTAIN,
    }
    if version and readable:
        files = {file.reading_id: file for file in version.files.all()}
        tables = StoredTable.objects.filter(reading__in=files).defer("fingerprint").prefetch_related("marks")
        context["tables"] = ((files[table.reading_id], table) for table in tables[:_TABLES_SHOWN])
        context["comparison"] = visible_comparison(version)
    return context


@require_safe
def version(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    found = find_version(request.user, slug, number)
    page = partial(
        render, request, "frontend/overview.html", version_context(found.dataset, found) | {"tab": "overview"}
    )
    return negotiated(request, page, partial(document_triples, found.dataset, request.user))


@require_safe
def history(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug)
    page = Paginator(with_details(dataset.versions.all()), 50).get_page(request.GET.get("page"))
    entries = [(version, visible_comparison(version)) for version in page]
    context = version_context(dataset, None) | {
        "version": dataset.latest,
        "tab": "versions",
        "page": page,
        "entries": entries,
    }
    return render(request, "frontend/history.html", context)
