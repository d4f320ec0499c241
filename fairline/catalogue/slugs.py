from collections.abc import Callable
from secrets import token_hex
from typing import TypeVar

from django.db import IntegrityError, transaction
from django.utils.text import slugify

Saved = TypeVar("Saved")

_RESERVED = {"new"}


def plain_slug(title: str, fallback: str) -> str:
    slug = slugify(title)[:80].strip("-_") or fallback
    return f"{slug}-{token_hex(3)}" if slug in _RESERVED else slug


def with_free_slug(title: str, fallback: str, save: Callable[[str], Saved]) -> Saved:
    """Save under the title's slug or, if that is taken, under one with a random ending."""
    slug = plain_slug(title, fallback)
    try:
        with transaction.atomic():
            return save(slug)
    except IntegrityError:
        return save(f"{slug}-{token_hex(3)}")
