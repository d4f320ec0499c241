"""Offers as their readers, their provider and its marketplaces see them."""

from collections.abc import Iterable
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset, find_dataset_to_sell, is_marketplace
from fairline.catalogue.models import Agreement, Offer
from fairline.catalogue.services import market_agreements as agreements
from fairline.catalogue.services import market_offers, marketplaces
from fairline.catalogue.services.market_policies import in_words
from fairline.frontend.forms.market import AcceptanceForm, BuyerGrantForm, DeliveryForm, IdentifierForm, OfferForm
from fairline.frontend.forms.people import UserForm
from fairline.frontend.views.common import Actions, about, page_of, read_or_post, signed_in

_PAGE_SIZE = 25


def _worded(found: Iterable[Offer | Agreement]) -> list[tuple[Offer | Agreement, list[str]]]:
    return [(one, in_words(one.terms["policy"])) for one in found]


def _deals(request: HttpRequest, slug: str, made: Any) -> dict[str, Any]:
    """The two lists that a provider and a marketplace both have. Each is paged on its own."""
    page = page_of(request, made, _PAGE_SIZE, "agreements")
    grants = page_of(request, marketplaces.buyer_grants_of(request.user, slug), _PAGE_SIZE, "grants")
    return {"agreements": _worded(page), "agreements_page": page, "grants": grants}


@read_or_post
def offers(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, actions, own = find_dataset(request.user, slug), Actions(request), []
    if request.user.is_authenticated:
        user = signed_in(request)
        if "accept" in request.POST:
            rates.spend(request, "messages")
        actions.offer("accept", AcceptanceForm, partial(agreements.accept_offer, user, slug))
        actions.offer("revoke", IdentifierForm, partial(agreements.revoke_agreement, user, slug))
        own = _worded(agreements.agreements_made_by(user).filter(offer__dataset=dataset))
    elif request.method == "POST":
        return redirect_to_login(request.path)
    if actions.done:
        return redirect("offers", slug)
    context = {
        "actions": actions,
        "offers": _worded(market_offers.current_offers(dataset)),
        "agreements": own,
        "taken": [one.offer_id for one, _ in own if one.grant.state in ("pending", "active")],  # type: ignore[union-attr]
        "sells": is_marketplace(request.user, dataset),
    }
    return render(request, "frontend/offers.html", about(dataset, "offers") | context)


@read_or_post
@login_required
def market(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, user, actions = find_dataset(request.user, slug, Access.MAINTAIN), signed_in(request), Actions(request)
    if "edit" in request.GET:
        return _edit_offer(request, slug)
    actions.offer("offer", OfferForm, partial(market_offers.make_offer, user, slug))
    actions.offer("withdraw", IdentifierForm, partial(market_offers.withdraw_offer, user, slug))
    actions.offer("authorise", UserForm, partial(marketplaces.authorise, user, slug))
    actions.offer("deauthorise", UserForm, partial(marketplaces.deauthorise, user, slug))
    _offer_dealing(actions, slug)
    if actions.done:
        return redirect("market", slug)
    context = _deals(request, slug, agreements.agreements_of(user, dataset)) | {
        "actions": actions,
        "offers": _worded(market_offers.offers_of(dataset).filter(withdrawn=False)),
        "marketplaces": marketplaces.marketplaces_of(user, slug),
    }
    return render(request, "frontend/market.html", about(dataset, "market") | context)


def _offer_dealing(actions: Actions, slug: str) -> None:
    user = signed_in(actions.request)
    actions.offer("confirm", IdentifierForm, partial(agreements.confirm_agreement, user, slug))
    actions.offer("revoke", IdentifierForm, partial(agreements.revoke_agreement, user, slug))
    actions.offer("ungrant", IdentifierForm, partial(marketplaces.revoke_buyer_grant, user, slug))


def _edit_offer(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        uuid = UUID(request.GET["edit"])
    except ValueError:
        raise Http404("There is no such offer.") from None
    offer, actions = market_offers.find_offer(request.user, slug, uuid, Access.MAINTAIN), Actions(request)
    edit = partial(market_offers.edit_offer, signed_in(request), slug, uuid)
    actions.offer("offer", OfferForm, edit, **OfferForm.showing(offer))
    if actions.done:
        return redirect("market", slug)
    return render(request, "frontend/edit_offer.html", about(offer.dataset, "market") | {"actions": actions})


@read_or_post
@login_required
def marketplace(request: HttpRequest, slug: str) -> HttpResponse:
    user, actions = signed_in(request), Actions(request)
    dataset = find_dataset_to_sell(user, slug, or_maintain=True)
    if not is_marketplace(user, dataset):
        return redirect("market", slug)
    actions.offer("grant", BuyerGrantForm, partial(marketplaces.grant_to_buyer, user, slug))
    _offer_dealing(actions, slug)
    if actions.done:
        return redirect("marketplace", slug)
    actions.offer("deliver", DeliveryForm, partial(marketplaces.deliver, user, slug))
    context = _deals(request, slug, agreements.agreements_of(user, dataset)) | {"actions": actions, "sells": True}
    return render(request, "frontend/marketplace.html", about(dataset, "marketplace") | context)
