"""Describing declared parameters, without loading what uses them."""

from pydantic import BaseModel

from fairline.plain import Json


def parameters_of(operation: type[BaseModel]) -> list[Json]:
    """The JSON schema, flattened to what a form or a help text needs."""
    schema, found = operation.model_json_schema(), []
    for name, about in schema["properties"].items():
        shape = about.get("anyOf", [about])[0]
        details = {"default": about.get("default"), "description": about.get("description", "")}
        found.append(
            {
                "name": name,
                "type": shape["type"],
                "choices": shape.get("enum"),
                "required": name in schema.get("required", []),
            }
            | details
        )
    return found
