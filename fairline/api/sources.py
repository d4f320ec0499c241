from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.datasets import DatasetSerializer
from fairline.api.fields import texts, validated
from fairline.catalogue.access import find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.models import Source
from fairline.catalogue.services import sources
from fairline.catalogue.services.source_checks import is_being_checked


def _credential(help_text: str, **details: Any) -> serializers.CharField:
    details |= {"required": False, "allow_blank": True, "write_only": True}
    return serializers.CharField(max_length=8000, help_text=help_text, **details)


class SourceSerializer(serializers.ModelSerializer[Source]):
    url = serializers.CharField(max_length=4000, help_text="The values of its query are stored, and never shown.")
    header_name = _credential("Of a header that carries a key.")
    header_value = _credential("That header's value.")
    username = _credential("For basic authentication.")
    password = _credential("For basic authentication.", trim_whitespace=False)
    forget_credentials = serializers.BooleanField(required=False, write_only=True)
    credentials = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="The stored kinds.")
    user = serializers.CharField(source="user.username", read_only=True)
    record = serializers.CharField(source="record.slug", read_only=True, allow_null=True)
    state = serializers.CharField(read_only=True, help_text="new, working, failing or stopped.")
    checking = serializers.SerializerMethodField()
    upload = serializers.SerializerMethodField()

    class Meta:
        model = Source
        read_only_fields = ["checked", "next_check", "failures", "error"]
        fields = [
            *["id", "url", "name", "every_minutes", "header_name", "header_value", "username", "password"],
            *["forget_credentials", "credentials", "user", "record", "state", "checking", "upload", *read_only_fields],
        ]

    def get_checking(self, source: Source) -> bool:
        return is_being_checked(source)

    def get_upload(self, source: Source) -> str | None:
        """The last one that it made."""
        last = max(filter(None, [source.upload, source.doubted_upload]), key=lambda one: one.pk, default=None)
        return link("api-upload", source.dataset.slug, last.uuid) if last else None


class FollowedFilesSerializer(serializers.ModelSerializer[Source]):
    files = texts("Their download addresses. Without this, all are followed.")

    class Meta:
        model = Source
        fields = ["files", "every_minutes"]


class Sources(ListAPIView[Source]):
    serializer_class = SourceSerializer

    def get_queryset(self) -> QuerySet[Source]:
        return sources.sources_of(self.request.user, self.kwargs["slug"])

    @extend_schema(responses={201: SourceSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Follow an address. The first check starts at once."""
        sources.sources_of(request.user, slug)  # before the body is read
        source = sources.add_source(signed_in(request), slug, **validated(SourceSerializer, request))
        return Response(SourceSerializer(source).data, 201, headers={"Location": link("api-source", slug, source.pk)})


class OneSource(APIView):
    serializer_class = SourceSerializer

    def get(self, request: Request, slug: str, pk: int) -> Response:
        return Response(SourceSerializer(sources.find_source(request.user, slug, pk)).data)

    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Change it, take it over, and check it. Another origin drops the stored credentials."""
        sources.find_source(request.user, slug, pk)
        changes = validated(SourceSerializer, request, partial=True)
        return Response(SourceSerializer(sources.edit_source(signed_in(request), slug, pk, **changes)).data)

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        """Stop following it. Its versions stay."""
        sources.remove_source(signed_in(request), slug, pk)
        return Response(status=204)


class Check(APIView):
    @extend_schema(request=None, responses={202: SourceSerializer})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Check it now. Ask for the source until `checking` is false."""
        return Response(SourceSerializer(sources.check_now(signed_in(request), slug, pk)).data, 202)


class FollowedCopy(APIView):
    @extend_schema(request=FollowedFilesSerializer, responses={201: DatasetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a private dataset of your own that follows this harvested one's files."""
        find_dataset(user := signed_in(request), slug)
        dataset = sources.follow_record(user, slug, **validated(FollowedFilesSerializer, request))
        return Response(DatasetSerializer(dataset).data, 201, headers={"Location": link("api-dataset", dataset.slug)})


urlpatterns = [
    path("", Sources.as_view(), name="api-sources"),
    path("copy/", FollowedCopy.as_view(), name="api-followed-copy"),
    path("<int:pk>/", OneSource.as_view(), name="api-source"),
    path("<int:pk>/check/", Check.as_view(), name="api-source-check"),
]
