"""The pages about one table: its rows, SQL on them, and its quality."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from fairline.catalogue import rates
from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_table, find_version
from fairline.catalogue.models import StoredTable
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.queries import run_sql
from fairline.errors import InputError
from fairline.frontend.views.common import about
from fairline.tables.query import FILTER, RowQuery
from fairline.toolkit.report import report_fragment

_COLUMNS_AT_ONCE = 60
_TABLES_LISTED = 100


def table_context(request: HttpRequest, slug: str, number: str, tab: str) -> dict[str, Any]:
    """The table that `?file=` and `?table=` name, or else the version's first, and the others to choose from."""
    version = find_version(request.user, slug, number, Access.DATA)
    tables = StoredTable.objects.filter(reading__in=version.files.values("reading"))
    named = tables.values_list("reading", "name")[:_TABLES_LISTED]
    files = {file.reading_id: file for file in version.files.filter(reading__in={reading for reading, _ in named})}
    choices = [(files[reading], name) for reading, name in named]
    context = about(version.dataset, tab, version) | {"choices": choices}
    if choices:
        file = version.files.filter(name=request.GET.get("file")).first() or choices[0][0]
        context |= {"file": file, "table": find_table(file.reading, request.GET.get("table"))}
    return context


@require_safe
def quality(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    context = table_context(request, slug, number, "quality")
    if table := context.get("table"):
        context["report"] = report_fragment(table.profile)
    return render(request, "frontend/quality.html", context)


@require_safe
def data(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    context = table_context(request, slug, number, "data")
    if table := context.get("table"):
        start = int(text) if (text := request.GET.get("from", "")[:6]).isdecimal() else 0
        shown = table.profile["columns"][start : start + _COLUMNS_AT_ONCE]
        context["columns"] = [(column, request.GET.get(FILTER + column["name"], "")) for column in shown]
        context["formats"] = ("csv", "xlsx", "parquet", "jsonl")
        context["column_pages"] = range(0, len(table.columns), _COLUMNS_AT_ONCE)
        try:
            context |= _rows(table, RowQuery.parse(request.GET.dict()), shown)
        except InputError as error:
            context["error"] = str(error)
    return render(request, "frontend/data.html", context, status=400 if "error" in context else 200)


def _rows(table: StoredTable, query: RowQuery, columns: list[Any]) -> dict[str, Any]:
    from fairline.tables.browse import browse

    page = browse(open_table(table), query)
    cells = [[(column["type"], value) for value in page.rows.get_column(column["name"])] for column in columns]
    return paging(query, page.count) | {"rows": list(zip(page.numbers, zip(*cells, strict=True), strict=False))}


def paging(query: RowQuery, count: int) -> dict[str, Any]:
    end = min(count, query.offset + query.limit)
    previous = max(0, query.offset - query.limit) if query.offset else None
    return {"query": query, "count": count, "end": end, "previous": previous, "following": end if end < count else None}


@require_safe
def sql(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    context = table_context(request, slug, number, "data")
    context["query"] = request.GET.get("query", "")
    if context["query"] and (table := context.get("table")):
        rates.spend(request, "SQL queries")
        try:
            context["answer"] = run_sql(table, context["query"])
        except InputError as error:
            context["error"] = str(error)
    return render(request, "frontend/sql.html", context, status=400 if "error" in context else 200)
