from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer, signed_in
from fairline.api.fields import days, validated
from fairline.catalogue import rates
from fairline.catalogue.access import find_dataset
from fairline.catalogue.models import AccessRequest, Grant, ReviewLink
from fairline.catalogue.services import sharing


class GrantSerializer(serializers.ModelSerializer[Grant]):
    user = serializers.CharField(source="user.username", read_only=True)
    days = days("How long it lasts. By default, until it is revoked.")

    class Meta:
        model = Grant
        fields = ["user", "created", "expires", "days"]
        read_only_fields = ["expires"]


class AccessRequestSerializer(serializers.ModelSerializer[AccessRequest]):
    user = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = AccessRequest
        fields = ["id", "user", "purpose", "state", "answer", "created"]
        read_only_fields = ["state", "answer"]


class AnswerSerializer(serializers.Serializer[Any]):
    granted = serializers.BooleanField()
    answer = serializers.CharField(max_length=2000, required=False, allow_blank=True)
    days = days("How long the grant lasts. By default, until it is revoked.")


class ReviewLinkSerializer(serializers.ModelSerializer[ReviewLink]):
    url = serializers.URLField(read_only=True, required=False, allow_null=True, help_text="Given only once.")
    days = days(f"How long it lasts. By default, {sharing.REVIEW_DAYS}.")

    class Meta:
        model = ReviewLink
        fields = ["id", "label", "created", "expires", "days", "url"]
        read_only_fields = ["expires"]


class Grants(ListAPIView[Grant]):
    serializer_class = GrantSerializer

    def get_queryset(self) -> QuerySet[Grant]:
        return sharing.grants_of(self.request.user, self.kwargs["slug"])


@extend_schema(request=GrantSerializer, responses={204: None})
class OneGrant(APIView):
    def put(self, request: Request, slug: str, username: str) -> Response:
        """Let a user read the dataset's data."""
        sharing.grant(maintainer(request, slug), slug, username, **validated(GrantSerializer, request))
        return Response(status=204)

    def delete(self, request: Request, slug: str, username: str) -> Response:
        sharing.revoke_grant(signed_in(request), slug, username)
        return Response(status=204)


class Requests(ListAPIView[AccessRequest]):
    """Every request for a maintainer, and your own otherwise."""

    serializer_class = AccessRequestSerializer

    def get_queryset(self) -> QuerySet[AccessRequest]:
        return sharing.requests_of(self.request.user, find_dataset(self.request.user, self.kwargs["slug"]))

    @extend_schema(responses={201: AccessRequestSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Ask for access to restricted data."""
        find_dataset(request.user, slug)
        rates.spend(request, "messages")
        made = sharing.ask_for_access(signed_in(request), slug, **validated(AccessRequestSerializer, request))
        return Response(AccessRequestSerializer(made).data, 201)


class OneRequest(APIView):
    @extend_schema(request=AnswerSerializer, responses=AccessRequestSerializer)
    def put(self, request: Request, slug: str, pk: int) -> Response:
        """Grant or decline a request."""
        answered = sharing.answer_request(maintainer(request, slug), slug, pk, **validated(AnswerSerializer, request))
        return Response(AccessRequestSerializer(answered).data)


class ReviewLinks(ListAPIView[ReviewLink]):
    serializer_class = ReviewLinkSerializer

    def get_queryset(self) -> QuerySet[ReviewLink]:
        return sharing.review_links_of(self.request.user, self.kwargs["slug"])

    @extend_schema(responses={201: ReviewLinkSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a link that lets whoever opens it in a browser read the data."""
        user = maintainer(request, slug)
        made, url = sharing.make_review_link(user, slug, **validated(ReviewLinkSerializer, request))
        return Response(ReviewLinkSerializer(made).data | {"url": url}, 201)


@extend_schema(responses={204: None})
class OneReviewLink(APIView):
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        sharing.revoke_review_link(signed_in(request), slug, pk)
        return Response(status=204)


@extend_schema(request=None, responses={204: None})
class Following(APIView):
    def put(self, request: Request, slug: str) -> Response:
        """Hear of new, withdrawn and erased versions by e-mail."""
        sharing.set_following(signed_in(request), slug, following=True)
        return Response(status=204)

    def delete(self, request: Request, slug: str) -> Response:
        sharing.set_following(signed_in(request), slug, following=False)
        return Response(status=204)
