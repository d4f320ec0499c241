"""Authorising marketplaces, the grants that they make for their buyers, and those buyers' download URLs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from fairline.catalogue import audit, notices
from fairline.catalogue.access import Access, Visitor, find_buyers_version, find_dataset, find_dataset_to_sell
from fairline.catalogue.links import link
from fairline.catalogue.lookups import find_user, still_served
from fairline.catalogue.models import BuyerGrant, Dataset, Marketplace, User, Version, VersionFile
from fairline.catalogue.models.people import MOST_DAYS, in_days
from fairline.errors import ConflictError, InputError

URL_SECONDS = 15 * 60
MOST_URL_SECONDS = 24 * 60 * 60
_SALT = "fairline.buyer-download"


@dataclass
class Delivery:
    version: str
    expires: datetime
    files: list[dict[str, str | int]]


def marketplaces_of(user: Visitor, slug: str) -> QuerySet[Marketplace]:
    return find_dataset(user, slug, Access.MAINTAIN).marketplaces.select_related("user")


@transaction.atomic
def authorise(user: User, slug: str, username: str) -> None:
    dataset, seller = find_dataset(user, slug, Access.MAINTAIN), find_user(username)
    if dataset.marketplaces.get_or_create(user=seller)[1]:
        notices.tell([seller], dataset, f"You may now sell {dataset.title}", reverse("marketplace", args=[slug]))
        audit.note(user, f"authorised the marketplace {username}", dataset)


@transaction.atomic
def deauthorise(user: User, slug: str, username: str) -> None:
    """Its buyers' grants end for good: authorising it again revives no old URL."""
    dataset, seller = find_dataset(user, slug, Access.MAINTAIN), find_user(username)
    Dataset.lock(dataset.pk)
    if dataset.marketplaces.filter(user=seller).delete()[0]:
        BuyerGrant.objects.valid().filter(dataset=dataset, marketplace=seller).update(revoked=timezone.now())
        audit.note(user, f"ended the authorisation of the marketplace {username}", dataset)


def buyer_grants_of(user: Visitor, slug: str, buyer: str = "") -> QuerySet[BuyerGrant]:
    """All of them for a maintainer, and its own for a marketplace."""
    dataset = find_dataset_to_sell(user, slug, or_maintain=True)
    grants = dataset.buyer_grants.select_related("marketplace")
    grants = grants.filter(buyer=buyer) if buyer else grants
    return grants if dataset.access >= Access.MAINTAIN else grants.filter(marketplace__pk=user.pk or 0)


def find_buyer_grant(user: Visitor, slug: str, uuid: UUID) -> BuyerGrant:
    return get_object_or_404(buyer_grants_of(user, slug), uuid=uuid)


@transaction.atomic
def grant_to_buyer(user: User, slug: str, buyer: str, versions: str, expires: datetime) -> BuyerGrant:
    Dataset.lock(find_dataset(user, slug).pk)  # before the check, so that no grant outlasts the authorisation
    dataset = find_dataset_to_sell(user, slug)
    grant = BuyerGrant(dataset=dataset, marketplace=user, buyer=buyer, versions=versions, expires=expires)
    grant.clean_fields(exclude=["dataset", "marketplace"])
    if not timezone.now() < expires <= in_days(MOST_DAYS):
        raise ValidationError({"expires": f"It must be in the future, by at most {MOST_DAYS} days."})
    grant.save()
    # The buyer's identifier may be personal, and the log is never erased.
    audit.note(user, f"made the {grant}, for version {versions}", dataset)
    return grant


@transaction.atomic
def revoke_buyer_grant(user: User, slug: str, uuid: UUID) -> None:
    grant = find_buyer_grant(user, slug, uuid)
    if BuyerGrant.objects.filter(pk=grant.pk, revoked=None).update(revoked=timezone.now()):
        audit.note(user, f"revoked the {grant}", grant.dataset)


def deliver(user: User, slug: str, uuid: UUID, version: str = "", seconds: int = URL_SECONDS) -> Delivery:
    """A URL for each file of a version: by default, of the newest that the grant covers."""
    dataset = find_dataset_to_sell(user, slug)
    grant = get_object_or_404(dataset.buyer_grants, marketplace=user, uuid=uuid)
    if grant.state != "active":
        raise ConflictError(f"This grant is {grant.state}.")
    if not 1 <= seconds <= MOST_URL_SECONDS:
        raise InputError(f"seconds must be from 1 to {MOST_URL_SECONDS}.")
    found = still_served(find_buyers_version(uuid, version or _newest_covered(grant)))
    expires = min(filter(None, [timezone.now() + timedelta(seconds=seconds), grant.expires]))
    files = [_delivered(file, grant, expires) for file in found.files.select_related("file")]
    return Delivery(found.number, expires, files)


def _newest_covered(grant: BuyerGrant) -> str:
    numbers = grant.dataset.versions.filter(state=Version.State.RELEASED).values_list("number", flat=True)
    if (newest := next(filter(grant.covers, numbers), None)) is None:
        raise ConflictError(f"No released version fits {grant.versions}.")
    return newest


def _delivered(file: VersionFile, grant: BuyerGrant, expires: datetime) -> dict[str, str | int]:
    ticket = signing.dumps([grant.uuid.hex, file.version.number, file.pk, expires.timestamp()], salt=_SALT)
    url = link("api-delivery", ticket, file.name)
    return {"name": file.name, "size": file.file.size, "sha256": file.file.sha256, "url": url}


def find_delivered_file(ticket: str, name: str) -> VersionFile:
    """The signature says only what was asked for. Whether it may be had is decided afresh at each request."""
    try:
        grant, number, file, expires = signing.loads(ticket, salt=_SALT)
    except signing.BadSignature:
        raise Http404("This is not a download URL that was given out here.") from None
    if expires <= timezone.now().timestamp():
        raise Http404("This download URL has expired.")
    version = still_served(find_buyers_version(UUID(grant), number))
    return get_object_or_404(version.files.select_related("file"), pk=file, name=name)
