"""Tables as responses: a page of rows, or a file in another format."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from fairline.catalogue.links import absolute
from fairline.catalogue.models.files import media_type_of
from fairline.plain import plain
from fairline.tables.limits import check_limit
from fairline.tables.query import MOST_ROWS, RowQuery

if TYPE_CHECKING:
    from fairline.tables.table import Table

# A workbook is written cell by cell while the request waits.
MAX_WORKBOOK_CELLS = 3_000_000
ROW_PARAMETERS = [
    OpenApiParameter("offset", int),
    OpenApiParameter("limit", int, description=f"At most {MOST_ROWS}."),
    OpenApiParameter("sort", str, description=f"A column. To filter, add where.COLUMN. {RowQuery.__doc__}"),
    OpenApiParameter("order", str, enum=["asc", "desc"]),
    OpenApiParameter("column", str, many=True, description="Only these columns."),
]


def attachment(content: IO[bytes], name: str) -> FileResponse:
    # Uploaded HTML and SVG must never run.
    headers = {"Cache-Control": "private, no-cache", "Content-Security-Policy": "sandbox"}
    return FileResponse(content, as_attachment=True, filename=name, content_type=media_type_of(name), headers=headers)


def converted(table: "Table", name: str) -> FileResponse:
    from fairline.tables.writing import writer_for

    suffix = name.rpartition(".")[2].lower()
    if suffix == "xlsx":
        check_limit(table.cells, MAX_WORKBOOK_CELLS, "the cells of an xlsx download")
    with TemporaryDirectory(prefix="fairline-") as folder:
        writer_for(suffix)(table, path := Path(folder, "table"))
        return attachment(path.open("rb"), name)  # an open file outlives its folder


def page_of_rows(table: "Table", request: Request) -> Response:
    from fairline.tables.browse import browse

    query = RowQuery.parse(request.query_params)
    page = browse(table, query)
    paging = {"count": page.count, "next": next_page(request, query, page.count)}
    return Response(paging | {"row_numbers": page.numbers, "results": plain(page.rows.to_dicts())})


def next_page(request: Request, query: RowQuery, count: int) -> str | None:
    end = query.offset + query.limit
    return replace_query_param(absolute(request.get_full_path()), "offset", end) if end < count else None
