"""The forms for a baseline and for a synthetic sample, made from their declarations."""

from typing import Any

from django import forms
from pydantic import BaseModel

from fairline.frontend.forms.base import Form
from fairline.frontend.forms.steps import field_for
from fairline.parameters import parameters_of
from fairline.plain import Json


class SettingsForm(Form):
    """The settings named in `first` stand in the open, and the rest are folded away."""

    def __init__(self, declared: type[BaseModel], columns: list[str], first: list[str], data: Any) -> None:
        parameters, schema = parameters_of(declared), declared.model_json_schema()["properties"]
        super().__init__(data, initial={one["name"]: one["default"] for one in parameters})
        self.fields |= {one["name"]: _field(one, schema[one["name"]], columns) for one in parameters}
        self.first = [self[name] for name in first if name in self.fields]
        self.rest = [field for field in self if field.name not in first]

    @property
    def settings(self) -> Json:
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}


def _field(parameter: Json, schema: Json, columns: list[str]) -> forms.Field:
    shared = {"help_text": parameter["description"], "required": parameter["required"]}
    if parameter["name"] == "target":
        return forms.ChoiceField(choices=[(name, name) for name in ["", *columns]], **shared)
    listed = schema.get("anyOf", [schema])[0].get("items", {}).get("enum")
    if options := columns if parameter["name"] in ("features", "leave_out") else listed:
        return forms.MultipleChoiceField(choices=[(option, option) for option in options], **shared)
    if parameter["type"] == "boolean" and parameter["default"] is None:  # a tick box cannot say "work it out"
        return forms.NullBooleanField(**shared)
    return field_for(parameter, columns)
