"""A stream's readings by time range: in pages, as a file, or as NGSI-LD temporal entities."""

from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from django.http import HttpResponseBase
from django.utils.cache import patch_vary_headers
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from fairline.api.tables import converted
from fairline.api.temporal import temporal_entities
from fairline.catalogue import rates
from fairline.catalogue.links import absolute
from fairline.catalogue.models import Stream
from fairline.catalogue.streams import find_stream, readings_between
from fairline.catalogue.streams.paging import Page, first_page, page_from
from fairline.catalogue.streams.parts import ANNOTATIONS
from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.plain import Json, plain

if TYPE_CHECKING:
    import polars as pl

_FILES = ("csv", "parquet", "jsonl")
_NGSI_LD, _JSON_LD = "ngsi-ld", "application/ld+json"
_MOST_READINGS = 10_000
_MOST_CELLS = 200_000  # of a page, which is built value by value


def _time(help_text: str) -> serializers.DateTimeField:
    return serializers.DateTimeField(required=False, default_timezone=UTC, help_text=help_text)


class ReadingsQuerySerializer(serializers.Serializer[Any]):
    until = _time("Up to, but without, this time.")
    sensor = serializers.CharField(required=False, trim_whitespace=False)
    version = serializers.CharField(required=False, help_text="Only what had been cut by this version.")
    column = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False), required=False, help_text="Only these columns."
    )
    page_size = serializers.IntegerField(min_value=1, max_value=_MOST_READINGS, default=1000)
    format = serializers.ChoiceField(["json", *_FILES, _NGSI_LD], required=False, help_text="A file is not paged.")
    timerel = serializers.ChoiceField(["before", "after", "between"], required=False, help_text="NGSI-LD.")
    timeAt = _time("NGSI-LD.")  # noqa: N815
    endTimeAt = _time("NGSI-LD.")  # noqa: N815
    lastN = serializers.IntegerField(  # noqa: N815
        min_value=1, max_value=2**31 - 1, required=False, help_text="NGSI-LD: the newest readings of each sensor."
    )
    attrs = serializers.CharField(required=False, help_text="NGSI-LD: only these columns, separated by commas.")

    def get_fields(self) -> dict[str, Any]:
        return {"from": _time("From this time on. Without a zone, it is in UTC.")} | super().get_fields()

    def validate(self, attrs: Json) -> Json:
        """NGSI-LD's parameters are turned into ours."""
        query, relation = dict(attrs), attrs.get("timerel")
        if bool(relation) != ("timeAt" in query) or (relation == "between") != ("endTimeAt" in query):
            raise serializers.ValidationError({"timerel": "It goes with timeAt, and `between` with endTimeAt too."})
        starts = [query.get("from"), query.get("timeAt") if relation != "before" else None]
        ends = [query.get("until"), query.get("timeAt" if relation == "before" else "endTimeAt")]
        query["from"], query["until"] = max(filter(None, starts), default=None), min(filter(None, ends), default=None)
        if query["from"] and query["until"] and query["from"] > query["until"]:
            raise serializers.ValidationError({"until": "The range ends before it starts."})
        query["column"] = [*query.get("column", []), *filter(None, query.get("attrs", "").split(","))]
        if query.keys() & {"timerel", "lastN", "attrs"}:
            query.setdefault("format", _NGSI_LD)
        return query


class ReadingsPageSerializer(serializers.Serializer[Any]):
    next = serializers.URLField(allow_null=True)
    results = serializers.ListField(child=serializers.DictField())


_RESPONSES = {
    (200, "application/json"): ReadingsPageSerializer,
    (200, _JSON_LD): {"type": "array", "items": {"type": "object"}},
    (200, "*/*"): OpenApiTypes.BINARY,
}


class ReadingsQuery:
    @extend_schema(operation_id="datasets_readings_list", parameters=[ReadingsQuerySerializer], responses=_RESPONSES)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The stream's readings in time order, with what the checks found."""
        stream = find_stream(request.user, slug)
        serializer = ReadingsQuerySerializer(data=request.query_params)
        serializer.is_valid(raise_exception=True)
        query = serializer.validated_data
        if query.get("format") in _FILES:
            from fairline.tables.table import Table

            rates.spend(request, "conversions")
            return converted(Table(_selected(request, stream, query)), f"{slug}.{query['format']}")
        response = _page_response(request, stream, query)
        patch_vary_headers(response, ["Accept"])
        return response


def _page_response(request: Request, stream: Stream, query: Json) -> Response:
    page, following = _page(request, stream, query), None
    if page.next_start:
        start = page.next_start.isoformat().replace("+00:00", "Z")
        following = replace_query_param(absolute(request.get_full_path()), "from", start)
    headers = {"Link": f'<{following}>; rel="next"'} if following else {}
    accepted = request.get_preferred_type(["application/json", _JSON_LD])
    if query.get("format", _NGSI_LD if accepted == _JSON_LD else "json") == _NGSI_LD:
        return Response(temporal_entities(stream, page.readings), headers=headers, content_type=_JSON_LD)
    return Response({"next": following, "results": plain(page.readings.to_dicts())}, headers=headers)


def _page(request: Request, stream: Stream, query: Json) -> Page:
    size = min(query["page_size"], _MOST_CELLS // max(1, len(query["column"] or stream.columns)))
    if "lastN" in query:
        return first_page(_selected(request, stream, query), stream.time_column, size)
    return page_from(stream, query["from"], size, partial(_selected, request, stream, query))


def _selected(request: Request, stream: Stream, query: Json, end: datetime | None = None) -> "pl.LazyFrame":
    import polars as pl

    end = min(filter(None, [end, query["until"]]), default=None)
    sensor, last = query.get("sensor"), query.get("lastN")
    several = stream.sensor_column and sensor is None
    wanted = (query["from"], end, sensor, query.get("version"), None if several else last)
    readings = readings_between(request.user, stream.dataset.slug, *wanted)
    if last and several:
        readings = readings.filter(pl.int_range(pl.len()).reverse().over(stream.sensor_column) < last)
    return _only(readings, stream, query["column"]) if query["column"] else readings


def _only(readings: "pl.LazyFrame", stream: Stream, names: list[str]) -> "pl.LazyFrame":
    import polars as pl

    present = readings.collect_schema().names()
    if unknown := [name for name in names if name not in {*present, *dict(stream.columns)}]:
        raise InputError(f"The stream has no column {quoted(unknown[0])}.")
    kept = {*stream.key_columns, *ANNOTATIONS, *names, *(f"{name} (filled)" for name in names)}
    return readings.select(pl.selectors.by_name([name for name in present if name in kept]))
