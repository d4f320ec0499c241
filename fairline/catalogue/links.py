"""Absolute addresses. They come from the configured base URL, never from a request's Host header."""

from django.conf import settings
from django.urls import reverse


def absolute(path: str) -> str:
    return f"{settings.BASE_URL}{path}"


def link(route: str, *args: object) -> str:
    return absolute(reverse(route, args=args))
