from functools import partial

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import Version
from fairline.catalogue.services import comparisons
from fairline.errors import InputError
from fairline.frontend.forms.lineage import OverruleForm
from fairline.frontend.views.common import about, negotiated
from fairline.frontend.views.tables import paging
from fairline.provenance.renderings import dataset_document
from fairline.tables.query import RowQuery

_COLUMNS_SHOWN = 40


@require_safe
def comparison(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    version = find_version(request.user, slug, number)
    document = partial(dataset_document, version.dataset, request.user)
    return negotiated(request, partial(_comparison_page, request, version), document)


def _comparison_page(request: HttpRequest, version: Version) -> HttpResponse:
    dataset, other = version.dataset, request.GET.get("with", "")
    others = dataset.versions.filter(state=Version.State.RELEASED).exclude(pk=version.pk)
    context = about(dataset, "versions", version) | {"others": others.values_list("number", flat=True)}
    if dataset.access >= Access.DATA and (other or version.comparison):
        _, found = comparisons.find_comparison(request.user, dataset.slug, version.number, other)
        context |= {"comparison": found, "browsable": set(found.indexes.values_list("position", flat=True))}
        context["form"] = OverruleForm(initial={"relation": version.relation})
    return render(request, "frontend/comparison.html", context)


@require_safe
def changed_rows(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    asked = request.GET
    version, found = comparisons.find_comparison(request.user, slug, number, asked.get("with", ""))
    try:
        query = RowQuery.parse(asked.dict())
    except InputError as error:
        raise BadRequest(str(error)) from error
    changes = comparisons.changed_rows(found, asked.get("pair", ""), asked.get("change", ""), query.offset, query.limit)
    names = _columns_to_show(changes)
    cells = [zip(*(side.to_list() for side in changes.sides[name]), strict=True) for name in names]
    rows = list(zip(changes.index.rows(named=True), zip(*cells, strict=True), strict=False))
    context = {"comparison": found, "names": names, "rows": rows, "kinds": ("changed", "added", "removed")}
    return render(
        request,
        "frontend/changed_rows.html",
        about(version.dataset, "versions", version) | paging(query, changes.count) | context,
    )


def _columns_to_show(changes: comparisons.Changes) -> list[str]:
    """Of a wide table: the first few, which say which row it is, and those that differ on this page."""
    edited = changes.index["change"] == "changed"
    names = list(changes.sides)
    differing = {name for name, (old, new) in changes.sides.items() if (edited & old.ne_missing(new)).any()}
    chosen = set(sorted(names, key=lambda name: name not in names[:3] and name not in differing)[:_COLUMNS_SHOWN])
    return [name for name in names if name in chosen]
