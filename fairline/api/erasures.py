from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.models import Erasure
from fairline.catalogue.services.erasure import preview_person, request_erasure
from fairline.catalogue.services.mentions import left_to_edit


class PersonSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(max_length=300, help_text="What identifies the person, such as an e-mail address.")


class TargetSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(max_length=300, required=False, help_text="Erase the person that this identifies.")
    version = serializers.CharField(required=False, help_text="Erase this version or, with `file`, that file of it.")
    file = serializers.CharField(required=False, help_text="Erase this file from every version that has its bytes.")


class ErasureSerializer(serializers.ModelSerializer[Erasure]):
    user = serializers.CharField(source="user.username")
    kind = serializers.CharField()
    state = serializers.CharField()
    still_in = serializers.SerializerMethodField(help_text="What still mentions the person, for a maintainer to edit.")

    class Meta:
        model = Erasure
        fields = ["id", "kind", "state", "user", "created", "erased", "still_in", "error"]

    def get_still_in(self, erasure: Erasure) -> list[str]:
        return left_to_edit(erasure.dataset, erasure.traces)


class Erasures(ListAPIView[Erasure]):
    serializer_class = ErasureSerializer

    def get_queryset(self) -> QuerySet[Erasure]:
        return find_dataset(self.request.user, self.kwargs["slug"], Access.MAINTAIN).erasures.select_related("user")

    @extend_schema(request=TargetSerializer, responses={202: ErasureSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Erase a version, a file or a person. This cannot be undone."""
        find_dataset(request.user, slug, Access.MAINTAIN)
        erasure = request_erasure(signed_in(request), slug, **validated(TargetSerializer, request))
        return Response(ErasureSerializer(erasure).data, 202)


class Matches(APIView):
    @extend_schema(request=PersonSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, slug: str) -> Response:
        """Where a person is, changing nothing. It is a POST so that the value stays out of logs."""
        find_dataset(request.user, slug, Access.MAINTAIN)
        person = validated(PersonSerializer, request)
        return Response({"matches": preview_person(signed_in(request), slug, **person)})
