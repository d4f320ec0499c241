"""Users, and their API tokens."""

import secrets

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction
from django.shortcuts import get_object_or_404

from fairline.catalogue import audit
from fairline.catalogue.models import Token, User
from fairline.catalogue.models.people import in_days
from fairline.catalogue.secrets import digest_of, new_secret
from fairline.errors import InputError

TOKEN_DAYS = 365
_PREFIX = "fl_"


@transaction.atomic
def add_user(
    name: str, *, admin: bool = False, email: str = "", openid: tuple[str, str] | None = None
) -> tuple[User, str]:
    """A user with an organisation of their own, and their generated password."""
    password = secrets.token_urlsafe(12).replace("-", "x")  # a leading dash would read as an option
    user = User(username=name, is_superuser=admin, email=email.lower())
    user.set_password(password)
    user.full_clean()
    # Either one signs in, whatever its case.
    if User.objects.filter(username__iexact=name).exists():
        raise InputError("A user with that username already exists.")
    if email and EmailAddress.objects.filter(email=user.email).exists():
        raise InputError("A user with that e-mail address already exists.")
    user.save()
    if email:
        EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    if openid:
        _connect(user, *openid)
    return user, password


def _connect(user: User, provider: str, subject: str) -> None:
    """A marketplace's own account at the provider never signs in through a browser, so it is connected here."""
    if provider not in settings.OPENID_PROVIDERS:
        raise InputError(f"FAIRLINE_OPENID has no provider {provider}.")
    account = SocialAccount(user=user, provider=provider, uid=subject)
    account.full_clean(exclude=["extra_data"])
    account.save()


@transaction.atomic
def issue_token(
    user: User, name: str = "", scope: str = Token.Scope.ADMIN, days: int = TOKEN_DAYS, parent: Token | None = None
) -> str:
    """A token that is made with another, its `parent`, ends no later than that one."""
    (secret, digest), expires = new_secret(_PREFIX), in_days(days)
    if parent and parent.expires:
        expires = min(expires, parent.expires)
    user.tokens.create(name=name, scope=scope, expires=expires, digest=digest)
    audit.note(user, f"made a token with the scope {scope}", user.own_organisation)
    return secret


@transaction.atomic
def revoke_token(user: User, pk: int) -> None:
    get_object_or_404(user.tokens, pk=pk).delete()
    audit.note(user, "revoked a token", user.own_organisation)


def bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def find_token(secret: str) -> Token | None:
    """One of this catalogue's tokens, or an unsaved one that stands for an OpenID provider's."""
    if secret.startswith(_PREFIX):
        tokens = list(Token.objects.valid().filter(digest=digest_of(secret)).select_related("user"))
        token = tokens[0] if tokens else None
    else:
        from fairline.catalogue.openid import token_from_provider

        token = token_from_provider(secret)
    return token if token and token.user.is_active else None
