from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.services.lineage import LINK_RELATIONS, add_link, confirm_link, overrule_relation, remove_link
from fairline.errors import InputError
from fairline.frontend.forms.lineage import LinkForm, OverruleForm
from fairline.frontend.graph import lineage_graph
from fairline.frontend.views.common import about, errors_into, signed_in


def lineage(request: HttpRequest, slug: str) -> HttpResponse:
    changing = request.method not in ("GET", "HEAD")
    dataset = find_dataset(request.user, slug, Access.MAINTAIN if changing else Access.DATA)
    if (link := request.POST.get("link", "")).isdecimal():
        _decide(request, slug, int(link[:18]))
        return redirect("lineage", slug)
    form = LinkForm(request.POST if changing else None)
    if form.is_valid():
        with errors_into(form):
            try:
                add_link(signed_in(request), slug, **form.cleaned_data)
            except Http404 as error:
                raise InputError("There is no such dataset or version.") from error
            return redirect("lineage", slug)
    context = {"form": form, "relations": LINK_RELATIONS}
    graph = {"graph": lineage_graph(request.user, dataset)}
    return render(request, "frontend/lineage.html", about(dataset, "lineage") | context | graph)


def _decide(request: HttpRequest, slug: str, link: int) -> None:
    if "remove" in request.POST:
        remove_link(signed_in(request), slug, link)
    elif (relation := request.POST.get("relation")) in LINK_RELATIONS:
        confirm_link(signed_in(request), slug, link, relation)


@require_POST
@login_required
def overrule(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    find_dataset(request.user, slug, Access.MAINTAIN)
    form = OverruleForm(request.POST)
    if form.is_valid():
        with errors_into(form):
            overrule_relation(signed_in(request), slug, number, **form.cleaned_data)
            return redirect("history", slug)
    raise BadRequest(form.errors.as_text())
