"""Grants, requests for them, review links, and following a dataset."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from fairline.catalogue import audit, notices
from fairline.catalogue.access import Access, Visitor, datasets_for, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.lookups import find_user
from fairline.catalogue.models import AccessRequest, Dataset, Grant, ReviewLink, User
from fairline.catalogue.models.people import in_days
from fairline.catalogue.secrets import digest_of, new_secret
from fairline.errors import ConflictError

REVIEW_DAYS = 30


def grants_of(user: Visitor, slug: str) -> QuerySet[Grant]:
    return Grant.objects.valid().filter(dataset=find_dataset(user, slug, Access.MAINTAIN)).select_related("user")


@transaction.atomic
def grant(user: User, slug: str, username: str, days: int | None = None) -> None:
    dataset, grantee = find_dataset(user, slug, Access.MAINTAIN), find_user(username)
    dataset.grants.update_or_create(user=grantee, defaults={"expires": None if days is None else in_days(days)})
    dataset.requests.filter(user=grantee, state=AccessRequest.State.WAITING).update(state=AccessRequest.State.GRANTED)
    notices.tell([grantee], dataset, f"You may now read {dataset.title}")
    audit.note(user, f"granted access to {username}", dataset)


@transaction.atomic
def revoke_grant(user: User, slug: str, username: str) -> None:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    if dataset.grants.filter(user=find_user(username)).delete()[0]:
        audit.note(user, f"revoked the access of {username}", dataset)


def requests_of(user: Visitor, dataset: Dataset) -> QuerySet[AccessRequest]:
    """All of them for a maintainer, and their own for anyone else."""
    requests = dataset.requests.select_related("user")
    return requests if dataset.access >= Access.MAINTAIN else requests.filter(user__pk=user.pk or 0)


@transaction.atomic
def ask_for_access(user: User, slug: str, purpose: str) -> AccessRequest:
    dataset = find_dataset(user, slug)
    if dataset.access >= Access.DATA:
        raise ConflictError("You may already read this data.")
    request, new = dataset.requests.update_or_create(
        user=user, state=AccessRequest.State.WAITING, defaults={"purpose": purpose}
    )
    if new:
        subject = f"{user.username} asks for access to {dataset.title}"
        notices.tell(notices.maintainers_of(dataset), dataset, subject, reverse("sharing", args=[slug]))
        audit.note(user, "asked for access", dataset)
    return request


@transaction.atomic
def answer_request(
    user: User, slug: str, pk: int, *, granted: bool, answer: str = "", days: int | None = None
) -> AccessRequest:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    request = get_object_or_404(dataset.requests.select_for_update(), pk=pk)
    if request.state != AccessRequest.State.WAITING:
        raise ConflictError(f"This request has already been {request.state}.")
    request.state = AccessRequest.State.GRANTED if granted else AccessRequest.State.DECLINED
    request.answer = answer
    request.save()
    if granted:
        grant(user, slug, request.user.username, days)
    else:
        notices.tell([request.user], dataset, f"Your request for {dataset.title} was declined")
        audit.note(user, f"declined the request of {request.user.username}", dataset)
    return request


def review_links_of(user: Visitor, slug: str) -> QuerySet[ReviewLink]:
    return ReviewLink.objects.valid().filter(dataset=find_dataset(user, slug, Access.MAINTAIN))


@transaction.atomic
def make_review_link(user: User, slug: str, label: str = "", days: int = REVIEW_DAYS) -> tuple[ReviewLink, str]:
    """The link, and its address, which cannot be shown again."""
    dataset, (secret, digest) = find_dataset(user, slug, Access.MAINTAIN), new_secret()
    made = dataset.review_links.create(label=label, digest=digest, expires=in_days(days))
    audit.note(user, f"made a review link for {days} days", dataset)
    return made, link("review", secret)


@transaction.atomic
def revoke_review_link(user: User, slug: str, pk: int) -> None:
    found = get_object_or_404(review_links_of(user, slug), pk=pk)
    found.delete()
    audit.note(user, "revoked a review link", found.dataset)


def find_review_link(secret: str) -> ReviewLink:
    return get_object_or_404(ReviewLink.objects.valid(), digest=digest_of(secret))


def set_following(user: User, slug: str, *, following: bool) -> None:
    dataset = find_dataset(user, slug)
    if following:
        dataset.follows.get_or_create(user=user)
    else:
        dataset.follows.filter(user=user).delete()


def followed_by(user: User) -> QuerySet[Dataset]:
    return datasets_for(user).filter(follows__user=user).order_by("title")
