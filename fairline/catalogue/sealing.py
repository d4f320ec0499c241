"""Encrypting what the server must read again, such as a webhook's secret. Changing SECRET_KEY loses all of it."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac

from fairline.errors import InputError


class SealError(InputError):
    """It was sealed with another key or for another purpose, or has been altered."""


def seal(text: str, purpose: str) -> str:
    return _cipher(purpose).encrypt(text.encode()).decode()


def unseal(sealed: str, purpose: str) -> str:
    try:
        return _cipher(purpose).decrypt(sealed).decode()
    except (InvalidToken, ValueError):
        raise SealError(f"The {purpose} was not made with this server's present secret key.") from None


def _cipher(purpose: str) -> Fernet:
    key = salted_hmac("fairline.sealing", purpose, settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))
