"""NGSI-LD entities as rows: one for each entity, or for each moment of a temporal entity."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

_VALUE_MEMBERS = {
    "Property": ("value", "values"),
    "GeoProperty": ("value", "values"),
    "Relationship": ("object", "objects"),
    "LanguageProperty": ("languageMap", "languageMaps"),
    "VocabProperty": ("vocab", "vocabs"),
}
TIME = "observedAt"


def is_entity(value: Any) -> bool:
    if not isinstance(value, dict) or "id" not in value or "type" not in value:
        return False
    return any(_instances(attribute) for attribute in value.values())


def rows_of(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An entity's rows. Any other record is a row as it stands."""
    if not is_entity(record):
        yield record
        return
    steady: dict[str, Any] = {}
    observed: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name, attribute in record.items():
        instances = _instances(attribute)
        if not instances and name != "@context":
            steady[name] = attribute
        for instance in instances:
            row = observed[str(instance[TIME])] if instance.get(TIME) else steady
            row.update(_cells(_free_name(name, row), instance))
    if not observed:
        yield steady
    for moment, cells in observed.items():
        yield {"id": record["id"], "type": record["type"], TIME: moment} | steady | cells


def _free_name(name: str, row: dict[str, Any]) -> str:
    """An attribute can have several instances at one moment, from different sources."""
    return next(free for i in range(1, len(row) + 2) if (free := f"{name}_{i}" if i > 1 else name) not in row)


def _is_instance(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("type"), str) and value["type"] in _VALUE_MEMBERS


def _instances(attribute: Any) -> list[dict[str, Any]]:
    if isinstance(attribute, list):
        return attribute if all(map(_is_instance, attribute)) else []
    if not _is_instance(attribute):
        return []
    single, plural = _VALUE_MEMBERS[attribute["type"]]
    pairs = attribute.get(plural)
    if isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return [{"type": attribute["type"], single: value, TIME: moment} for value, moment in pairs]
    return [attribute]


def _cells(name: str, instance: dict[str, Any]) -> dict[str, Any]:
    member = _VALUE_MEMBERS[instance["type"]][0]
    value = instance.get(member)
    cells = {name: value["@value"] if isinstance(value, dict) and "@value" in value else value}
    for key, detail in instance.items():
        if key not in ("type", member, TIME, "instanceId"):
            cells |= _cells(f"{name}.{key}", detail) if _is_instance(detail) else {f"{name}.{key}": detail}
    return cells
