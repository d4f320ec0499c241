"""Organisations, their members, and invitations to join them."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from fairline.catalogue import audit, changelog, notices
from fairline.catalogue.access import Visitor, find_organisation
from fairline.catalogue.links import absolute
from fairline.catalogue.lookups import find_user
from fairline.catalogue.models import Change, Invitation, Membership, Organisation, User
from fairline.catalogue.models.people import in_days
from fairline.catalogue.secrets import digest_of, new_secret
from fairline.catalogue.slugs import with_free_slug
from fairline.errors import ConflictError

Role = Membership.Role
INVITATION_DAYS = 14


@transaction.atomic
def add_organisation(user: User, name: str, description: str = "", *, personal: bool = False) -> Organisation:
    def create(slug: str) -> Organisation:
        owner = user if personal else None
        return Organisation.objects.create(slug=slug, name=name, description=description, personal_to=owner)

    organisation = with_free_slug(name, "organisation", create)
    Membership.objects.create(user=user, organisation=organisation, role=Role.ADMIN)
    audit.note(user, "created the organisation", organisation)
    return organisation


@transaction.atomic
def edit_organisation(user: User, slug: str, name: str | None = None, description: str | None = None) -> Organisation:
    organisation = find_organisation(user, slug, Role.ADMIN)
    renamed = name not in (None, organisation.name)
    organisation.name = name or organisation.name
    organisation.description = organisation.description if description is None else description
    organisation.save(update_fields=["name", "description"])
    audit.note(user, "edited the organisation", organisation)
    # Each names its publisher. All are locked before the change log is, as their own writers do.
    for dataset in organisation.datasets.order_by("pk").select_for_update(no_key=True) if renamed else ():
        changelog.record(Change.Kind.EDITED, dataset)
    return organisation


def members_of(user: Visitor, slug: str) -> QuerySet[Membership]:
    return find_organisation(user, slug, Role.VIEWER).memberships.select_related("user").order_by("user__username")


def _locked(user: User, slug: str, needed: Membership.Role) -> Organisation:
    """The role is checked again under the lock, so that an admin who is being removed gets nothing in behind it."""
    Organisation.objects.select_for_update(no_key=True).get(pk=find_organisation(user, slug, needed).pk)
    return find_organisation(user, slug, needed)


@transaction.atomic
def set_role(user: User, slug: str, username: str, role: str | None) -> None:
    """Without a role, the member is removed. Anyone may leave."""
    leaving = role is None and username == user.username
    organisation = _locked(user, slug, Role.VIEWER if leaving else Role.ADMIN)
    member = find_user(username)
    admins = organisation.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(user=member)
    if role != Role.ADMIN and (member == organisation.personal_to or not admins.exists()):
        raise ConflictError("An organisation needs an admin, and a personal one keeps its owner.")
    if role:
        organisation.memberships.update_or_create(user=member, defaults={"role": role})
    else:
        organisation.memberships.filter(user=member).delete()
    if role != Role.ADMIN:  # or a link that they kept would let them back in
        organisation.invitations.filter(sender=member).delete()
    audit.note(user, f"gave {username} the role {role}" if role else f"removed {username}", organisation)


@transaction.atomic
def invite(user: User, slug: str, email: str, role: str = Role.VIEWER) -> tuple[Invitation, str]:
    """The invitation and its address, which is also sent by e-mail."""
    organisation, (secret, digest) = _locked(user, slug, Role.ADMIN), new_secret()
    invitation = organisation.invitations.create(
        sender=user, email=email, role=role, digest=digest, expires=in_days(INVITATION_DAYS)
    )
    path = reverse("invitation", args=[secret])
    notices.write_to(email, f"{user.username} invites you to join {organisation.name}", path)
    audit.note(user, f"invited {email} as {role}", organisation)
    return invitation, absolute(path)


def invitations_of(user: Visitor, slug: str) -> QuerySet[Invitation]:
    organisation = find_organisation(user, slug, Role.ADMIN)
    return Invitation.objects.valid().filter(organisation=organisation).select_related("sender")


@transaction.atomic
def revoke_invitation(user: User, slug: str, pk: int) -> None:
    invitation = get_object_or_404(invitations_of(user, slug), pk=pk)
    invitation.delete()
    audit.note(user, f"revoked the invitation of {invitation.email}", invitation.organisation)


def invitations_with(secret: str) -> QuerySet[Invitation]:
    return Invitation.objects.valid().filter(digest=digest_of(secret))


@transaction.atomic
def accept_invitation(user: User, secret: str, *, newcomer: bool = False) -> Organisation:
    """A `newcomer` has nothing but this invitation to make their account with."""
    invitation = get_object_or_404(invitations_with(secret).select_for_update())
    if newcomer and not invitation.admits_newcomers:
        raise PermissionDenied("Only an invitation from the catalogue's administrators can make an account.")
    organisation = invitation.organisation
    member, _ = organisation.memberships.get_or_create(user=user, defaults={"role": invitation.role})
    member.role = max(member.role, invitation.role, key=Role.values.index)
    member.save()
    invitation.delete()
    audit.note(user, f"joined as {member.role}, invited as {invitation.email}", organisation)
    return organisation
