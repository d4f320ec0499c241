"""The addresses that a dataset follows."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.services import sources
from fairline.catalogue.services.source_checks import is_being_checked
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.sources import SourceEditForm, SourceForm
from fairline.frontend.views.common import Actions, about, read_or_post, signed_in


@read_or_post
@login_required
def listing(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, actions = find_dataset(request.user, slug, Access.MAINTAIN), Actions(request)
    actions.offer("add", SourceForm, partial(sources.add_source, signed_in(request), slug))
    if actions.result:
        return redirect(actions.result)
    context = {"actions": actions, "form": actions.forms["add"], "sources": sources.sources_of(request.user, slug)}
    return render(request, "frontend/sources.html", about(dataset, "sources") | context)


@read_or_post
@login_required
def detail(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    source, actions, which = (
        sources.find_source(request.user, slug, pk),
        Actions(request),
        (signed_in(request), slug, pk),
    )
    actions.offer("remove", Form, partial(sources.remove_source, *which))
    actions.offer("check", Form, partial(sources.check_now, *which))
    settings = {"name": source.name, "every_minutes": source.every_minutes}
    actions.offer("edit", SourceEditForm, partial(sources.edit_source, *which), **settings)
    if actions.done:
        return redirect(actions.result) if actions.result else redirect("sources", slug)
    context = {
        "actions": actions,
        "form": actions.forms["edit"],
        "source": source,
        "checking": is_being_checked(source),
    }
    return render(request, "frontend/source.html", about(find_dataset(request.user, slug), "sources") | context)


@require_POST
@login_required
def followed_copy(request: HttpRequest, slug: str) -> HttpResponse:
    find_dataset(request.user, slug)  # before the body is read
    return redirect("sources", sources.follow_record(signed_in(request), slug, request.POST.getlist("file")).slug)


urlpatterns = [
    path("datasets/<slug:slug>/sources", listing, name="sources"),
    path("datasets/<slug:slug>/sources/copy", followed_copy, name="followed-copy"),
    path("datasets/<slug:slug>/sources/<int:pk>", detail, name="source"),
]
