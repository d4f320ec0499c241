from functools import partial

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from fairline.catalogue.access import Access, datasets_for, find_dataset
from fairline.catalogue.lookups import search_datasets, with_details
from fairline.catalogue.models import Dataset, Upload
from fairline.catalogue.services.datasets import create_dataset, edit_dataset
from fairline.catalogue.services.erasure import erasures_to_tell
from fairline.catalogue.services.uploads import submit_upload
from fairline.frontend.forms import DatasetForm, NewDatasetForm, RulesForm
from fairline.frontend.views.common import errors_into, negotiated, signed_in
from fairline.frontend.views.versions import version_context
from fairline.provenance.catalog import document_triples

_PAGE_SIZE = 20


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    page = Paginator(search_datasets(request.user, query), _PAGE_SIZE).get_page(request.GET.get("page"))
    held = Upload.objects.filter(state=Upload.State.HELD, dataset__in=datasets_for(request.user, Access.MAINTAIN))
    return render(
        request,
        "frontend/home.html",
        {
            "query": query,
            "page": page,
            "held": held.select_related("dataset")[:10],
            "erasures": erasures_to_tell(request.user),
        },
    )


@require_safe
def dataset(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug)
    return negotiated(request, partial(_dataset_page, request, found), partial(document_triples, found, request.user))


def _dataset_page(request: HttpRequest, found: Dataset) -> HttpResponse:
    latest = with_details(found.versions.filter(pk=found.latest_id or 0)).first()
    context = version_context(found, latest) | {"tab": "overview"}
    if found.access >= Access.MAINTAIN:
        context["open_uploads"] = found.uploads.filter(state__in=[Upload.State.HELD, Upload.State.PROCESSING])[:10]
    return render(request, "frontend/overview.html", context)


@login_required
def new(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = NewDatasetForm(user, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        with errors_into(form):
            files = form.cleaned_data.pop("file")
            created = create_dataset(user, **form.cleaned_data)
            return redirect(submit_upload(user, created.slug, files) if files else created)
    return render(request, "frontend/dataset_form.html", {"form": form})


@login_required
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug, Access.MAINTAIN)
    form = DatasetForm(request.POST if request.method == "POST" else None, initial=DatasetForm.initial_of(found))
    if form.is_valid():
        with errors_into(form):
            return redirect(edit_dataset(request.user, slug, **form.cleaned_data))
    return render(request, "frontend/dataset_form.html", {"form": form, "dataset": found})


@login_required
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug, Access.MAINTAIN)
    form = RulesForm(request.POST if request.method == "POST" else None, initial=RulesForm.initial_of(found))
    if form.is_valid():
        with errors_into(form):
            markers = {"reading_options": found.reading_options | {"missing": form.cleaned_data.pop("missing")}}
            return redirect(edit_dataset(request.user, slug, **form.cleaned_data, **markers))
    context = version_context(found, None) | {"version": found.latest, "tab": "rules", "form": form}
    return render(request, "frontend/rules.html", context)
