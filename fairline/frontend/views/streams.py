"""A stream's live chart, and the page on which it is managed."""

import json
import shlex
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_safe

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.models import Dataset, Stream
from fairline.catalogue.streams import configure_stream, find_stream, request_cut
from fairline.catalogue.streams.windows import newest_window
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.streams import ChecksForm, StreamForm, chosen_settings, shown_settings
from fairline.frontend.views.common import Actions, about, page_of, read_or_post, signed_in
from fairline.quality.online import Checks

_WINDOWS = {"200": 200, "1000": 1000, "10000": 10_000}
_SET_ASIDE_SHOWN = 20


def _stream_of(request: HttpRequest, dataset: Dataset) -> Stream | None:
    try:
        return find_stream(request.user, dataset.slug)
    except Http404:
        return None


def live_context(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    """What parts/live.html needs. The user must have access to the data."""
    from fairline.toolkit.report.live import live_chart

    if (stream := _stream_of(request, dataset)) is None:
        return {}
    size = _WINDOWS.get(request.GET.get("window", ""), 1000)
    window = newest_window(request.user, stream, request.GET.get("column", ""), request.GET.get("sensor", ""), size)
    context: dict[str, Any] = {"stream": stream, "window": window, "window_size": size, "sizes": _WINDOWS.values()}
    if window is None:
        return context
    interval = stream.interval_seconds or window.measures.get("interval_seconds")
    return context | {
        "chart": live_chart(window.column, window.readings, window.drifts, interval),
        "unit": dataset.units.get(window.column, ""),
        "precision": window.measures.get("precision", {}).get(window.column),
        "choice": urlencode({"column": window.column, "sensor": window.sensor, "window": size}),
    }


@require_safe
def live(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug, Access.DATA)
    template = "frontend/parts/live.html" if "HX-Request" in request.headers else "frontend/live.html"
    response = render(request, template, about(dataset, "live") | live_context(request, dataset))
    patch_vary_headers(response, ["HX-Request"])
    return response


@read_or_post
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    dataset, user = find_dataset(request.user, slug, Access.MAINTAIN), signed_in(request)
    stream, actions = _stream_of(request, dataset) or Stream(dataset=dataset), Actions(request)

    def set_up(**entered: Any) -> None:
        configure_stream(user, slug, **chosen_settings(stream, entered))

    def set_checks(**entered: Any) -> None:
        configure_stream(user, slug, checks={name: value for name, value in entered.items() if value not in (None, "")})

    actions.offer("settings", StreamForm, set_up, **shown_settings(stream))
    actions.offer("checks", ChecksForm, set_checks, **Checks.model_validate(stream.checks).model_dump())
    actions.offer("cut", Form, lambda: request_cut(user, slug))
    if actions.done:
        return redirect(actions.result or request.path)
    set_aside = page_of(request, stream.set_aside.all() if stream.pk else [], _SET_ASIDE_SHOWN)
    context = {"stream": stream, "actions": actions, "page": set_aside, "example": _example(stream)}
    context["set_aside"] = [(one, json.dumps(one.reading, ensure_ascii=False)) for one in set_aside]
    return render(request, "frontend/stream.html", about(dataset, "stream") | context)


def _example(stream: Stream) -> str:
    now = timezone.now().isoformat(timespec="seconds")
    reading: dict[str, object] = {stream.time_column or "time": now}
    reading |= {stream.sensor_column: "sensor-1"} if stream.sensor_column else {}
    reading |= dict.fromkeys(stream.value_columns[:3] or ["temperature"], 21)
    lines = [
        f"curl {shlex.quote(link('api-readings', stream.dataset.slug))}",
        '-H "Authorization: Bearer $FAIRLINE_TOKEN"',
        f'-H "Content-Type: application/x-ndjson" -H "Idempotency-Key: {now}"',
        f"--data-binary {shlex.quote(json.dumps(reading, ensure_ascii=False))}",
    ]
    return " \\\n  ".join(lines)
