from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer, signed_in
from fairline.api.fields import texts, validated
from fairline.catalogue.access import Access, find_dataset, organisations_for
from fairline.catalogue.links import dataset_link
from fairline.catalogue.models import Dataset
from fairline.catalogue.outlines import outline_of
from fairline.catalogue.search import SORTS, Found, Search, related_to
from fairline.catalogue.search.entries import FACETS
from fairline.catalogue.services.datasets import DATA_FIELDS, EDITABLE, create_dataset, edit_dataset
from fairline.catalogue.suggestions import suggest_metadata
from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.plain import plain
from fairline.provenance.fair import assess

_SEARCH = [
    OpenApiParameter("q", str, description="Words to search for."),
    *(OpenApiParameter(name, str, many=True, description="Only datasets with this value.") for name in FACETS),
    *(OpenApiParameter(name, int, description="A year that the data must reach.") for name in ("from", "until")),
    OpenApiParameter("sort", str, enum=list(SORTS)),
]


class CreatorSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200, help_text="Best as Family, Given.")
    orcid = serializers.CharField(max_length=50, required=False)
    affiliation = serializers.CharField(max_length=200, required=False)


class ContactSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=200)
    email = serializers.EmailField()


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    url = serializers.SerializerMethodField()
    page_url = serializers.SerializerMethodField()
    versions_url = serializers.SerializerMethodField()
    organisation = serializers.CharField(source="organisation.slug", required=False)
    latest = serializers.CharField(source="latest.number", read_only=True, allow_null=True)
    license = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="An SPDX identifier.")
    doi = serializers.CharField(max_length=200, required=False, allow_blank=True)
    creators = serializers.ListField(child=CreatorSerializer(), max_length=1000, required=False)
    contacts = serializers.ListField(child=ContactSerializer(), max_length=20, required=False)
    area = serializers.ListField(child=serializers.FloatField(), required=False, help_text="West, south, east, north.")
    keywords = texts()
    themes = texts("Codes of the EU's data themes, such as ENVI.")
    languages = texts("The EU's codes, such as ENG.")
    documentation = texts("Addresses of pages about the data.")
    standards = texts("Addresses of standards that it follows.")
    references = texts("Addresses of publications that use it.")
    legislation = texts("Addresses of laws that require it.")
    units = serializers.DictField(child=serializers.CharField(max_length=100), required=False)
    column_notes = serializers.DictField(child=serializers.CharField(max_length=2000), required=False)
    reading_options = serializers.DictField(required=False)
    rules = serializers.DictField(required=False, help_text="A Frictionless Table Schema.")
    standing_recipe = serializers.JSONField(required=False, help_text="A recipe to run on every uploaded table.")

    class Meta:
        model = Dataset
        fields = [
            *["slug", "uuid", "url", "page_url", "versions_url", "organisation", "latest", "created", "modified"],
            *EDITABLE,
            "remote",
        ]
        read_only_fields = ["remote", "modified"]

    def get_url(self, dataset: Dataset) -> str:
        return dataset_link("api-dataset", dataset.slug)

    def get_page_url(self, dataset: Dataset) -> str:
        return dataset_link("dataset", dataset.slug)

    def get_versions_url(self, dataset: Dataset) -> str:
        return dataset_link("api-versions", dataset.slug)

    def to_representation(self, instance: Dataset) -> dict[str, Any]:
        hidden = DATA_FIELDS if instance.access < Access.DATA else ()
        return {name: value for name, value in super().to_representation(instance).items() if name not in hidden}


# Making a serializer's fields takes far longer than using them.
describe_dataset = DatasetSerializer().to_representation


class Datasets(ListAPIView[Dataset]):
    serializer_class = DatasetSerializer

    @extend_schema(parameters=_SEARCH)
    def get(self, request: Request) -> Response:
        """Search the datasets that you may see. The answer also has `facets`, with their counts."""
        found = Found(request.user, Search.parse(request.query_params))
        page: list[Dataset] = self.paginate_queryset(found) or []  # type: ignore[arg-type]
        response = self.get_paginated_response([describe_dataset(dataset) for dataset in page])
        response.data["facets"] = found.facets()
        return response

    @extend_schema(responses={201: DatasetSerializer})
    def post(self, request: Request) -> Response:
        """Create a dataset. It is private unless you say otherwise."""
        metadata = validated(DatasetSerializer, request)
        if wanted := metadata.get("organisation"):
            metadata["organisation"] = organisations_for(request.user).filter(**wanted).first()
            if metadata["organisation"] is None:
                raise InputError(f"There is no organisation {quoted(wanted['slug'])}.")
        dataset = create_dataset(signed_in(request), **metadata)
        return Response(describe_dataset(dataset), 201, headers={"Location": dataset_link("api-dataset", dataset.slug)})


class OneDataset(APIView):
    serializer_class = DatasetSerializer

    def get(self, request: Request, slug: str) -> Response:
        return Response(describe_dataset(find_dataset(request.user, slug)))

    def patch(self, request: Request, slug: str) -> Response:
        """Change a dataset's metadata. Released versions keep the licence and creators that they had."""
        user, metadata = maintainer(request, slug), validated(DatasetSerializer, request, partial=True)
        if metadata.pop("organisation", None) not in (None, {"slug": find_dataset(user, slug).organisation.slug}):
            raise InputError("A dataset cannot move to another organisation.")
        return Response(describe_dataset(edit_dataset(user, slug, **metadata)))


class Related(APIView):
    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Listed datasets with the same rare words in their titles and keywords."""
        return Response([describe_dataset(one) for one in related_to(find_dataset(request.user, slug))])


@extend_schema(responses=OpenApiTypes.OBJECT)
class Fairness(APIView):
    def get(self, request: Request, slug: str) -> Response:
        """The FAIR score, its checks, and the next thing to fix."""
        dataset = find_dataset(request.user, slug)
        return Response(plain(assess(dataset, dataset.latest)))


@extend_schema(responses=OpenApiTypes.OBJECT)
class Columns(APIView):
    def get(self, request: Request, slug: str) -> Response:
        """The latest version's columns, row count and quality score. A restricted dataset may list these."""
        dataset = find_dataset(request.user, slug)
        return Response(plain(outline_of(dataset, dataset.latest)) or {"rows": None, "score": None, "columns": []})


@extend_schema(responses=OpenApiTypes.OBJECT)
class Suggestions(APIView):
    def get(self, request: Request, slug: str) -> Response:
        """Metadata read off the files: a title, keywords, units, the time span and the area."""
        return Response(suggest_metadata(request.user, slug))
