"""Offers, and the agreements that come of them."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer, signed_in
from fairline.api.fields import validated
from fairline.catalogue import rates
from fairline.catalogue.access import find_dataset
from fairline.catalogue.models import Agreement, Offer
from fairline.catalogue.services import market_agreements as agreements
from fairline.catalogue.services import market_offers as offers
from fairline.catalogue.services.market_policies import Policy
from fairline.plain import Json
from fairline.provenance.odrl import agreement_policy, offer_policy


@extend_schema_field(Policy)  # type: ignore[arg-type]
class _PolicyField(serializers.JSONField):
    pass


class OfferSerializer(serializers.ModelSerializer[Offer]):
    id = serializers.UUIDField(source="uuid", read_only=True)
    state = serializers.CharField(read_only=True, help_text="scheduled, open, ended or withdrawn.")
    policy = _PolicyField(required=False, help_text="By default, it permits use.")
    odrl = serializers.SerializerMethodField(help_text="The whole offer, as the dataspace catalogue lists it.")

    class Meta:
        model = Offer
        fields = ["id", "revision", "state", *offers.EDITABLE, "odrl"]
        read_only_fields = ["revision"]

    def get_odrl(self, offer: Offer) -> Json:
        return offer_policy(offer)


class OfferAcceptanceSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(required=False, help_text="Refuse if the offer is no longer this revision.")


class AgreementSerializer(serializers.ModelSerializer[Agreement]):
    id = serializers.UUIDField(source="uuid")
    dataset = serializers.CharField(source="offer.dataset.slug")
    offer = serializers.UUIDField(source="offer.uuid")
    user = serializers.CharField(source="user.username")
    state = serializers.CharField(source="grant.state", help_text="Its grant's: pending, active, expired or revoked.")
    started = serializers.DateTimeField(source="grant.started", allow_null=True)
    expires = serializers.DateTimeField(source="grant.expires", allow_null=True)
    revoked = serializers.DateTimeField(source="grant.revoked", allow_null=True)
    confirmed_by = serializers.CharField(source="grant.confirmed_by.username", allow_null=True)
    odrl = serializers.SerializerMethodField()

    class Meta:
        model = Agreement
        fields = [
            *("id", "dataset", "offer", "user", "created", "terms", "odrl"),
            *("state", "started", "expires", "revoked", "confirmed_by"),
        ]

    def get_odrl(self, agreement: Agreement) -> Json:
        return agreement_policy(agreement)


class Offers(ListAPIView[Offer]):
    """Every offer for a maintainer, and otherwise those that can be accepted now."""

    serializer_class = OfferSerializer

    def get_queryset(self) -> QuerySet[Offer]:
        return offers.offers_of(find_dataset(self.request.user, self.kwargs["slug"]))

    @extend_schema(responses={201: OfferSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make an offer."""
        made = offers.make_offer(maintainer(request, slug), slug, **validated(OfferSerializer, request))
        return Response(OfferSerializer(made).data, 201)


class OneOffer(APIView):
    serializer_class = OfferSerializer

    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(OfferSerializer(offers.find_offer(request.user, slug, uuid)).data)

    def patch(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Edit it. Agreements keep the terms that they were made on."""
        user = maintainer(request, slug)
        edited = offers.edit_offer(user, slug, uuid, **validated(OfferSerializer, request, partial=True))
        return Response(OfferSerializer(edited).data)

    def delete(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Withdraw it. Its agreements stand."""
        offers.withdraw_offer(signed_in(request), slug, uuid)
        return Response(status=204)


class OfferAcceptance(APIView):
    @extend_schema(request=OfferAcceptanceSerializer, responses={201: AgreementSerializer})
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Accept an offer. A free one gives access at once, and a priced one when it is confirmed."""
        offers.find_offer(request.user, slug, uuid)
        rates.spend(request, "messages")
        made = agreements.accept_offer(signed_in(request), slug, uuid, **validated(OfferAcceptanceSerializer, request))
        return Response(AgreementSerializer(made).data, 201)


class OwnAgreements(ListAPIView[Agreement]):
    """The agreements that you have made, on any dataset."""

    serializer_class = AgreementSerializer

    def get_queryset(self) -> QuerySet[Agreement]:
        return agreements.agreements_made_by(signed_in(self.request))


class Agreements(ListAPIView[Agreement]):
    """Every agreement for a maintainer. Otherwise your own, and those that you confirmed as a marketplace."""

    serializer_class = AgreementSerializer

    def get_queryset(self) -> QuerySet[Agreement]:
        return agreements.agreements_of(self.request.user, find_dataset(self.request.user, self.kwargs["slug"]))


class OneAgreement(APIView):
    serializer_class = AgreementSerializer

    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        found = agreements.find_agreement(request.user, find_dataset(request.user, slug), uuid)
        return Response(AgreementSerializer(found).data)


@extend_schema(request=None, responses=AgreementSerializer)
class Confirmation(APIView):
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """As the provider or its marketplace, say that it has been paid for. Access starts now."""
        return Response(AgreementSerializer(agreements.confirm_agreement(signed_in(request), slug, uuid)).data)


@extend_schema(request=None, responses=AgreementSerializer)
class Revocation(APIView):
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """End the agreement's grant, or turn down a pending one."""
        return Response(AgreementSerializer(agreements.revoke_agreement(signed_in(request), slug, uuid)).data)
