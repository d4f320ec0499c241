from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.organisations import Administering
from fairline.catalogue.links import link
from fairline.catalogue.models import HarvestRun, HarvestSource
from fairline.catalogue.services import harvests


class HarvestRunSerializer(serializers.ModelSerializer[HarvestRun]):
    url = serializers.SerializerMethodField()
    state = serializers.CharField(read_only=True, help_text="queued, running, done, partial or failed.")

    class Meta:
        model = HarvestRun
        fields = ["id", "url", "state", "queued", "started", "finished", "kind", "error", "warning", *HarvestRun.COUNTS]

    def get_url(self, run: HarvestRun) -> str:
        return link("api-harvest-run", run.source.organisation.slug, run.source_id, run.pk)


class RecordProblemsSerializer(serializers.Serializer[Any]):
    record = serializers.CharField(allow_blank=True)
    title = serializers.CharField(allow_blank=True)
    problems = serializers.ListField(child=serializers.CharField())


class HarvestReportSerializer(HarvestRunSerializer):
    problems = RecordProblemsSerializer(many=True)

    class Meta(HarvestRunSerializer.Meta):
        fields = [*HarvestRunSerializer.Meta.fields, "problems"]


class HarvestSourceSerializer(serializers.ModelSerializer[HarvestSource]):
    last_run = HarvestRunSerializer(read_only=True, allow_null=True)

    class Meta:
        model = HarvestSource
        fields = ["id", "url", "every_hours", "private", "next_run", "last_run"]
        read_only_fields = ["next_run"]


class Sources(Administering, ListAPIView[HarvestSource]):
    serializer_class = HarvestSourceSerializer

    def get_queryset(self) -> QuerySet[HarvestSource]:
        return harvests.sources_of(self.request.user, self.kwargs["organisation"])

    @extend_schema(responses={201: HarvestSourceSerializer})
    def post(self, request: Request, organisation: str) -> Response:
        """Harvest a DCAT feed, a data.json or a CKAN portal. The first run starts at once."""
        harvests.sources_of(request.user, organisation)  # before the body is read
        source = harvests.add_source(signed_in(request), organisation, **validated(HarvestSourceSerializer, request))
        location = link("api-harvest-source", organisation, source.pk)
        return Response(HarvestSourceSerializer(source).data, 201, headers={"Location": location})


class OneSource(Administering):
    serializer_class = HarvestSourceSerializer

    def get(self, request: Request, organisation: str, pk: int) -> Response:
        return Response(HarvestSourceSerializer(harvests.find_source(request.user, organisation, pk)).data)

    def delete(self, request: Request, organisation: str, pk: int) -> Response:
        """Stop harvesting it. Its datasets become private, and return if it is added again."""
        harvests.remove_source(signed_in(request), organisation, pk)
        return Response(status=204)


class Runs(Administering, ListAPIView[HarvestRun]):
    serializer_class = HarvestRunSerializer

    def get_queryset(self) -> QuerySet[HarvestRun]:
        return harvests.find_source(self.request.user, **self.kwargs).runs.defer("problems")

    @extend_schema(request=None, responses={202: HarvestRunSerializer})
    def post(self, request: Request, organisation: str, pk: int) -> Response:
        """Run it now."""
        return Response(HarvestRunSerializer(harvests.run_source(signed_in(request), organisation, pk)).data, 202)


class OneRun(Administering):
    serializer_class = HarvestReportSerializer

    def get(self, request: Request, organisation: str, pk: int, run: int) -> Response:
        """A run's report, with each record's problems."""
        return Response(HarvestReportSerializer(harvests.find_run(request.user, organisation, pk, run)).data)


urlpatterns = [
    path("", Sources.as_view(), name="api-harvest-sources"),
    path("<int:pk>/", OneSource.as_view(), name="api-harvest-source"),
    path("<int:pk>/runs/", Runs.as_view(), name="api-harvest-runs"),
    path("<int:pk>/runs/<int:run>/", OneRun.as_view(), name="api-harvest-run"),
]
