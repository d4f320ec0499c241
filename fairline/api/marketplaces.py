"""Marketplaces, their buyers' grants, and download URLs."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.downloads import download_response
from fairline.api.fields import validated
from fairline.catalogue.access import find_dataset_to_sell
from fairline.catalogue.models import BuyerGrant, Marketplace
from fairline.catalogue.services import marketplaces


class MarketplaceSerializer(serializers.ModelSerializer[Marketplace]):
    user = serializers.CharField(source="user.username")

    class Meta:
        model = Marketplace
        fields = ["user", "created"]


class BuyerGrantSerializer(serializers.ModelSerializer[BuyerGrant]):
    id = serializers.UUIDField(source="uuid", read_only=True)
    marketplace = serializers.CharField(source="marketplace.username", read_only=True)
    state = serializers.CharField(read_only=True, help_text="active, expired or revoked.")
    expires = serializers.DateTimeField()

    class Meta:
        model = BuyerGrant
        fields = ["id", "marketplace", "buyer", "versions", "state", "created", "expires", "revoked"]
        read_only_fields = ["revoked"]


class DeliveredFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    url = serializers.URLField()


class BuyerDeliverySerializer(serializers.Serializer[Any]):
    version = serializers.CharField(max_length=40, required=False, help_text="By default, the newest that is covered.")
    seconds = serializers.IntegerField(
        min_value=1,
        max_value=marketplaces.MOST_URL_SECONDS,
        required=False,
        write_only=True,
        help_text=f"How long the URLs work. By default, {marketplaces.URL_SECONDS}.",
    )
    expires = serializers.DateTimeField(read_only=True)
    files = DeliveredFileSerializer(many=True, read_only=True)


class Marketplaces(ListAPIView[Marketplace]):
    serializer_class = MarketplaceSerializer

    def get_queryset(self) -> QuerySet[Marketplace]:
        return marketplaces.marketplaces_of(self.request.user, self.kwargs["slug"])


@extend_schema(request=None, responses={204: None})
class OneMarketplace(APIView):
    def put(self, request: Request, slug: str, username: str) -> Response:
        """Authorise a user to confirm agreements, and to hand the data to buyers of their own."""
        marketplaces.authorise(signed_in(request), slug, username)
        return Response(status=204)

    def delete(self, request: Request, slug: str, username: str) -> Response:
        """End the authorisation, and with it the grants of that marketplace's buyers."""
        marketplaces.deauthorise(signed_in(request), slug, username)
        return Response(status=204)


@extend_schema_view(get=extend_schema(parameters=[OpenApiParameter("buyer", str)]))
class BuyerGrants(ListAPIView[BuyerGrant]):
    """Every buyer's grant for a maintainer, and its own for a marketplace."""

    serializer_class = BuyerGrantSerializer

    def get_queryset(self) -> QuerySet[BuyerGrant]:
        buyer = serializers.CharField(allow_blank=True).run_validation(self.request.query_params.get("buyer", ""))
        return marketplaces.buyer_grants_of(self.request.user, self.kwargs["slug"], buyer)

    @extend_schema(responses={201: BuyerGrantSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """As a marketplace, let one of your buyers have some versions for some time."""
        find_dataset_to_sell(request.user, slug)
        made = marketplaces.grant_to_buyer(signed_in(request), slug, **validated(BuyerGrantSerializer, request))
        return Response(BuyerGrantSerializer(made).data, 201)


class OneBuyerGrant(APIView):
    serializer_class = BuyerGrantSerializer

    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(BuyerGrantSerializer(marketplaces.find_buyer_grant(request.user, slug, uuid)).data)

    def delete(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Revoke it. Its download URLs stop working at once."""
        marketplaces.revoke_buyer_grant(signed_in(request), slug, uuid)
        return Response(status=204)


class BuyerUrls(APIView):
    serializer_class = BuyerDeliverySerializer

    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Expiring URLs for a version's files, which need no token."""
        find_dataset_to_sell(request.user, slug)
        made = marketplaces.deliver(signed_in(request), slug, uuid, **validated(BuyerDeliverySerializer, request))
        return Response(BuyerDeliverySerializer(made).data)


class DeliveredFile(APIView):
    authentication_classes = []  # the URL is the only credential, and a buyer's own token means nothing here

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, (206, "*/*"): OpenApiTypes.BINARY, 304: None})
    def get(self, request: Request, ticket: str, name: str) -> HttpResponseBase:
        """A file, for whoever holds its unexpired URL."""
        response = download_response(request, marketplaces.find_delivered_file(ticket, name))
        response["Cache-Control"] = "no-store"  # a cache would go on serving it after a revocation
        return response
