from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.files import FORMAT, TABLE
from fairline.api.tables import ROW_PARAMETERS, converted, next_page
from fairline.api.versions import describe_comparison
from fairline.catalogue import rates
from fairline.catalogue.services.baselines import score_movement
from fairline.catalogue.services.comparisons import Changes, changed_rows, changes_since, find_comparison
from fairline.plain import plain
from fairline.tables.query import RowQuery

WITH = OpenApiParameter("with", str, description="The version to compare with. The default is the previous one.")
PAIR = OpenApiParameter("pair", int, description="Which of the compared tables, counted from 0.")
CHANGE = OpenApiParameter("change", str, enum=["changed", "added", "removed"])
SINCE = OpenApiParameter("since", str, required=True, description="The version that you have.")
_ROWS = {200: OpenApiTypes.OBJECT, (200, "*/*"): OpenApiTypes.BINARY, 202: OpenApiTypes.OBJECT}


class OneComparison(APIView):
    @extend_schema(parameters=[WITH], responses={200: OpenApiTypes.OBJECT, 202: OpenApiTypes.OBJECT})
    def get(self, request: Request, slug: str, number: str) -> Response:
        """How this version differs from another. The first time, the answer is 202: ask again."""
        _, comparison = find_comparison(request.user, slug, number, request.query_params.get("with", ""))
        if comparison.error:
            return Response({"state": "failed", "error": comparison.error})
        if not comparison.relation:
            return _processing()
        return Response(describe_comparison(comparison) | {"state": "ready", "baseline": score_movement(comparison)})


class ChangedRows(APIView):
    @extend_schema(parameters=[WITH, PAIR, CHANGE, FORMAT, *ROW_PARAMETERS[:2]], responses=_ROWS)
    def get(self, request: Request, slug: str, number: str) -> HttpResponseBase:
        """A page of the rows that differ; or, with `format`, all of them as a file."""
        asked = request.query_params
        _, comparison = find_comparison(request.user, slug, number, asked.get("with", ""))
        if not comparison.relation and not comparison.error:
            return _processing()
        found = changed_rows(comparison, asked.get("pair", ""), asked.get("change", ""), *_window(request))
        return _rows_response(request, found, slug)


class ChangesSince(APIView):
    @extend_schema(parameters=[SINCE, TABLE, FORMAT, *ROW_PARAMETERS[:2]], responses=_ROWS)
    def get(self, request: Request, slug: str, number: str, name: str) -> HttpResponseBase:
        """Only the rows of this file that were added, changed or removed since another version. 202: ask again."""
        asked = request.query_params
        since = asked.get("since") or number
        found = changes_since(request.user, slug, number, name, asked.get("table"), since, *_window(request))
        return _processing() if found is None else _rows_response(request, found, slug)


def _processing() -> Response:
    return Response({"state": "processing"}, 202, headers={"Retry-After": "1"})


def _window(request: Request) -> tuple[int, int | None]:
    query = RowQuery.parse(request.query_params)
    if not request.query_params.get("format"):
        return query.offset, query.limit
    rates.spend(request, "conversions")
    return 0, None


def _rows_response(request: Request, found: Changes, slug: str) -> HttpResponseBase:
    from fairline.versioning.diff.changes import changes_table

    table = changes_table(found.sides, found.index)
    if wanted := request.query_params.get("format"):
        return converted(table, f"{slug}-changes.{wanted}")
    following = next_page(request, RowQuery.parse(request.query_params), found.count)
    return Response({"count": found.count, "next": following, "results": plain(table.to_polars().to_dicts())})
