"""Giving access to a dataset, asking for it, and following it."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from fairline.catalogue import rates
from fairline.catalogue.access import REVIEW_LINKS, Access, find_dataset
from fairline.catalogue.models import AccessRequest
from fairline.catalogue.services import sharing as service
from fairline.frontend.forms.people import AnswerForm, GrantForm, RequestForm, ReviewLinkForm, RowForm, UserForm
from fairline.frontend.views.common import Actions, about, signed_in

_LINKS_REMEMBERED = 20


@login_required
def sharing(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, user, actions = find_dataset(request.user, slug, Access.MAINTAIN), signed_in(request), Actions(request)
    actions.offer("approve", AnswerForm, partial(service.answer_request, user, slug, granted=True))
    actions.offer("decline", AnswerForm, partial(service.answer_request, user, slug, granted=False))
    actions.offer("grant", GrantForm, partial(service.grant, user, slug))
    actions.offer("revoke", UserForm, partial(service.revoke_grant, user, slug))
    actions.offer("unlink", RowForm, partial(service.revoke_review_link, user, slug))
    if actions.done:
        return redirect("sharing", slug)
    actions.offer("link", ReviewLinkForm, partial(service.make_review_link, user, slug))
    context = {
        "actions": actions,
        "requests": service.requests_of(user, dataset).filter(state=AccessRequest.State.WAITING),
        "grants": service.grants_of(user, slug),
        "links": service.review_links_of(user, slug),
    }
    return render(request, "frontend/sharing.html", about(dataset, "sharing") | context)


@login_required
def ask(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, user, actions = find_dataset(request.user, slug), signed_in(request), Actions(request)
    if request.method == "POST":
        rates.spend(request, "messages")
    actions.offer("ask", RequestForm, partial(service.ask_for_access, user, slug))
    if actions.done:
        return redirect("ask", slug)
    context = {"actions": actions, "asked": dataset.requests.filter(user=user).first()}
    return render(request, "frontend/ask.html", about(dataset, "") | context)


@require_safe
def review(request: HttpRequest, secret: str) -> HttpResponse:
    found = service.find_review_link(secret)
    request.session[REVIEW_LINKS] = [*request.session.get(REVIEW_LINKS, []), found.digest][-_LINKS_REMEMBERED:]
    return redirect(found.dataset)


@require_POST
@login_required
def follow(request: HttpRequest, slug: str) -> HttpResponse:
    service.set_following(signed_in(request), slug, following="stop" not in request.POST)
    return redirect("dataset", slug)
