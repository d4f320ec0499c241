"""Sending readings to a stream, cutting it, and its settings."""

from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer
from fairline.api.fields import validated
from fairline.api.readings import ReadingsQuery
from fairline.api.uploads import IDEMPOTENCY_KEY, UploadSerializer, accepted
from fairline.catalogue.models import Receipt, SetAside, Stream
from fairline.catalogue.streams import append_batch, configure_stream, find_stream, request_cut
from fairline.catalogue.streams.appending import MOST_BYTES
from fairline.catalogue.streams.queries import set_aside_readings

_MEDIA_TYPES = ("application/x-ndjson", "text/csv", "application/json", "application/ld+json")


class ReceiptSerializer(serializers.ModelSerializer[Receipt]):
    class Meta:
        model = Receipt
        fields = ["accepted", "repeated", "set_aside"]


class StreamSerializer(serializers.ModelSerializer[Stream]):
    held = serializers.SerializerMethodField()

    class Meta:
        model = Stream
        read_only_fields = ["clock_column", "last_received", "metrics", "drifts", "holds"]
        fields = [
            *["time_column", "sensor_column", "columns", "interval_seconds", "checks"],
            *["cut_seconds", "cut_count", "cut_on_drift", "held", *read_only_fields],
        ]

    def get_held(self, stream: Stream) -> bool:
        return bool(stream.holds)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise serializers.ValidationError({unknown[0]: "There is no such setting."})
        return attrs


class SetAsideSerializer(serializers.ModelSerializer[SetAside]):
    class Meta:
        model = SetAside
        fields = ["received", "reading", "reason"]


class Readings(ReadingsQuery, APIView):
    @extend_schema(
        request=dict.fromkeys(_MEDIA_TYPES, OpenApiTypes.BINARY),
        parameters=[IDEMPOTENCY_KEY],
        responses={202: ReceiptSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Append a batch of JSON Lines, CSV or NGSI-LD. The first one starts the stream."""
        user, key = maintainer(request, slug), request.headers.get("Idempotency-Key", "")
        body = request.stream.read(MOST_BYTES + 1) if request.stream else b""
        return Response(ReceiptSerializer(append_batch(user, slug, body, request.content_type, key)).data, 202)


class Cutting(APIView):
    @extend_schema(request=None, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a version of the readings so far. It is followed like an upload."""
        return accepted(request_cut(maintainer(request, slug), slug))


class SetAsideReadings(ListAPIView[SetAside]):
    """The readings that did not fit, the newest first."""

    serializer_class = SetAsideSerializer

    def get_queryset(self) -> QuerySet[SetAside]:
        return set_aside_readings(self.request.user, self.kwargs["slug"])


class OneStream(APIView):
    serializer_class = StreamSerializer

    def get(self, request: Request, slug: str) -> Response:
        """The stream's settings, and its running measures."""
        return Response(StreamSerializer(find_stream(request.user, slug)).data)

    def put(self, request: Request, slug: str) -> Response:
        """Choose settings. Those that are left out stay as they are."""
        user = maintainer(request, slug)
        chosen = validated(StreamSerializer, request, partial=True)
        return Response(StreamSerializer(configure_stream(user, slug, **chosen)).data)


urlpatterns = [
    path("readings/", Readings.as_view(), name="api-readings"),
    path("readings/cut/", Cutting.as_view(), name="api-cut"),
    path("readings/set-aside/", SetAsideReadings.as_view(), name="api-set-aside"),
    path("stream/", OneStream.as_view(), name="api-stream"),
]
