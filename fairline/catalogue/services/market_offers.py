"""Making, editing and withdrawing offers."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.shortcuts import get_object_or_404
from django.utils import timezone

from fairline.catalogue import audit, changelog, jobs
from fairline.catalogue.access import Access, Visitor, datasets_for, find_dataset
from fairline.catalogue.models import Change, Dataset, Job, Offer, User
from fairline.catalogue.services.market_policies import checked_policy
from fairline.errors import ConflictError

EDITABLE = ("title", "policy", "price", "currency", "days", "starts", "ends")
_MOST_OFFERS = 50


def offers_of(dataset: Dataset) -> QuerySet[Offer]:
    """All of them for a maintainer, and for anyone else those that can be accepted now."""
    return dataset.offers.all() if dataset.access >= Access.MAINTAIN else dataset.offers.current()


def find_offer(user: Visitor, slug: str, uuid: UUID, needed: Access = Access.METADATA) -> Offer:
    return get_object_or_404(offers_of(find_dataset(user, slug, needed)), uuid=uuid)


def datasets_on_offer(user: Visitor) -> QuerySet[Dataset]:
    """Those that have both a current offer and a version to get."""
    return datasets_for(user).filter(pk__in=Offer.objects.current().values("dataset")).exclude(latest=None)


def load_offers(datasets: Iterable[Dataset]) -> None:
    """One query, after which `current_offers` needs none."""
    prefetch_related_objects(list(datasets), Prefetch("offers", Offer.objects.current(), "loaded_offers"))


def current_offers(dataset: Dataset) -> list[Offer]:
    loaded = getattr(dataset, "loaded_offers", None)
    return list(dataset.offers.current()) if loaded is None else loaded


@transaction.atomic
def make_offer(user: User, slug: str, **terms: Any) -> Offer:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    Dataset.lock(dataset.pk)
    if dataset.remote:
        raise ConflictError("A harvested dataset's files are elsewhere, so it cannot be offered here.")
    if dataset.offers.filter(withdrawn=False).count() >= _MOST_OFFERS:
        raise ConflictError(f"A dataset can have {_MOST_OFFERS} offers. Withdraw one first.")
    offer = Offer(dataset=dataset, policy={"permission": [{"action": "use"}]})
    _set_terms(offer, terms)
    _publish(user, offer, "made")
    return offer


@transaction.atomic
def edit_offer(user: User, slug: str, uuid: UUID, **terms: Any) -> Offer:
    """Agreements keep the terms that they were made on."""
    offer = _locked_offer(user, slug, uuid)
    if offer.withdrawn:
        raise ConflictError("This offer has been withdrawn. Make a new one.")
    before = {name: getattr(offer, name) for name in EDITABLE}
    _set_terms(offer, terms)
    if any(getattr(offer, name) != old for name, old in before.items()):
        offer.revision += 1
        _publish(user, offer, "edited")
    return offer


@transaction.atomic
def withdraw_offer(user: User, slug: str, uuid: UUID) -> None:
    """Its agreements stand."""
    offer = _locked_offer(user, slug, uuid)
    if not offer.withdrawn:
        offer.withdrawn = True
        _publish(user, offer, "withdrew")


def _locked_offer(user: User, slug: str, uuid: UUID) -> Offer:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    Dataset.lock(dataset.pk)
    return get_object_or_404(dataset.offers, uuid=uuid)


def _set_terms(offer: Offer, terms: dict[str, Any]) -> None:
    import pycountry

    for name, value in terms.items():
        setattr(offer, name, value)
    offer.policy = checked_policy(offer.policy)
    offer.clean_fields(exclude=["dataset"])
    offer.price, offer.currency = (offer.price, offer.currency.upper()) if offer.price else (None, "")
    if offer.price and not pycountry.currencies.get(alpha_3=offer.currency):
        raise ValidationError({"currency": "A price needs the ISO 4217 code of its currency, such as EUR."})
    if offer.starts and offer.ends and offer.ends <= offer.starts:
        raise ValidationError({"ends": "An offer must end after it starts."})


def _publish(user: User, offer: Offer, verb: str) -> None:
    offer.save()
    for moment in (offer.starts, offer.ends):
        if moment and moment > timezone.now() and not offer.withdrawn:
            # A lane for each moment, so that a distant one does not hold back a nearer one that is set later.
            jobs.enqueue(Job.Kind.OFFER, offer.pk, f"offer {offer.pk} {moment.timestamp()}", not_before=moment)
    audit.note(user, f"{verb} the offer {offer.title}", offer.dataset)
    changelog.record(Change.Kind.EDITED, offer.dataset)


def announce_offer(offer_id: int) -> None:
    """An offer starts and ends by the clock. This tells whatever follows the change log."""
    if offer := Offer.objects.filter(pk=offer_id, withdrawn=False).first():
        changelog.record(Change.Kind.EDITED, offer.dataset)
