"""A form for each operation, made from its declaration."""

from typing import Any

from django import forms

from fairline.frontend.forms.base import Form
from fairline.frontend.forms.fields import ListField
from fairline.plain import Json
from fairline.toolkit.suggestions import Suggestion

_FIELDS: dict[str, type[forms.Field]] = {
    "boolean": forms.BooleanField,
    "integer": forms.IntegerField,
    "number": forms.FloatField,
    "string": forms.CharField,
}
_COLUMN_LISTS = ("columns", "on")


class StepForm(Form):
    use = forms.BooleanField(required=False)

    def __init__(self, operation: Json, columns: list[str], suggestion: Suggestion, data: Any) -> None:
        defaults = {parameter["name"]: parameter["default"] for parameter in operation["parameters"]}
        super().__init__(
            data, prefix=operation["name"], initial=defaults | suggestion.parameters | {"use": suggestion.advised}
        )
        self.operation, self.suggestion = operation, suggestion
        self.fields |= {parameter["name"]: field_for(parameter, columns) for parameter in operation["parameters"]}

    @property
    def parameters(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "use"]

    @property
    def step(self) -> Json | None:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}
        used = given.pop("use")
        return {"operation": self.operation["name"]} | given if used else None


def field_for(parameter: Json, columns: list[str]) -> forms.Field:
    shared = {"help_text": parameter["description"]}
    if parameter["choices"]:
        blank = [""] * (parameter["default"] is None)
        return forms.ChoiceField(
            choices=[(choice, choice) for choice in blank + parameter["choices"]], required=False, **shared
        )
    if parameter["type"] == "array" and parameter["name"] in _COLUMN_LISTS:
        return forms.MultipleChoiceField(choices=[(name, name) for name in columns], required=False, **shared)
    if parameter["type"] == "array":
        return ListField(";", help_text=f"{parameter['description']} Separated by semicolons.")
    if parameter["type"] == "object":
        return forms.JSONField(
            required=False, widget=forms.Textarea(attrs={"rows": 2}), help_text=f"{parameter['description']} As JSON."
        )
    return _FIELDS[parameter["type"]](required=False, **shared)


class RunForm(Form):
    effort = forms.ChoiceField(
        choices=[(effort, effort) for effort in ("frugal", "balanced", "thorough")], initial="balanced"
    )
    recipe = forms.CharField(
        label="Or a recipe of your own",
        required=False,
        widget=forms.Textarea(attrs={"rows": 3, "class": "code", "spellcheck": "false"}),
        help_text="YAML or JSON. It takes the place of the steps above.",
    )
    title = forms.CharField(
        label="As a new dataset", required=False, help_text="Its title. Leave it blank for a new version of this one."
    )
