"""Readings as NGSI-LD temporal entities: one for each sensor, with an attribute for each column."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from fairline.catalogue.models import Stream
from fairline.catalogue.streams.parts import ANNOTATIONS
from fairline.plain import Json, plain

if TYPE_CHECKING:
    import polars as pl

CONTEXT = "https://uri.etsi.org/ngsi-ld/v1/ngsi-ld-core-context.jsonld"
_RESERVED = {"id", "type", "@context", "@id", "@type", "observedAt", "scope", "createdAt", "modifiedAt", "deletedAt"}
_MEASURES = ("completeness", "timeliness", "precision")
_URI = re.compile(r"(urn:|https?://)[!#-;=?-\[\]_a-z~]+")
_UNIT_CODE = ".unitCode"


def temporal_entities(stream: Stream, readings: "pl.DataFrame") -> list[Json]:
    if not stream.sensor_column:
        return [_entity(stream, "", readings)] if readings.height else []
    sensors = readings.partition_by(stream.sensor_column, as_dict=True)
    return [_entity(stream, str(sensor), own) for (sensor,), own in sensors.items()]


def _entity(stream: Stream, sensor: str, readings: "pl.DataFrame") -> Json:
    entity: Json = {"@context": CONTEXT, "id": _identifier(stream, sensor), "type": "Sensor"}
    # Readings that came as NGSI-LD have their entity's type, and their unit codes, as columns.
    left_out = {*stream.key_columns, *ANNOTATIONS, *(name + _UNIT_CODE for name in readings.columns)}
    if "type" in readings.columns and isinstance(kind := _only_value(readings["type"]), str):
        entity["type"] = kind
        left_out.add("type")
    rows, taken = plain(readings.to_dicts()), {*_RESERVED, *readings.columns}
    for name in readings.columns:
        if name not in left_out and (instances := _instances(stream, name, rows)):
            entity[_unused(name, taken) if name in _RESERVED else name] = instances
    measures = stream.metrics.get("sensors", {}).get(sensor, {})
    known = (name for name in _MEASURES if measures.get(name) not in (None, {}))
    return entity | {_unused(name, taken): _property(measures[name]) for name in known}


def _only_value(values: "pl.Series") -> Any:
    return values[0] if values.n_unique() == 1 else None


def _identifier(stream: Stream, sensor: str) -> str:
    if _URI.fullmatch(sensor):
        return sensor
    return f"urn:ngsi-ld:Sensor:{stream.dataset.uuid}" + (f":{quote(sensor, safe='')}" if sensor else "")


def _unused(name: str, taken: set[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _instances(stream: Stream, name: str, rows: list[Json]) -> list[Json]:
    unit, instances = stream.dataset.units.get(name), []
    for row in rows:
        if row[name] is not None:
            details = {"unitText": unit, "outlier": row.get("outlier"), "outlierScore": row.get("outlier_score")}
            instance = _property(row[name]) | {"observedAt": row[stream.time_column].replace("+00:00", "Z")}
            if code := row.get(name + _UNIT_CODE):
                instance["unitCode"] = code
            instances.append(instance | {key: _property(value) for key, value in details.items() if value is not None})
    return instances


def _property(value: Any) -> Json:
    return {"type": "Property", "value": value}
