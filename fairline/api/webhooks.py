from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.organisations import Administering
from fairline.catalogue import feed, rates
from fairline.catalogue.models import Delivery, Webhook
from fairline.exchange import webhooks


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    kinds = serializers.ListField(
        child=serializers.ChoiceField(feed.KINDS), required=False, help_text="By default, all."
    )
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Given only once.")

    class Meta:
        model = Webhook
        fields = ["id", "url", "dataset", "kinds", "active", "failing_since", "created", "secret"]
        read_only_fields = ["active", "failing_since"]


class WebhookSwitchSerializer(serializers.Serializer[Any]):
    active = serializers.BooleanField()


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    id = serializers.UUIDField(source="uuid", help_text="Sent as the header webhook-id.")

    class Meta:
        model = Delivery
        fields = ["id", "kind", "at", "data", "state", "attempts", "attempted", "status", "error"]


class Webhooks(Administering, ListAPIView[Webhook]):
    serializer_class = WebhookSerializer

    def get_queryset(self) -> QuerySet[Webhook]:
        return signed_in(self.request).webhooks.all()

    @extend_schema(responses={201: WebhookSerializer})
    def post(self, request: Request) -> Response:
        """Have your changes feed posted to an address, signed after Standard Webhooks."""
        made, secret = webhooks.add_webhook(signed_in(request), **validated(WebhookSerializer, request))
        return Response(WebhookSerializer(made).data | {"secret": secret}, 201)


class OneWebhook(Administering):
    @extend_schema(responses=WebhookSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(WebhookSerializer(webhooks.find_webhook(signed_in(request), pk)).data)

    @extend_schema(request=WebhookSwitchSerializer, responses=WebhookSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Switch it off, or on again."""
        user = webhooks.find_webhook(signed_in(request), pk).user
        switched = webhooks.switch_webhook(user, pk, **validated(WebhookSwitchSerializer, request))
        return Response(WebhookSerializer(switched).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        webhooks.remove_webhook(signed_in(request), pk)
        return Response(status=204)


class Deliveries(ListAPIView[Delivery]):
    serializer_class = DeliverySerializer

    def get_queryset(self) -> QuerySet[Delivery]:
        return webhooks.find_webhook(signed_in(self.request), self.kwargs["pk"]).deliveries.all()


@extend_schema(request=None, responses={202: DeliverySerializer})
class Ping(Administering):
    def post(self, request: Request, pk: int) -> Response:
        """Send a test message."""
        rates.spend(request, "messages")
        return Response(DeliverySerializer(webhooks.ping(signed_in(request), pk)).data, 202)


@extend_schema(request=None, responses={202: DeliverySerializer})
class Redelivery(Administering):
    def post(self, request: Request, pk: int, uuid: UUID) -> Response:
        """Send a message again, with the same webhook-id."""
        rates.spend(request, "messages")
        return Response(DeliverySerializer(webhooks.redeliver(signed_in(request), pk, uuid)).data, 202)
