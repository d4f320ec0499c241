"""Baseline models and synthetic samples."""

from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer, signed_in
from fairline.api.fields import validated
from fairline.api.tables import attachment
from fairline.catalogue import rates
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import absolute, link
from fairline.catalogue.models import Baseline, SyntheticSample
from fairline.catalogue.services import baselines, samples
from fairline.errors import ConflictError
from fairline.plain import Json

_FILE = {(200, "*/*"): OpenApiTypes.BINARY}


class InputSerializer(serializers.Serializer[Any]):
    file = serializers.CharField(required=False, help_text="By default, the one with the largest table.")
    table = serializers.CharField(required=False)


class NewBaselineSerializer(InputSerializer):
    search = serializers.DictField(help_text="`target`, and any other settings of `fairline baseline`.")
    version = serializers.CharField(required=False, help_text="By default, the latest.")


class NewSampleSerializer(InputSerializer):
    parameters = serializers.DictField(required=False, help_text="Those of the operation `synthesise`.")
    seed = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1, help_text="By default, random.")


def _describe(result: Baseline | SyntheticSample, route: str) -> Json:
    described = {
        "id": result.uuid,
        "url": link(route, result.dataset.slug, result.uuid),
        "state": result.state,
        "version": result.version.number,
        "created": result.created,
        "download": None,
    }
    if result.parts:
        file = {"name": result.name, "size": result.size, "sha256": result.sha256}
        described["download"] = file | {"url": absolute(result.download_path)}
    if result.dataset.access >= Access.DATA:
        described |= {"file": result.source, "table": result.source_table}
        described |= {"error": result.error, "report": result.report, "cost": result.cost}
    return described


def _describe_baseline(baseline: Baseline) -> Json:
    checks = [
        {"version": check.version.number, "state": check.state, "error": check.error} | (check.report or {})
        for check in baseline.checks.all()
    ]
    own = {"shared": baseline.shared, "search": baseline.parameters, "checks": checks}
    return _describe(baseline, "api-baseline") | own


def _describe_sample(sample: SyntheticSample) -> Json:
    described = _describe(sample, "api-sample") | {"synthetic": True, "offered": sample.offered, "rows": sample.rows}
    if sample.dataset.access >= Access.MAINTAIN:
        described |= {name: getattr(sample, name) for name in ("parameters", "seed", "objections", "first_rows")}
    return described


def _rationed(serializer: type[InputSerializer], request: Request) -> Json:
    """The body of a request to train something, which counts against the caller's limit."""
    rates.spend(request, "models")
    return validated(serializer, request)


def _download(result: Baseline | SyntheticSample) -> HttpResponseBase:
    if not result.parts:
        raise ConflictError(result.error or "It is not finished yet.")
    return attachment(default_storage.open(result.parts[0]), result.name)


class Baselines(APIView):
    @extend_schema(operation_id="datasets_baselines_list", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        """The dataset's baselines and your own, the newest first."""
        found = baselines.baselines_of(request.user, find_dataset(request.user, slug, Access.DATA))
        return Response({"results": [_describe_baseline(one) for one in found]})

    @extend_schema(request=NewBaselineSerializer, responses={202: OpenApiTypes.OBJECT})
    def post(self, request: Request, slug: str) -> Response:
        """Search for a model. A maintainer's becomes the dataset's; anyone else's is seen by them alone."""
        find_dataset(request.user, slug, Access.DATA)
        baseline = baselines.start_baseline(signed_in(request), slug, **_rationed(NewBaselineSerializer, request))
        return Response(_describe_baseline(baseline), 202)


class OneBaseline(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(_describe_baseline(baselines.find_baseline(request.user, slug, uuid)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Delete it, with its model. One that is under way stops."""
        find_dataset(request.user, slug, Access.DATA)
        baselines.delete_baseline(signed_in(request), slug, uuid)
        return Response(status=204)


class BaselineModel(APIView):
    @extend_schema(responses=_FILE)
    def get(self, request: Request, slug: str, uuid: UUID) -> HttpResponseBase:
        """The best model, as safetensors."""
        return _download(baselines.find_baseline(request.user, slug, uuid))


class Samples(APIView):
    @extend_schema(operation_id="datasets_samples_list", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        """The synthetic sample on offer. Maintainers also get those that are not."""
        found = samples.samples_of(find_dataset(request.user, slug))
        return Response({"results": [_describe_sample(one) for one in found]})

    @extend_schema(request=NewSampleSerializer, responses={202: OpenApiTypes.OBJECT})
    def post(self, request: Request, slug: str) -> Response:
        """Make a synthetic sample of a table of the latest version. Only maintainers see it until it is offered."""
        sample = samples.start_sample(maintainer(request, slug), slug, **_rationed(NewSampleSerializer, request))
        return Response(_describe_sample(sample), 202)


class OneSample(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(_describe_sample(samples.find_sample(request.user, slug, uuid)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Take it back, and delete it."""
        samples.delete_sample(maintainer(request, slug), slug, uuid)
        return Response(status=204)


class SampleOffer(APIView):
    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Let anyone who may find the dataset download it. One with `objections` is refused."""
        return Response(_describe_sample(samples.offer_sample(maintainer(request, slug), slug, uuid)))


class SampleFile(APIView):
    @extend_schema(responses=_FILE)
    def get(self, request: Request, slug: str, uuid: UUID) -> HttpResponseBase:
        """The made-up rows, as CSV."""
        return _download(samples.find_sample(request.user, slug, uuid))


urlpatterns = [
    path("baselines/", Baselines.as_view(), name="api-baselines"),
    path("baselines/<uuid:uuid>/", OneBaseline.as_view(), name="api-baseline"),
    path("baselines/<uuid:uuid>/model/", BaselineModel.as_view(), name="api-baseline-model"),
    path("samples/", Samples.as_view(), name="api-samples"),
    path("samples/<uuid:uuid>/", OneSample.as_view(), name="api-sample"),
    path("samples/<uuid:uuid>/offer/", SampleOffer.as_view(), name="api-sample-offer"),
    path("samples/<uuid:uuid>/file/", SampleFile.as_view(), name="api-sample-file"),
]
