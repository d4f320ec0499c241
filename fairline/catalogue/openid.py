"""Accepting the access tokens of the OpenID providers that people sign in with."""

from functools import cache

import jwt
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount
from django.conf import settings

from fairline.catalogue.models import Token

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384"]
_SECONDS = 10


def token_from_provider(secret: str) -> Token | None:
    """Only a signed token that names this catalogue as its audience counts.

    Asking the provider who a token belongs to would let in any other application that the user has signed in to.
    """
    try:
        issuer = jwt.decode(secret, options={"verify_signature": False}).get("iss")
        if not (name := next((n for n, one in settings.OPENID_PROVIDERS.items() if one["issuer"] == issuer), "")):
            return None
        audience = settings.OPENID_PROVIDERS[name].get("audience", settings.BASE_URL)
        key = _keys(issuer).get_signing_key_from_jwt(secret)
        claims = jwt.decode(secret, key.key, _ALGORITHMS, {"require": ["exp", "sub"]}, audience=audience, issuer=issuer)
    except (
        jwt.PyJWTError,
        OSError,
        KeyError,
        TypeError,
        ValueError,
    ):  # also a broken provider, or a key of another kind
        return None
    account = SocialAccount.objects.filter(provider=name, uid=claims["sub"]).select_related("user").first()
    writes = "fairline:write" in str(claims.get("scope", "")).split()
    return Token(user=account.user, scope=Token.Scope.WRITE if writes else Token.Scope.READ) if account else None


@cache
def _keys(issuer: str) -> jwt.PyJWKClient:
    with get_adapter().get_requests_session() as session:
        answer = session.get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    answer.raise_for_status()
    return jwt.PyJWKClient(answer.json()["jwks_uri"], timeout=_SECONDS)
