"""The pages that tell of a dataset."""

from functools import partial
from typing import Any

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_version, visible_comparison
from fairline.catalogue.models import Dataset, StoredTable, Upload, Version, VersionFile
from fairline.catalogue.outlines import describe_column, outline_of
from fairline.catalogue.search import related_to
from fairline.catalogue.streams.cuts import has_readings
from fairline.frontend.snippets import snippets_for
from fairline.frontend.views.common import about, negotiated
from fairline.frontend.views.portals import EXPORTS
from fairline.frontend.views.streams import live_context
from fairline.provenance.citations import STYLES, csl_item
from fairline.provenance.fair import assess
from fairline.provenance.formats.schema_org import embedded
from fairline.provenance.formats.signposting import link_header
from fairline.provenance.formats.subject import Subject
from fairline.provenance.records import record_at
from fairline.provenance.renderings import dataset_document

_TABLES_SHOWN = 5
_COLUMNS_SHOWN = 200
_FILES_SHOWN = 50


@require_safe
def dataset(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug)

    def page() -> HttpResponse:
        latest = found.versions.filter(pk=found.latest_id or 0).select_related("previous", "comparison")
        return _overview(request, found, latest.defer("comparison__files").first())

    return negotiated(request, page, partial(dataset_document, found, request.user))


@require_safe
def version(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    found = find_version(request.user, slug, number)
    page = partial(_overview, request, found.dataset, found, exact=True)
    return negotiated(request, page, partial(dataset_document, found.dataset, request.user))


def _overview(request: HttpRequest, dataset: Dataset, version: Version | None, *, exact: bool = False) -> HttpResponse:
    record = record_at(dataset, version)
    subject = Subject(record, record.versions[0] if exact else None)
    context = about(dataset, "overview", version) | {
        "schema_org": embedded(subject),
        "fair": assess(dataset, version),
        "related": related_to(dataset, wait=False),
        "following": request.user.is_authenticated and dataset.follows.filter(user=request.user).exists(),
        "streaming": record.stream is not None,
    }
    if record.stream and not exact and dataset.access >= Access.DATA:
        context |= live_context(request, dataset)
    if version:
        context |= _of_version(dataset, version) | {"has_readings": record.stream and has_readings(version)}
    if dataset.access >= Access.MAINTAIN:
        context["open_uploads"] = dataset.uploads.filter(state__in=[Upload.State.HELD, Upload.State.PROCESSING])[:10]
    response = render(request, "frontend/overview.html", context)
    response["Link"] = link_header(subject)
    return response


def _of_version(dataset: Dataset, version: Version) -> dict[str, Any]:
    files, item = list(version.files.select_related("file")[:_FILES_SHOWN]), csl_item(version)
    found = version.files.aggregate(file_count=Count("pk"), size=Sum("file__size", default=0)) | {
        "files": files,
        "outline": outline_of(dataset, version),
        "comparison": visible_comparison(version),
        "citations": [(name, style.label, style.write(item)) for name, style in STYLES.items()],
    }
    if dataset.access >= Access.DATA and files:
        tables = found["tables"] = _tables(dataset, version, files)
        first = (tables[0]["file"], tables[0]["table"].name) if tables else (files[0], None)
        found["snippets"] = snippets_for(*first, needs_token=dataset.openness != Dataset.Visibility.PUBLIC)
    return found


def _tables(dataset: Dataset, version: Version, shown: list[VersionFile]) -> list[dict[str, Any]]:
    files = {file.reading_id: file for file in shown}
    tables = StoredTable.objects.filter(reading__in=files).defer("fingerprint").prefetch_related("marks")
    return [
        {
            "file": files[table.reading_id],
            "table": table,
            "columns": [
                column | describe_column(dataset, version, column["name"], column["type"])
                for column in table.profile["columns"][:_COLUMNS_SHOWN]
            ],
        }
        for table in tables[:_TABLES_SHOWN]
    ]


@require_safe
def metadata(request: HttpRequest, slug: str) -> HttpResponse:
    found = find_dataset(request.user, slug)
    addresses = {
        Dataset._meta.get_field(name).verbose_name: getattr(found, name)  # type: ignore[union-attr]
        for name in ("documentation", "standards", "references", "legislation")
    }
    context = {"fair": assess(found, found.latest), "addresses": addresses}
    offered = found.access if found.latest else Access.METADATA
    context["exports"] = {name: export.label for name, export in EXPORTS.items() if export.needs <= offered}
    if found.access >= Access.MAINTAIN:
        context["unregistered"] = found.registrations.exclude(error="")
    return render(request, "frontend/metadata.html", about(found, "metadata") | context)
