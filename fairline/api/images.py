from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.pagination import Pages
from fairline.api.uploads import UploadSerializer, accepted
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_version
from fairline.catalogue.services import images

_FILE = "The collection's file. By default, the version's first."
_FILTERS = [
    OpenApiParameter("file", str, description=_FILE),
    OpenApiParameter("class", str),
    OpenApiParameter("split", str, enum=["train", "val", "test"]),
    OpenApiParameter("finding", str, description="A kind of finding, such as split_leak."),
    OpenApiParameter("page", int),
    OpenApiParameter("page_size", int),
]


class AugmentSerializer(serializers.Serializer[Any]):
    parameters = serializers.DictField(default=dict, help_text="Any of target, most_copies, flip, turn and seed.")
    file = serializers.CharField(required=False, help_text=_FILE)
    title = serializers.CharField(required=False, help_text="Make a new dataset of this title, not a new version.")


class Collections(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, number: str) -> Response:
        """The version's image collections, each with its classes, splits and findings."""
        files = images.collection_files(find_version(request.user, slug, number, Access.DATA))
        found = files.values_list("name", "reading__collection__profile")
        return Response({"collections": [{"file": name} | profile for name, profile in found]})


class Images(APIView):
    @extend_schema(parameters=_FILTERS, responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, number: str) -> Response:
        """A page of a collection's images, with their boxes, findings and thumbnails."""
        version, asked = find_version(request.user, slug, number, Access.DATA), request.query_params
        if (file := images.find_collection_file(version, asked.get("file"))) is None:
            return Response({"count": 0, "next": None, "previous": None, "results": []})
        collection, pages = file.reading.collection, Pages()
        page = pages.paginate_queryset(images.pictures_of(collection, asked), request)
        return pages.get_paginated_response(images.describe_pictures(collection, page or []))


class Augment(APIView):
    @extend_schema(request=AugmentSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, number: str) -> Response:
        """Balance a collection's training classes. The answer is an upload like any other."""
        find_dataset(request.user, slug, Access.DATA)
        return accepted(images.start_augment(signed_in(request), slug, number, **validated(AugmentSerializer, request)))


urlpatterns = [
    path("collections/", Collections.as_view(), name="api-collections"),
    path("images/", Images.as_view(), name="api-images"),
    path("images/augment/", Augment.as_view(), name="api-augment"),
]
