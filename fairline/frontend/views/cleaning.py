"""Picking steps, previewing them and applying them."""

from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.models import StoredTable
from fairline.catalogue.services.recipes import find_preview, start_preview, start_run
from fairline.errors import InputError
from fairline.frontend.forms.steps import RunForm, StepForm
from fairline.frontend.views.common import errors_into, signed_in
from fairline.frontend.views.tables import table_context
from fairline.phrases import counted
from fairline.quality.measures import DESCRIPTIONS
from fairline.toolkit.suggestions import Suggestion, suggest_steps


@login_required
def clean(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    context = table_context(request, slug, number, "quality")
    if table := context.get("table"):
        data = request.POST if request.method == "POST" else None
        cleaning, learning = _grouped(_step_forms(table, data))
        steps, form = cleaning + learning, RunForm(data)
        in_use = any(step["use"].value() or step.errors for step in learning)
        context |= {"cleaning": cleaning, "learning": learning, "learning_in_use": in_use, "form": form}
        if form.is_valid() and all([step.is_valid() for step in steps]):  # noqa: C419  (each must show its errors)
            with errors_into(form):
                target = (signed_in(request), slug, number, _recipe(steps, form), context["file"].name, table.name)
                if "apply" in request.POST:
                    return redirect(start_run(*target, title=form.cleaned_data["title"]))
                rates.spend(request, "previews")
                context["preview"] = start_preview(*target)
    return render(request, "frontend/clean.html", context)


def _step_forms(table: StoredTable, data: Any) -> list[StepForm]:
    from fairline.toolkit.operations import describe_operations

    suggestions, names = suggest_steps(table.profile), [name for name, _ in table.columns]
    for marks in table.marks.filter(kind__in=["outliers", "duplicates"], count__gt=0):
        found = suggestions.setdefault("outliers" if marks.kind == "outliers" else "deduplicate", Suggestion())
        found.reasons.append(f"A quick check marked {counted(marks.count, 'row')} as {marks.kind}.")
    return [StepForm(one, names, suggestions.get(one["name"], Suggestion()), data) for one in describe_operations()]


def _grouped(steps: list[StepForm]) -> tuple[list[StepForm], list[StepForm]]:
    """The steps that clean, and those that prepare for learning."""
    from fairline.toolkit.operations import OPERATIONS

    learning = [step for step in steps if OPERATIONS[step.operation["name"]].__module__.startswith("fairline.learning")]
    return [step for step in steps if step not in learning], learning


def _recipe(steps: list[StepForm], form: RunForm) -> Any:
    chosen = [step.step for step in steps if step.step]
    if not chosen and not form.cleaned_data["recipe"]:
        raise InputError("Pick at least one step.")
    return form.cleaned_data["recipe"] or {"steps": chosen, "effort": form.cleaned_data["effort"]}


@require_safe
@login_required
def preview(request: HttpRequest, slug: str, uuid: UUID) -> HttpResponse:
    found = find_preview(request.user, slug, uuid)
    context = {"dataset": find_dataset(request.user, slug, Access.DATA), "preview": found}
    if result := found.result:
        both = (
            (about["label"], result["before"]["quality"][name], result["after"]["quality"][name])
            for name, about in DESCRIPTIONS.items()
        )
        context["measures"] = [measure for measure in both if None not in measure and measure[1] != measure[2]]  # type: ignore[assignment]
    return render(request, "frontend/preview.html", context)
