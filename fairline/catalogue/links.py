"""Absolute addresses. They come from the configured base URL, never from a request's Host header."""

from functools import cache

from django.conf import settings
from django.urls import reverse


def absolute(path: str) -> str:
    return f"{settings.BASE_URL}{path}"


def link(route: str, *args: object) -> str:
    return absolute(reverse(route, args=args))


def dataset_link(route: str, slug: str) -> str:
    """As `link`, but quick enough for long lists. A slug needs no quoting."""
    return absolute(slug.join(_around_slug(route)))


@cache
def _around_slug(route: str) -> list[str]:
    return reverse(route, args=["SLUG"]).split("SLUG")
