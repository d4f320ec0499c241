"""Frictionless Table Schemas: checking one that a user gives, and proposing one from a profile."""

from typing import Any

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json

# Frictionless's types in Fairline's terms. Any other passes every value.
TYPES = {name: name for name in ("integer", "number", "boolean", "date", "datetime", "time")} | {
    "string": "text",
    "year": "integer",
}
_CONSTRAINTS: dict[str, Any] = {
    "required": bool,
    "unique": bool,
    "minimum": int | float | str,
    "maximum": int | float | str,
    "minLength": int,
    "maxLength": int,
    "pattern": str,
    "enum": list,
}
_MOST_CONDITIONS = 20
_ROWS_TO_GENERALISE = 30


def checked_schema(schema: Any) -> Json:
    """The schema, if Fairline can apply all of it. `conditions`, a list of SQL, is Fairline's own property."""
    _expect(isinstance(schema, dict), "they must be a JSON object")
    fields, conditions, key = (schema.get(name, []) for name in ("fields", "conditions", "primaryKey"))
    key = [key] if isinstance(key, str) else key
    _expect(not schema or "fields" in schema or conditions, "they need fields or conditions")
    _expect(
        _list_of(fields, dict) and _list_of([field.get("name") for field in fields], str), "each field needs a name"
    )
    _expect(_list_of(conditions, str) and len(conditions) <= _MOST_CONDITIONS, "conditions must be up to 20 texts")
    _expect(_list_of(key, str) and set(key) <= {field["name"] for field in fields}, "primaryKey must name fields")
    _expect(_list_of(schema.get("missingValues", []), str), "missingValues must be a list of texts")
    for field in fields:
        _check_field(field)
    return dict(schema, primaryKey=key) if key else dict(schema)


def declared_markers(schema: Json) -> list[str]:
    return [marker for marker in schema.get("missingValues", []) if marker]


def _check_field(field: Json) -> None:
    constraints, where = field.get("constraints", {}), quoted(field["name"])
    _expect(isinstance(constraints, dict) and isinstance(field.get("type", ""), str), f"{where} is malformed")
    for name, value in constraints.items():
        _expect(name in _CONSTRAINTS, f"{where} has the constraint {name}; there are {listed(_CONSTRAINTS, 9)}")
        _expect(isinstance(value, _CONSTRAINTS[name]), f"the {name} of {where} has the wrong type")
    if "pattern" in constraints:
        import polars as pl

        valid = pl.Series([""]).str.contains(constraints["pattern"], strict=False)[0] is not None
        _expect(valid, f"the pattern of {where} is no regular expression, or uses look-around")


def _list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(f"The rules are not a Table Schema that Fairline can apply: {otherwise}.")


def propose_schema(profile: Json) -> Json:
    """Rules that this table keeps and its later versions probably should. Measured ranges are not among them."""
    return {"fields": [_proposed_field(column, profile["rows"]) for column in profile["columns"]]}


def _proposed_field(column: Json, rows: int) -> Json:
    present = rows - column["missing"]
    kind = next(name for name, ours in TYPES.items() if ours == column["type"]) if present else "any"
    field: Json = {"name": column["name"], "type": kind}
    if present >= _ROWS_TO_GENERALISE and (constraints := _proposed_constraints(column, rows)):
        field["constraints"] = constraints
    return field


def _proposed_constraints(column: Json, rows: int) -> Json:
    constraints: Json = {"required": True} if not column["missing"] else {}
    values = [entry["value"] for entry in column["frequent"]]
    counting = column["type"] == "integer" and column["distribution"]["max"] - column["distribution"]["min"] < 2 * rows
    if column["distinct"] == rows and (column["pattern"] or counting or column["type"] in ("date", "datetime")):
        constraints["unique"] = True
    if column["type"] in ("integer", "number") and column["negatives"] == 0:
        constraints["minimum"] = 0
    if column["type"] == "text" and column["distinct"] == len(values) and column["frequent"][-1]["count"] >= 5:
        constraints |= {"enum": sorted(values)} if column["lengths"]["max"] < 200 else {}
    elif column["pattern"]:
        constraints["pattern"] = column["pattern"]
    return constraints
