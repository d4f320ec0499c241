"""Starting a dataset, describing it, and setting its rules."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from fairline.catalogue import audit
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.models import Upload
from fairline.catalogue.services.datasets import create_dataset, edit_dataset
from fairline.catalogue.services.transfers import find_transfer
from fairline.catalogue.services.uploads import submit_upload
from fairline.catalogue.services.usage import downloads_of
from fairline.catalogue.suggestions import suggest_metadata, title_from
from fairline.errors import InputError
from fairline.frontend.forms.description import DescriptionForm, NewDatasetForm
from fairline.frontend.forms.uploads import RulesForm
from fairline.frontend.views.common import about, errors_into, page_of, signed_in


@login_required
def new(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = NewDatasetForm(user, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        with errors_into(form):
            given = form.cleaned_data
            names = [file.name for file in given["file"]] + [find_transfer(user, one).name for one in given["transfer"]]
            if not names and not given["title"]:
                raise InputError("Choose files, or give a title.")
            title = given["title"] or title_from(names[0])
            made = create_dataset(user, organisation=given["organisation"], title=title, draft=True)
            if names:
                submit_upload(user, made.slug, given["file"], transfers=given["transfer"])
            return redirect("edit-dataset", made.slug)
    return render(request, "frontend/new.html", {"form": form})


@login_required
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug, Access.MAINTAIN)
    first = found.uploads.exclude(state=Upload.State.DISCARDED).first() if found.draft else None
    sent = request.POST if request.method == "POST" else None
    form = DescriptionForm(found, suggest_metadata(request.user, slug), sent)
    if form.is_valid():
        with errors_into(form):
            edited = edit_dataset(signed_in(request), slug, draft=False, **form.metadata())
            return redirect(first or edited)
    reading = first and first.state == Upload.State.PROCESSING and not sent and "now" not in request.GET
    return render(
        request,
        "frontend/describe.html",
        about(found, "describe") | {"form": form, "upload": first, "reading": reading},
    )


@login_required
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug, Access.MAINTAIN)
    form = RulesForm(request.POST if request.method == "POST" else None, initial=RulesForm.initial_of(found))
    if form.is_valid():
        with errors_into(form):
            markers = {"reading_options": found.reading_options | {"missing": form.cleaned_data.pop("missing")}}
            return redirect(edit_dataset(signed_in(request), slug, **form.cleaned_data, **markers))
    return render(request, "frontend/rules.html", about(found, "rules") | {"form": form})


@require_safe
@login_required
def activity(request: HttpRequest, slug: str) -> HttpResponse:
    page = page_of(request, audit.of_dataset(request.user, slug))
    context = {"page": page, "downloads": downloads_of(request.user, slug)}
    return render(request, "frontend/activity.html", about(find_dataset(request.user, slug), "activity") | context)
