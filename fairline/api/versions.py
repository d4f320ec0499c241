from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Count, QuerySet, prefetch_related_objects
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer
from fairline.api.fields import validated
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import absolute, link
from fairline.catalogue.lookups import find_version, served_files, visible_comparison, with_details
from fairline.catalogue.models import Comparison, Version, VersionFile
from fairline.catalogue.models.files import NamedFile
from fairline.catalogue.services.lineage import overrule_relation
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.catalogue.streams.cuts import has_readings, period_files
from fairline.errors import InputError
from fairline.phrases import listed
from fairline.plain import Json
from fairline.provenance.citations import STYLES, csl_item
from fairline.provenance.records import FILES_IN_DETAIL


class FileSerializer(serializers.Serializer[Any]):
    """Documents what `describe_file` returns."""

    name = serializers.CharField()
    size = serializers.IntegerField()
    media_type = serializers.CharField()
    sha256 = serializers.CharField(required=False)
    download_url = serializers.URLField(required=False)
    profile_url = serializers.URLField(required=False)


def describe_file(file: NamedFile, download_url: str | None) -> Json:
    described = {"name": file.name, "size": file.file.size, "media_type": file.media_type}
    if download_url:
        described |= {
            "sha256": file.file.sha256,
            "download_url": download_url,
            "profile_url": f"{download_url}/profile/",
        }
    return described


def describe_files(files: Iterable[VersionFile], access: int) -> list[Json]:
    return [describe_file(file, absolute(file.download_path) if access >= Access.DATA else None) for file in files]


def describe_comparison(comparison: Comparison) -> Json:
    """As `fairline compare --json` gives it for the table that changed most, with every file's change added."""
    labels = {"relation": comparison.relation, "bump": comparison.bump, "summary": comparison.summary}
    return comparison.deciding_table | labels | {"old_version": comparison.old.number, "files": comparison.files}


class VersionSerializer(serializers.ModelSerializer[Version]):
    url = serializers.SerializerMethodField()
    previous = serializers.CharField(source="previous.number", allow_null=True, read_only=True)
    relation = serializers.SerializerMethodField()
    bump = serializers.SerializerMethodField()
    summary = serializers.SerializerMethodField()
    comparison_url = serializers.SerializerMethodField()
    files = serializers.SerializerMethodField()
    stream = serializers.SerializerMethodField()

    class Meta:
        model = Version
        fields = [
            *["number", "url", "state", "released", "previous", "relation", "bump", "summary", "comparison_url"],
            *["license", "creators", "doi", "withdrawn_because", "files", "stream"],
        ]

    def get_url(self, version: Version) -> str:
        return link("api-version", version.dataset.slug, version.number)

    def get_relation(self, version: Version) -> str | None:
        return version.relation or None

    def get_bump(self, version: Version) -> str | None:
        return version.bump or None

    def get_summary(self, version: Version) -> str | None:
        return comparison.summary if (comparison := visible_comparison(version)) else None

    def get_comparison_url(self, version: Version) -> str | None:
        return link("api-comparison", version.dataset.slug, version.number) if visible_comparison(version) else None

    def get_stream(self, version: Version) -> Json | None:
        """A stream's version stands for all readings up to it, though its `period_files` have only the newest."""
        if not has_readings(version):
            return None
        return {
            "readings_url": f"{link('api-readings', version.dataset.slug)}?version={version.number}",
            "period_files": [file.name for file in period_files(version)],
        }

    @extend_schema_field(FileSerializer(many=True))
    def get_files(self, version: Version) -> list[Json] | None:
        prefetch_related_objects([version], served_files())
        return describe_files(version.files.all(), version.dataset.access)


class ListedVersionSerializer(VersionSerializer):
    @extend_schema_field(FileSerializer(many=True, allow_null=True))
    def get_files(self, version: Version) -> list[Json] | None:
        """Null for a version with over 100 files. Its own address has them all."""
        return None if version.pk in self.context["crowded"] else super().get_files(version)


class Versions(ListAPIView[Version]):
    """A dataset's versions, the newest first."""

    serializer_class = ListedVersionSerializer
    crowded: Collection[int] = ()

    def get_queryset(self) -> QuerySet[Version]:
        versions = find_dataset(self.request.user, self.kwargs["slug"]).versions
        return versions.select_related("previous", "comparison").defer("comparison__files")

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset) or []
        counted = VersionFile.objects.filter(version__in=page, version__state=Version.State.RELEASED).values("version")
        self.crowded = set(counted.alias(n=Count("pk")).filter(n__gt=FILES_IN_DETAIL).values_list("version", flat=True))
        prefetch_related_objects([version for version in page if version.pk not in self.crowded], served_files())
        return page

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "crowded": self.crowded}


class OneVersion(APIView):
    serializer_class = VersionSerializer

    def get(self, request: Request, slug: str, number: str) -> Response:
        """One version. `latest` stands for the newest."""
        return Response(VersionSerializer(find_version(request.user, slug, number)).data)


class RelationSerializer(serializers.Serializer[Any]):
    relation = serializers.CharField()
    reason = serializers.CharField()


class VersionRelation(APIView):
    @extend_schema(request=RelationSerializer, responses=VersionSerializer)
    def put(self, request: Request, slug: str, number: str) -> Response:
        """Overrule the relation to the previous version. The number stays, and so does the measured relation."""
        user, given = maintainer(request, slug), validated(RelationSerializer, request)
        return Response(VersionSerializer(overrule_relation(user, slug, number, **given)).data)


class WithdrawalSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000, help_text="It is shown on the tombstone.")


class Withdrawal(APIView):
    @extend_schema(request=WithdrawalSerializer, responses=VersionSerializer)
    def post(self, request: Request, slug: str, number: str) -> Response:
        """Stop serving a version. This cannot be undone."""
        ended = withdraw_version(maintainer(request, slug), slug, number, **validated(WithdrawalSerializer, request))
        return Response(VersionSerializer(with_details(ended.dataset.versions.all()).get(pk=ended.pk)).data)


class Citation(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("style", str, enum=list(STYLES))],
        responses={
            (200, style.media_type): {"type": "array" if style.media_type.endswith("json") else "string"}
            for style in STYLES.values()
        },
    )
    def get(self, request: Request, slug: str, number: str) -> HttpResponse:
        """A citation of exactly this version."""
        item = csl_item(find_version(request.user, slug, number))
        if not (style := STYLES.get(request.query_params.get("style", "apa"))):
            raise InputError(f"style must be one of {listed(STYLES)}.")
        headers = {"Content-Disposition": f'inline; filename="{item["id"]}.{style.suffix}"'}
        return HttpResponse(style.write(item), f"{style.media_type}; charset=utf-8", headers=headers)
