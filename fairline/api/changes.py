from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.catalogue import feed


class ChangesQuerySerializer(serializers.Serializer[Any]):
    cursor = serializers.CharField(
        default="",
        allow_blank=True,
        help_text=f"From the last answer. Blank starts at the start, `{feed.NOW}` at the end.",
    )
    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=200)


class EventSerializer(serializers.Serializer[feed.Event]):
    kind = serializers.ChoiceField(feed.KINDS)
    at = serializers.DateTimeField()
    dataset = serializers.CharField(help_text="Its slug.")
    dataset_id = serializers.UUIDField()
    version = serializers.CharField(allow_null=True)
    subject = serializers.CharField(allow_null=True, help_text="What else it concerns, such as an upload's identifier.")


class ChangesSerializer(serializers.Serializer[Any]):
    results = EventSerializer(many=True)
    cursor = serializers.CharField(help_text="Keep it, and send it next time.")
    more = serializers.BooleanField(help_text="Whether there is more already.")


class Changes(APIView):
    @extend_schema(parameters=[ChangesQuerySerializer], responses=ChangesSerializer)
    def get(self, request: Request) -> Response:
        """What has changed among the datasets that you may read, oldest first."""
        query = ChangesQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        stretch = feed.read(
            request.user, feed.place_of(query.validated_data["cursor"]), query.validated_data["page_size"]
        )
        page = {"results": stretch.events, "cursor": feed.cursor_at(stretch.end), "more": stretch.more}
        return Response(ChangesSerializer(page).data)
