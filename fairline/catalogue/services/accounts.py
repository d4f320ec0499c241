"""Users, organisations and API tokens."""

import hashlib
import secrets

from django.db import transaction

from fairline.catalogue.models import Membership, Organisation, Token, User
from fairline.catalogue.slugs import with_free_slug


@transaction.atomic
def add_user(name: str, *, admin: bool = False) -> tuple[User, str]:
    """A user with an organisation of their own, and their generated password."""
    password = secrets.token_urlsafe(12).replace("-", "x")  # a leading dash would read as an option
    user = User(username=name, is_superuser=admin)
    user.set_password(password)
    user.full_clean()
    user.save()
    add_organisation(user, name, personal=True)
    return user, password


@transaction.atomic
def add_organisation(user: User, name: str, *, personal: bool = False) -> Organisation:
    def create(slug: str) -> Organisation:
        return Organisation.objects.create(slug=slug, name=name, personal_to=user if personal else None)

    organisation = with_free_slug(name, "organisation", create)
    Membership.objects.create(user=user, organisation=organisation, role=Membership.Role.ADMIN)
    return organisation


def issue_token(user: User) -> str:
    token = f"fl_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, digest=_digest(token))
    return token


def bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def user_of_token(token: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(token), is_active=True).first()


def _digest(token: str) -> str:
    # A token is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
