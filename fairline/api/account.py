from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import days, validated
from fairline.api.organisations import Administering
from fairline.catalogue.links import absolute
from fairline.catalogue.models import Token
from fairline.catalogue.services.accounts import TOKEN_DAYS, find_token, issue_token, revoke_token
from fairline.catalogue.services.attention import waiting_for
from fairline.catalogue.services.sharing import followed_by


class TokenSerializer(serializers.ModelSerializer[Token]):
    days = days(f"How long it lasts. By default, {TOKEN_DAYS}.")

    class Meta:
        model = Token
        fields = ["id", "name", "scope", "created", "expires", "days"]
        read_only_fields = ["expires"]
        extra_kwargs = {"scope": {"required": True}}


class Me(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Who you are, your roles, what you follow, and what waits for you."""
        user = signed_in(request)
        waiting = [
            {"kind": one.kind, "dataset": one.dataset.slug, "message": one.message, "page_url": absolute(one.path)}
            for one in waiting_for(user)
        ]
        roles = dict(user.memberships.values_list("organisation__slug", "role"))
        following = list(followed_by(user).values_list("slug", flat=True))
        return Response({"username": user.username, "roles": roles, "following": following, "waiting": waiting})


class Tokens(Administering, ListAPIView[Token]):
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return signed_in(self.request).tokens.all()

    @extend_schema(responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request) -> Response:
        """Make a token. The answer's `token` cannot be shown again. It ends no later than the one that asks."""
        parent = request.auth if isinstance(request.auth, Token) else None
        secret = issue_token(signed_in(request), parent=parent, **validated(TokenSerializer, request))
        return Response(TokenSerializer(find_token(secret)).data | {"token": secret}, 201)


@extend_schema(responses={204: None})
class OneToken(Administering):
    def delete(self, request: Request, pk: int) -> Response:
        revoke_token(signed_in(request), pk)
        return Response(status=204)
