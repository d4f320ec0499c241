from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from fairline.catalogue.access import REVIEW_LINKS, Access, find_dataset
from fairline.catalogue.models import Token, User
from fairline.catalogue.services.accounts import bearer_token, find_token


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if (secret := bearer_token(request.headers.get("Authorization", ""))) is None:
            return None
        if (token := find_token(secret)) is None:
            raise AuthenticationFailed("The token is not valid, or has expired.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BrowserAuthentication(SessionAuthentication):
    """A reviewer has a session but no account, and downloads through the API."""

    def authenticate(self, request: Request) -> Any:
        visitor = request._request.user
        return super().authenticate(request) or ((visitor, None) if hasattr(visitor, REVIEW_LINKS) else None)


class WithinScope(BasePermission):
    """A view's `scope` is what changing anything through it needs."""

    def has_permission(self, request: Request, view: Any) -> bool:
        needed = Token.Scope.READ if request.method in SAFE_METHODS else getattr(view, "scope", Token.Scope.WRITE)
        if isinstance(request.auth, Token) and not request.auth.covers(needed):
            raise PermissionDenied(f"This needs a token with the scope {needed}.")
        return True


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class BrowserScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BrowserAuthentication
    name = "session"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": "sessionid"}


def signed_in(request: Request) -> User:
    if not isinstance(request.user, User):
        raise NotAuthenticated
    return request.user


def maintainer(request: Request, slug: str) -> User:
    """Ask this before reading a body, so that an outsider is refused whatever they send."""
    find_dataset(request.user, slug, Access.MAINTAIN)
    return signed_in(request)
