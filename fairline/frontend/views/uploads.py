from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_upload
from fairline.catalogue.models import Upload
from fairline.catalogue.services.review import CHOICES, change_treatments, copies_of, keep_value, release_upload
from fairline.catalogue.services.uploads import discard_upload, submit_upload
from fairline.frontend.forms.uploads import DecisionForm, OptionsForm, UploadForm
from fairline.frontend.views.common import about, errors_into, signed_in


@login_required
def uploads(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug, Access.MAINTAIN)
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form, options = UploadForm(dataset, *sent), OptionsForm(*sent)
    if form.is_valid() and options.is_valid():
        with errors_into(form):
            files, transfers = form.cleaned_data.pop("file"), form.cleaned_data.pop("transfer")
            user, choices = signed_in(request), form.cleaned_data
            return redirect(submit_upload(user, slug, files, transfers=transfers, options=options.given, **choices))
    recent = dataset.uploads.select_related("version", "user").prefetch_related("files")[:20]
    context = {
        "form": form,
        "options": options,
        "uploads": recent,
    }
    return render(request, "frontend/uploads.html", about(dataset, "uploads") | context)


@login_required
def upload(request: HttpRequest, slug: str, uuid: UUID) -> HttpResponse:
    found = find_upload(request.user, slug, uuid)
    form = DecisionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_into(form):
            if "discard" in request.POST:
                return redirect(discard_upload(signed_in(request), slug, uuid))
            if "treat" in request.POST:
                return redirect(change_treatments(signed_in(request), slug, uuid, _treatments(request)))
            if "keep" in request.POST:
                value, reason = request.POST.get("value", ""), form.cleaned_data["reason"]
                return redirect(keep_value(signed_in(request), slug, uuid, value, reason))
            anonymised = "anonymised" in request.POST
            return redirect(release_upload(signed_in(request), slug, uuid, anonymised=anonymised, **form.cleaned_data))
    context = {
        "upload": found,
        "comparison": getattr(found, "comparison", None),
        "form": form,
        "steps": _steps(found),
        "copies": copies_of(found),
        "choices": CHOICES,
    }
    return render(request, "frontend/upload.html", about(found.dataset, "uploads") | context)


def _treatments(request: HttpRequest) -> dict[str, str]:
    chosen = zip(request.POST.getlist("column"), request.POST.getlist("treatment"), strict=False)
    return {column: treatment for column, treatment in chosen if treatment}


def _steps(found: Upload) -> list[tuple[str, str]]:
    current = Upload.Step.values.index(found.step)
    states = ["done"] * current + ["current"] + ["ahead"] * len(Upload.Step)
    cleaned = found.recipe or found.dataset.standing_recipe
    return [
        (step.label, state)
        for step, state in zip(Upload.Step, states, strict=False)
        if cleaned or step != Upload.Step.CLEANING
    ]
