"""Liveness, readiness and Prometheus metrics."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from http import HTTPMethod
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db.models import Count, Min, QuerySet, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from fairline.catalogue.access import reads_everything
from fairline.catalogue.changelog import last_number
from fairline.catalogue.models import Dataset, File, Job, Upload
from fairline.catalogue.search.index import is_ready
from fairline.frontend.middleware import Handler
from fairline.logs import route_of

_REQUESTS = Histogram(
    "fairline_request_seconds",
    "The time to the start of an answer.",
    ["method", "route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=None,
)
_PROBES: dict[str, Callable[[], bool]] = {
    "database": lambda: last_number() >= 0,
    "store": lambda: not default_storage.exists("readiness-probe"),
    "search": is_ready,
}


def timing(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started, response = time.perf_counter(), get_response(request)
        method = request.method if request.method in HTTPMethod.__members__ else "other"
        if _room_for_metrics():
            _REQUESTS.labels(method, route_of(request), response.status_code).observe(time.perf_counter() - started)
        return response

    return middleware


def _room_for_metrics() -> bool:
    """They are kept in a mapped file, and writing to one on a full disk kills the process."""
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    return not folder or shutil.disk_usage(folder).free > 1_000_000


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """It asks nothing of other services: restarting this process would not bring those back."""
    return JsonResponse({"status": "ok"})


@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    found = {name: _passes(probe) for name, probe in _PROBES.items()}
    return JsonResponse(found, status=200 if all(found.values()) else 503)


def _passes(probe: Callable[[], bool]) -> bool:
    try:
        return probe()
    except Exception:  # each service's client has errors of its own
        return False


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not reads_everything(request.user):
        raise PermissionDenied("The metrics are for the site's administrators.")
    registry = CollectorRegistry()
    registry.register(_Catalogue())
    if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)


class _Catalogue(Collector):
    """Read from the database, so that these cover every worker on every host."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        due = Job.objects.exclude(state=Job.State.DONE).filter(not_before__lte=now)
        oldest = due.filter(state=Job.State.QUEUED).aggregate(since=Min("not_before"))["since"] or now
        stored = File.objects.aggregate(size=Sum("size"))["size"] or 0
        yield _counted("jobs", "Jobs that are due, running or failed.", due, "kind", "state")
        yield _counted("uploads", "Uploads by state.", Upload.objects.all(), "state")
        yield _counted("datasets", "Datasets by visibility.", Dataset.objects.all(), "visibility")
        yield GaugeMetricFamily("fairline_queue_seconds", "The oldest due job's wait.", (now - oldest).total_seconds())
        yield GaugeMetricFamily("fairline_file_bytes", "The size of all uploaded files.", stored)


def _counted(name: str, meaning: str, rows: QuerySet[Any], *labels: str) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"fairline_{name}", meaning, labels=labels)
    for *values, count in rows.order_by().values_list(*labels).annotate(Count("pk")):
        family.add_metric(values, count)
    return family
