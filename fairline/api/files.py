"""Downloads and profiles, for the files of versions and of uploads alike."""

from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.downloads import download_response
from fairline.api.tables import ROW_PARAMETERS, page_of_rows
from fairline.catalogue import rates
from fairline.catalogue.lookups import find_file, find_table, find_upload
from fairline.catalogue.models import Copy, UploadFile, VersionFile
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.queries import run_sql
from fairline.catalogue.services.review import copies_of
from fairline.catalogue.services.usage import downloads_of

TABLE = OpenApiParameter("table", str, description="A sheet or a member of an archive. The default is the first.")
FORMAT = OpenApiParameter("format", str, enum=["csv", "tsv", "parquet", "jsonl", "xlsx"])


def find_either(
    request: Request, slug: str, name: str, number: str = "", uuid: UUID | None = None, which: str = "current"
) -> VersionFile | UploadFile | Copy:
    if uuid is None:
        return find_file(request.user, slug, number, name)
    upload = find_upload(request.user, slug, uuid)
    if which == "copy":
        return get_object_or_404(copies_of(upload).filter(name=name)[:1])
    files = (
        upload.files.filter(superseded=True, made=False)
        if which == "original"
        else upload.files.filter(superseded=False)
    )
    return get_object_or_404(files.filter(name=name)[:1])


class Download(APIView):
    @extend_schema(
        parameters=[FORMAT, TABLE, *ROW_PARAMETERS[2:]],
        responses={(status, "*/*"): OpenApiTypes.BINARY for status in (200, 206)},
    )
    def get(self, request: Request, **address: str) -> HttpResponseBase:
        """The file, byte for byte as it was uploaded; or, with `format`, one of its tables as it was read."""
        return download_response(request, find_either(request, **address))  # type: ignore[arg-type]


class TableRows(APIView):
    @extend_schema(parameters=[TABLE, *ROW_PARAMETERS], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, **address: str) -> Response:
        """A page of a table's rows."""
        file = find_either(request, **address)  # type: ignore[arg-type]
        return page_of_rows(open_table(find_table(file.reading, request.query_params.get("table"))), request)


@extend_schema_view(get=extend_schema(parameters=[TABLE], responses=OpenApiTypes.OBJECT))
class Profile(APIView):
    def get(self, request: Request, **address: str) -> Response:
        """A table's profile, as `fairline profile --json` gives it, with the rows that the checks marked."""
        file = find_either(request, **address)  # type: ignore[arg-type]
        table = find_table(file.reading, request.query_params.get("table"))
        tables = list(table.reading.tables.values_list("name", flat=True))
        marks = list(table.marks.values("kind", "column", "count", "rows"))
        return Response(table.profile | {"table": table.name, "tables": tables, "marks": marks})


class Sql(APIView):
    @extend_schema(parameters=[TABLE, OpenApiParameter("query", str, required=True)], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, **address: str) -> Response:
        """Run one SELECT in DuckDB's dialect on a table, which is called `data`."""
        file = find_either(request, **address)  # type: ignore[arg-type]
        table = find_table(file.reading, request.query_params.get("table"))
        rates.spend(request, "SQL queries")
        return Response(run_sql(table, request.query_params.get("query", "")))


class DownloadCounts(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        """How often the files were downloaded: in all, by version, and on each of the last 90 days."""
        return Response(downloads_of(request.user, slug))
