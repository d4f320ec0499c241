from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.lookups import search_datasets
from fairline.catalogue.models import Dataset, Organisation
from fairline.catalogue.services.datasets import create_dataset, edit_dataset, set_grant
from fairline.errors import InputError


class CreatorSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200)


class ContactSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200)
    email = serializers.EmailField()


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    url = serializers.SerializerMethodField()
    page_url = serializers.SerializerMethodField()
    versions_url = serializers.SerializerMethodField()
    organisation = serializers.SlugRelatedField(slug_field="slug", queryset=Organisation.objects.all(), required=False)
    license = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="An SPDX identifier.")
    keywords = serializers.ListField(child=serializers.CharField(max_length=100), max_length=100, required=False)
    creators = serializers.ListField(child=CreatorSerializer(), max_length=1000, required=False)
    contacts = serializers.ListField(child=ContactSerializer(), max_length=20, required=False)
    units = serializers.DictField(child=serializers.CharField(max_length=100), required=False)
    reading_options = serializers.DictField(required=False)
    rules = serializers.DictField(required=False, help_text="A Frictionless Table Schema.")
    standing_recipe = serializers.JSONField(required=False, help_text="A recipe to run on every uploaded table.")
    latest = serializers.CharField(source="latest.number", read_only=True, allow_null=True)

    # These name columns and values, so they are for those who may read the data.
    DATA_FIELDS = ("units", "reading_options", "rules", "standing_recipe")

    class Meta:
        model = Dataset
        fields = [
            *[
                "slug",
                "uuid",
                "url",
                "page_url",
                "versions_url",
                "title",
                "description",
                "license",
                "visibility",
            ],
            *[
                "organisation",
                "keywords",
                "creators",
                "contacts",
                "units",
                "reading_options",
                "latest",
                "created",
                "modified",
            ],
            *["rules", "hold_on_broken_rules", "hold_major_changes", "standing_recipe"],
        ]
        read_only_fields = ["modified"]

    def get_url(self, dataset: Dataset) -> str:
        return link("api-dataset", dataset.slug)

    def get_page_url(self, dataset: Dataset) -> str:
        return link("dataset", dataset.slug)

    def get_versions_url(self, dataset: Dataset) -> str:
        return link("api-versions", dataset.slug)

    def to_representation(self, instance: Dataset) -> dict[str, Any]:
        hidden = self.DATA_FIELDS if instance.access < Access.DATA else ()
        return {name: value for name, value in super().to_representation(instance).items() if name not in hidden}


def validated(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class Datasets(ListAPIView[Dataset]):
    serializer_class = DatasetSerializer

    def get_queryset(self) -> QuerySet[Dataset]:
        return search_datasets(self.request.user, self.request.query_params.get("q", ""))

    @extend_schema(parameters=[OpenApiParameter("q", str, description="Words to search for.")])
    def get(self, request: Request) -> Response:
        """The datasets that you may see, the most recently changed first."""
        return self.list(request)

    @extend_schema(responses={201: DatasetSerializer})
    def post(self, request: Request) -> Response:
        """Create a dataset. It is private unless you say otherwise."""
        dataset = create_dataset(signed_in(request), **validated(DatasetSerializer(data=request.data)))
        return Response(DatasetSerializer(dataset).data, 201, headers={"Location": link("api-dataset", dataset.slug)})


class OneDataset(APIView):
    serializer_class = DatasetSerializer

    def get(self, request: Request, slug: str) -> Response:
        return Response(DatasetSerializer(find_dataset(request.user, slug)).data)

    def patch(self, request: Request, slug: str) -> Response:
        """Change a dataset's metadata. Released versions keep the licence and creators that they had."""
        metadata = validated(DatasetSerializer(data=request.data, partial=True))
        if metadata.pop("organisation", None) not in (None, find_dataset(request.user, slug).organisation):
            raise InputError("A dataset cannot move to another organisation.")
        return Response(DatasetSerializer(edit_dataset(request.user, slug, **metadata)).data)


@extend_schema(request=None, responses={204: None})
class OneGrant(APIView):
    def put(self, request: Request, slug: str, username: str) -> Response:
        """Let a user read the dataset's data."""
        set_grant(request.user, slug, username, granted=True)
        return Response(status=204)

    def delete(self, request: Request, slug: str, username: str) -> Response:
        set_grant(request.user, slug, username, granted=False)
        return Response(status=204)
