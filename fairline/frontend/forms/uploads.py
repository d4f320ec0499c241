"""Uploading, reviewing and erasing, and the rules for uploads."""

import json
from dataclasses import fields
from typing import Any

from django import forms

from fairline.catalogue.models import Dataset
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.fields import FilesField, ListField, TransfersField
from fairline.tables.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions

_MOST_CHECKBOXES = 50


class SchemaField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return (
            json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict) else super().prepare_value(value)
        )

    def clean(self, value: Any) -> Any:
        return super().clean(value) or {}


class RulesForm(Form):
    rules = SchemaField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 22, "class": "code", "spellcheck": "false"}),
        help_text='A Frictionless Table Schema. For rules across columns, add "conditions": ["low <= high"].',
    )
    hold_on_broken_rules = forms.BooleanField(required=False, label="Hold an upload that breaks a rule")
    hold_major_changes = forms.BooleanField(required=False, label="Hold a major change for review")
    standing_recipe = forms.CharField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 5, "class": "code", "spellcheck": "false"}),
        help_text="YAML or JSON. It runs on every uploaded table, and the raw upload is kept for maintainers.",
    )
    missing = ListField(";", label="Values that mean 'missing'", help_text="Such as -200. Separated by semicolons.")

    @staticmethod
    def initial_of(dataset: Dataset) -> dict[str, Any]:
        found = {name: getattr(dataset, name) for name in ("rules", "hold_on_broken_rules", "hold_major_changes")}
        found["standing_recipe"] = json.dumps(dataset.standing_recipe, indent=2) if dataset.standing_recipe else ""
        return found | {"missing": dataset.reading_options.get("missing", [])}


class UploadForm(Form):
    file = FilesField()
    transfer = TransfersField()
    remove = forms.MultipleChoiceField(label="Files to remove", required=False, widget=forms.CheckboxSelectMultiple)
    append = forms.BooleanField(label="This is a further period: keep the earlier files", required=False)
    confirm = forms.BooleanField(label="Release it even if it is unrelated or loses many rows", required=False)

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        names = (
            list(dataset.latest.files.values_list("name", flat=True)[: _MOST_CHECKBOXES + 1]) if dataset.latest else []
        )
        self.fields["remove"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        if len(names) > _MOST_CHECKBOXES:
            details = {"label": "Files to remove", "help_text": "One name on each line."}
            self.fields["remove"] = ListField("\n", widget=forms.Textarea(attrs={"rows": 2}), **details)
        elif not names:
            del self.fields["remove"], self.fields["append"], self.fields["confirm"]


class OptionsForm(Form):
    """The reading options, from their one declaration."""

    _CHOICES = {"decimal": DECIMAL_MARKS, "date_order": DATE_ORDERS}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for option in fields(ReadOptions):
            self.fields[option.name] = self._field(option.name, option.metadata["help"], many=option.default == ())

    def _field(self, name: str, help_text: str, *, many: bool) -> forms.Field:
        if many:
            return ListField(";", help_text=f"{help_text} Separate several with semicolons.")
        if name in self._CHOICES:
            choices = [("", "As the file shows"), *((value, value) for value in self._CHOICES[name])]
            return forms.ChoiceField(choices=choices, required=False, help_text=help_text)
        return (forms.IntegerField if name == "header" else forms.CharField)(required=False, help_text=help_text)

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value != []}


class DecisionForm(Form):
    reason = forms.CharField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        label="Why may it go out?",
        help_text="Releasing it as it is needs a reason. An anonymised copy needs none.",
    )
    confirm = forms.BooleanField(required=False, label="Release it over the later version")


class ErasureForm(Form):
    value = forms.CharField(
        required=False,
        max_length=300,
        label="A person",
        help_text="A value that only their rows have, such as an e-mail address.",
    )
    version = forms.CharField(required=False, label="Or a version", help_text="Its number.")
    file = forms.CharField(required=False, label="Or a file", help_text="Its name in that version, or in the latest.")
