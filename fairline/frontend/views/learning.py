"""The Learning tab: baselines, and the making of a synthetic sample."""

from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.models import Baseline, Dataset
from fairline.catalogue.services import baselines, samples
from fairline.catalogue.services.learning import inputs_of
from fairline.errors import InputError
from fairline.frontend.forms.learning import SettingsForm
from fairline.frontend.views.common import about, errors_into, read_or_post, signed_in
from fairline.learning.baselines import Search
from fairline.plain import Json

_TABLES_LISTED = 50
_CHECKS_SHOWN = 10
_BARS_SHOWN = 15


def _context(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    """With the table that `?file=` and `?table=` name, or else the latest version's largest."""
    inputs = inputs_of(dataset.latest) if dataset.latest else []
    wanted = (request.GET.get("file"), request.GET.get("table", ""))
    source = next((one for one in inputs if (one.file, one.table.name) == wanted), next(iter(inputs), None))
    return about(dataset, "learning") | {"inputs": inputs[:_TABLES_LISTED], "source": source}


def _posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@read_or_post
def learning(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug, Access.DATA)
    context, user = _context(request, dataset), signed_in(request) if request.method == "POST" else None
    if source := context["source"]:
        form = context["form"] = SettingsForm(Search, source.columns, ["target", "mode", "seconds"], _posted(request))
        if user and form.is_valid():
            with errors_into(form):
                rates.spend(request, "models")
                where = {"file": source.file, "table": source.table.name}
                return redirect(baselines.start_baseline(user, slug, form.settings, **where))
    context["baselines"] = baselines.baselines_of(request.user, dataset)
    context["most_seconds"] = baselines.most_seconds(dataset)
    if current := dataset.baselines.published().first():
        context |= _shown(current)
    return render(request, "frontend/learning.html", context)


@read_or_post
def baseline(request: HttpRequest, slug: str, uuid: UUID) -> HttpResponse:
    found = baselines.find_baseline(request.user, slug, uuid)
    if request.method == "POST":
        baselines.delete_baseline(signed_in(request), slug, uuid)
        return redirect("learning", slug)
    context = about(found.dataset, "learning") | _shown(found) | {"may_delete": baselines.may_delete(found)}
    return render(request, "frontend/baseline.html", context)


def _shown(baseline: Baseline) -> Json:
    report = baseline.report or {}
    return {
        "baseline": baseline,
        "report": report,
        "column_bars": _bars(report.get("importances", [])[:_BARS_SHOWN]),
        "window_bars": _bars(report.get("window_importances", [])),
        "checks": baseline.checks.select_related("version")[:_CHECKS_SHOWN],
    }


def _bars(importances: list[Json]) -> list[Json]:
    sizes = [abs(one["value"] or 0) for one in importances]
    longest = max(sizes, default=0) or 1
    return [
        {"label": _label(one), "value": one["value"], "percent": round(100 * size / longest)}
        for one, size in zip(importances, sizes, strict=True)
    ]


def _label(importance: Json) -> str:
    if "column" in importance:
        return str(importance["column"])
    return " to ".join(f"{offset:+}" if offset else "0" for offset in sorted({importance["start"], importance["end"]}))


@read_or_post
@login_required
def synthetic_samples(request: HttpRequest, slug: str) -> HttpResponse:
    from fairline.toolkit.operations import OPERATIONS

    dataset = find_dataset(request.user, slug, Access.MAINTAIN)
    context = _context(request, dataset)
    context["samples"] = samples.samples_of(dataset)
    if source := context["source"]:
        declared = OPERATIONS[samples.OPERATION]
        form = context["form"] = SettingsForm(declared, source.columns, ["method", "rows", "target"], _posted(request))
        if form.is_valid():
            with errors_into(form):
                rates.spend(request, "models")
                made = samples.start_sample(signed_in(request), slug, form.settings, source.file, source.table.name)
                return redirect("sample", slug, made.uuid)
    return render(request, "frontend/samples.html", context)


@read_or_post
@login_required
def synthetic_sample(request: HttpRequest, slug: str, uuid: UUID) -> HttpResponse:
    context, user = about(find_dataset(request.user, slug, Access.MAINTAIN), "learning"), signed_in(request)
    if "delete" in request.POST:
        samples.delete_sample(user, slug, uuid)
        return redirect("samples", slug)
    if "offer" in request.POST:
        try:
            samples.offer_sample(user, slug, uuid)
            return redirect("sample", slug, uuid)
        except InputError as error:
            context["refusal"] = str(error)
    return render(request, "frontend/sample.html", context | {"sample": samples.find_sample(user, slug, uuid)})


urlpatterns = [
    path("datasets/<slug:slug>/learning", learning, name="learning"),
    path("datasets/<slug:slug>/baselines/<uuid:uuid>", baseline, name="baseline"),
    path("datasets/<slug:slug>/samples", synthetic_samples, name="samples"),
    path("datasets/<slug:slug>/samples/<uuid:uuid>", synthetic_sample, name="sample"),
]
