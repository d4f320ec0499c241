from typing import Any
from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.uploads import UploadSerializer, accepted
from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.models import Preview
from fairline.catalogue.services.recipes import find_preview, start_preview, start_run
from fairline.plain import Json


class TrialSerializer(serializers.Serializer[Any]):
    recipe = serializers.JSONField(help_text="A list of steps, a map with `steps`, or either as YAML text.")
    file = serializers.CharField(required=False, help_text="By default, the first that has a table.")
    table = serializers.CharField(required=False)


class RunSerializer(TrialSerializer):
    title = serializers.CharField(required=False, help_text="Make a new dataset of this title, not a new version.")


class Operations(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The operations that a recipe can use, each with the JSON schema of its parameters."""
        from fairline.toolkit.operations import describe_operations

        return Response({"operations": describe_operations()})


class Runs(APIView):
    @extend_schema(request=RunSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, number: str) -> Response:
        """Run a recipe on one of this version's tables. The answer is an upload like any other."""
        find_dataset(request.user, slug, Access.DATA)
        return accepted(start_run(signed_in(request), slug, number, **validated(RunSerializer, request)))


def _describe(preview: Preview, slug: str) -> Json:
    return {
        "url": link("api-preview", slug, preview.uuid),
        "state": preview.state,
        "error": preview.error,
        "result": preview.result,
    }


class Previews(APIView):
    @extend_schema(request=TrialSerializer, responses={202: OpenApiTypes.OBJECT})
    def post(self, request: Request, slug: str, number: str) -> Response:
        """Try a recipe on the start of a table, changing nothing."""
        find_dataset(request.user, slug, Access.DATA)
        rates.spend(request, "previews")
        preview = start_preview(signed_in(request), slug, number, **validated(TrialSerializer, request))
        return Response(_describe(preview, slug), 202)


class OnePreview(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(_describe(find_preview(request.user, slug, uuid), slug))
