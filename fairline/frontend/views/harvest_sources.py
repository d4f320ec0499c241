"""An organisation's harvest sources, and the reports of their runs."""

from functools import partial

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from fairline.catalogue.access import find_organisation
from fairline.catalogue.models import HarvestRun, HarvestSource, Membership
from fairline.catalogue.services import harvests
from fairline.frontend.forms.base import Form
from fairline.frontend.views.common import Actions, page_of, read_or_post, signed_in

_FIELDS = forms.fields_for_model(HarvestSource, ["url", "every_hours", "private"])


class SourceForm(Form):
    url, every_hours, private = _FIELDS.values()


@read_or_post
@login_required
def sources(request: HttpRequest, organisation: str) -> HttpResponse:
    owner, actions = find_organisation(request.user, organisation, Membership.Role.ADMIN), Actions(request)
    actions.offer("add", SourceForm, partial(harvests.add_source, signed_in(request), organisation))
    if actions.result:
        return redirect(actions.result)
    context = {"organisation": owner, "actions": actions, "sources": harvests.sources_of(request.user, organisation)}
    return render(request, "frontend/harvest_sources.html", context | {"tab": "harvests"})


@read_or_post
@login_required
def source(request: HttpRequest, organisation: str, pk: int) -> HttpResponse:
    found = harvests.find_source(request.user, organisation, pk)
    if "remove" in request.POST:
        harvests.remove_source(signed_in(request), organisation, pk)
        return redirect("harvest-sources", organisation)
    if "run" in request.POST:
        harvests.run_source(signed_in(request), organisation, pk)
        return redirect(found)
    return _report(request, found, found.runs.first())


@require_safe
@login_required
def report(request: HttpRequest, organisation: str, pk: int, run: int) -> HttpResponse:
    found = harvests.find_run(request.user, organisation, pk, run)
    return _report(request, found.source, found)


def _report(request: HttpRequest, source: HarvestSource, run: HarvestRun | None) -> HttpResponse:
    context = {
        "organisation": source.organisation,
        "tab": "harvests",
        "source": source,
        "run": run,
        "runs": source.runs.defer("problems"),
        "page": page_of(request, run.problems if run else []),
    }
    return render(request, "frontend/harvest_source.html", context)


urlpatterns = [
    path("", sources, name="harvest-sources"),
    path("<int:pk>", source, name="harvest-source"),
    path("<int:pk>/runs/<int:run>", report, name="harvest-run"),
]
