from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.files import FORMAT
from fairline.api.tables import ROW_PARAMETERS, converted, next_page
from fairline.api.versions import describe_comparison
from fairline.catalogue.services.comparisons import changed_rows, find_comparison
from fairline.plain import plain
from fairline.tables.query import RowQuery

WITH = OpenApiParameter("with", str, description="The version to compare with. The default is the previous one.")
PAIR = OpenApiParameter("pair", int, description="Which of the compared tables, counted from 0.")
CHANGE = OpenApiParameter("change", str, enum=["changed", "added", "removed"])


class OneComparison(APIView):
    @extend_schema(parameters=[WITH], responses={200: OpenApiTypes.OBJECT, 202: OpenApiTypes.OBJECT})
    def get(self, request: Request, slug: str, number: str) -> Response:
        """How this version differs from another. The first time, the answer is 202: ask again."""
        _, comparison = find_comparison(request.user, slug, number, request.query_params.get("with", ""))
        if comparison.error:
            return Response({"state": "failed", "error": comparison.error})
        if not comparison.relation:
            return Response({"state": "processing"}, 202, headers={"Retry-After": "1"})
        return Response(describe_comparison(comparison) | {"state": "ready"})


class ChangedRows(APIView):
    @extend_schema(parameters=[WITH, PAIR, CHANGE, FORMAT, *ROW_PARAMETERS[:2]], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, number: str) -> HttpResponseBase:
        """A page of the rows that differ; or, with `format`, all of them as a file."""
        from fairline.versioning.diff.changes import changes_table

        asked = request.query_params
        _, comparison = find_comparison(request.user, slug, number, asked.get("with", ""))
        query, wanted = RowQuery.parse(asked.dict()), asked.get("format")
        window = (0, None) if wanted else (query.offset, query.limit)
        found = changed_rows(comparison, asked.get("pair", ""), asked.get("change", ""), *window)
        table = changes_table(found.sides, found.index)
        if wanted:
            return converted(table, f"{slug}-changes.{wanted}")
        results = plain(table.to_polars().to_dicts())
        return Response({"count": found.count, "next": next_page(request, query, found.count), "results": results})
