"""The secrets in tokens, invitations and review links. Only their digests are stored."""

import hashlib
from secrets import token_urlsafe


def new_secret(prefix: str = "") -> tuple[str, str]:
    """A secret, and its digest."""
    secret = prefix + token_urlsafe(32)
    return secret, digest_of(secret)


def digest_of(secret: str) -> str:
    # A secret is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
