"""Accepting an offer, confirming its payment, and ending the access that it gave."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from fairline.catalogue import audit, notices
from fairline.catalogue.access import Access, Visitor, find_dataset, find_dataset_to_sell, is_marketplace
from fairline.catalogue.models import Agreement, AgreementGrant, Dataset, User
from fairline.catalogue.models.people import in_days
from fairline.catalogue.services.market_offers import offers_of
from fairline.errors import ConflictError


def _agreements() -> QuerySet[Agreement]:
    return Agreement.objects.select_related("user", "grant__confirmed_by", "offer__dataset__organisation")


def agreements_made_by(user: User) -> QuerySet[Agreement]:
    """They stay the user's to read, even when the dataset no longer is."""
    return _agreements().filter(user=user)


def agreements_of(user: Visitor, dataset: Dataset, also: Q | None = None) -> QuerySet[Agreement]:
    """All for a maintainer, and otherwise one's own. A marketplace has those it confirmed too, or that fit `also`."""
    agreements, own = _agreements().filter(offer__dataset=dataset), Q(user__pk=user.pk or 0)
    if dataset.access >= Access.MAINTAIN:
        return agreements
    if is_marketplace(user, dataset):
        own |= Q(grant__confirmed_by=user) | (also or Q())
    return agreements.filter(own)


def find_agreement(user: Visitor, dataset: Dataset, uuid: UUID) -> Agreement:
    """A marketplace also finds a pending one by its identifier, which the buyer gives it when they pay."""
    return get_object_or_404(agreements_of(user, dataset, Q(grant__started=None, grant__revoked=None)), uuid=uuid)


@transaction.atomic
def accept_offer(user: User, slug: str, uuid: UUID, revision: int | None = None) -> Agreement:
    """`revision` is the one that the user has read."""
    dataset = find_dataset(user, slug)
    Dataset.lock(dataset.pk)
    offer = get_object_or_404(offers_of(dataset), uuid=uuid)
    if offer.state != "open":
        raise ConflictError(f"This offer cannot be accepted now: it is {offer.state}.")
    if revision not in (None, offer.revision):
        raise ConflictError("This offer has changed since you read it. Read it again.")
    if AgreementGrant.objects.valid().filter(agreement__offer=offer, agreement__user=user).exists():
        raise ConflictError("You have already accepted this offer.")
    about = {"dataset_title": dataset.title, "license": dataset.license, "provider": dataset.organisation.slug}
    agreement = offer.agreements.create(user=user, terms=offer.terms | about)
    grant = AgreementGrant.objects.create(agreement=agreement)
    if offer.price:
        subject = f"{user.username} has accepted a priced offer on {dataset.title}"
        notices.tell(notices.maintainers_of(dataset), dataset, subject, reverse("market", args=[slug]))
    else:
        _start(grant)
    audit.note(user, f"accepted the offer {offer.title}, in {agreement}", dataset)
    return agreement


@transaction.atomic
def confirm_agreement(user: User, slug: str, uuid: UUID) -> Agreement:
    """Say that it has been paid for. Saying so again changes nothing."""
    dataset = find_dataset_to_sell(user, slug, or_maintain=True)
    Dataset.lock(dataset.pk)
    agreement = find_agreement(user, dataset, uuid)
    if agreement.user == user and dataset.access < Access.MAINTAIN:
        # That would give it access that outlasts its authorisation.
        raise PermissionDenied("A marketplace cannot confirm its own agreement.")
    if agreement.grant.revoked:
        raise ConflictError("This agreement's grant has been revoked.")
    if not agreement.grant.started:
        _start(agreement.grant, user)
        notices.tell([agreement.user], dataset, f"You may now read {dataset.title}")
        audit.note(user, f"confirmed {agreement}", dataset)
    return agreement


def _start(grant: AgreementGrant, confirmed_by: User | None = None) -> None:
    days = grant.agreement.terms["days"]
    grant.started, grant.expires, grant.confirmed_by = timezone.now(), days and in_days(days), confirmed_by
    grant.save()


@transaction.atomic
def revoke_agreement(user: User, slug: str, uuid: UUID) -> Agreement:
    """End its grant, or turn down a pending one. The agreement stays on record."""
    dataset = find_dataset(user, slug)
    Dataset.lock(dataset.pk)
    agreement = get_object_or_404(agreements_of(user, dataset), uuid=uuid)
    if not agreement.grant.revoked:
        if agreement.user != user:
            notices.tell([agreement.user], dataset, f"The grant of your agreement on {dataset.title} was revoked")
        agreement.grant.revoked = timezone.now()
        agreement.grant.save()
        audit.note(user, f"revoked the grant of {agreement}", dataset)
    return agreement
