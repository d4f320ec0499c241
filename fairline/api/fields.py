"""What several serializers share."""

import re
from collections.abc import Iterator
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from fairline.catalogue.models.people import MOST_DAYS
from fairline.errors import InputError

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def validated(kind: type[serializers.BaseSerializer[Any]], request: Request, **how: Any) -> dict[str, Any]:
    serializer = kind(data=_storable_body(request), **how)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _storable_body(request: Request) -> Any:
    """Text fields refuse these characters themselves, but free JSON and the keys of maps do not."""
    try:
        if any(map(_UNSTORABLE.search, _strings(request.data))):
            raise InputError("Text cannot hold a NUL or half of a surrogate pair.")
    except RecursionError:
        raise InputError("The body is nested too deeply.") from None
    return request.data


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(part)


def texts(help_text: str | None = None) -> serializers.ListField:
    child = serializers.CharField(max_length=2000)
    return serializers.ListField(child=child, max_length=100, required=False, help_text=help_text)


def days(help_text: str) -> serializers.IntegerField:
    details: dict[str, Any] = {"required": False, "write_only": True, "help_text": help_text}
    return serializers.IntegerField(min_value=1, max_value=MOST_DAYS, **details)
