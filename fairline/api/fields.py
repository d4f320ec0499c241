"""What several serializers share."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from fairline.catalogue.models.people import MOST_DAYS


def validated(kind: type[serializers.BaseSerializer[Any]], request: Request, **how: Any) -> dict[str, Any]:
    serializer = kind(data=request.data, **how)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def texts(help_text: str | None = None) -> serializers.ListField:
    child = serializers.CharField(max_length=2000)
    return serializers.ListField(child=child, max_length=100, required=False, help_text=help_text)


def days(help_text: str) -> serializers.IntegerField:
    details: dict[str, Any] = {"required": False, "write_only": True, "help_text": help_text}
    return serializers.IntegerField(min_value=1, max_value=MOST_DAYS, **details)
