"""A user's account, and organisations."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from fairline.catalogue import audit, rates
from fairline.catalogue.access import find_organisation
from fairline.catalogue.models import Membership
from fairline.catalogue.search import Found, Search
from fairline.catalogue.services import organisations as service
from fairline.catalogue.services.accounts import issue_token, revoke_token
from fairline.catalogue.services.sharing import followed_by
from fairline.exchange.webhooks import add_webhook
from fairline.frontend.forms.people import InvitationForm, OrganisationForm, RoleForm, RowForm, TokenForm, UserForm
from fairline.frontend.forms.webhooks import WebhookForm
from fairline.frontend.signing_in import INVITATION
from fairline.frontend.views.common import Actions, page_of, signed_in


@never_cache  # it shows a new token
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, actions = signed_in(request), Actions(request)
    actions.offer("revoke", RowForm, partial(revoke_token, user))
    actions.offer("found", OrganisationForm, partial(service.add_organisation, user))
    if actions.done:
        return redirect(actions.result or "account")
    actions.offer("token", TokenForm, partial(issue_token, user))
    actions.offer("webhook", WebhookForm, lambda **chosen: add_webhook(user, **chosen)[1])
    roles = user.memberships.select_related("organisation").order_by("organisation__name")
    return render(request, "frontend/account.html", {"actions": actions, "roles": roles, "followed": followed_by(user)})


@require_safe
def organisation(request: HttpRequest, organisation: str) -> HttpResponse:
    found = find_organisation(request.user, organisation)
    page = page_of(request, Found(request.user, Search(chosen={"organisation": [found.slug]})), 20)
    return render(request, "frontend/organisation.html", {"organisation": found, "page": page, "tab": "datasets"})


@never_cache  # it shows a new invitation's link
@login_required
def members(request: HttpRequest, organisation: str) -> HttpResponse:
    found = find_organisation(request.user, organisation, Membership.Role.VIEWER)
    user, slug, actions = signed_in(request), found.slug, Actions(request)
    actions.offer("set", RoleForm, partial(service.set_role, user, slug))
    actions.offer("remove", UserForm, partial(service.set_role, user, slug, role=None))
    actions.offer("revoke", RowForm, partial(service.revoke_invitation, user, slug))
    about = {"name": found.name, "description": found.description}
    actions.offer("edit", OrganisationForm, partial(service.edit_organisation, user, slug), **about)
    if actions.done:
        return redirect("account") if request.POST.get("username") == user.username else redirect("members", slug)
    if "invite" in request.POST:
        rates.spend(request, "messages")
    actions.offer("invite", InvitationForm, partial(service.invite, user, slug))
    context = {
        "organisation": found,
        "tab": "members",
        "actions": actions,
        "members": service.members_of(user, slug),
        "roles": Membership.Role.values,
        "invitations": service.invitations_of(user, slug) if found.role == Membership.Role.ADMIN else [],
    }
    return render(request, "frontend/members.html", context)


@require_safe
@login_required
def audit_log(request: HttpRequest, organisation: str) -> HttpResponse:
    page = page_of(request, audit.of_organisation(request.user, organisation))
    context = {"organisation": find_organisation(request.user, organisation), "page": page, "tab": "audit"}
    return render(request, "frontend/audit.html", context)


def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    if request.method == "POST":
        return redirect(service.accept_invitation(signed_in(request), secret))
    found = get_object_or_404(service.invitations_with(secret))
    request.session[INVITATION] = secret
    return render(request, "frontend/invitation.html", {"invitation": found})
