import json
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from django import forms

from fairline.catalogue.access import organisations_maintained_by
from fairline.catalogue.licences import SUGGESTED
from fairline.catalogue.models import Dataset, Organisation, User
from fairline.catalogue.services.lineage import LINK_RELATIONS, VERSION_RELATIONS
from fairline.tables.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions


class ListField(forms.CharField):
    """Several values in one box."""

    def __init__(self, separator: str = ",", **details: Any) -> None:
        super().__init__(required=False, **details)
        self.separator = separator

    def prepare_value(self, value: Any) -> Any:
        return f"{self.separator} ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [item.strip() for item in super().clean(value).split(self.separator) if item.strip()]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or []]


class DatasetForm(forms.Form):
    title = forms.CharField(max_length=300)
    description = forms.CharField(required=False, widget=forms.Textarea(attrs={"rows": 4}))
    keywords = ListField(help_text="Separated by commas.")
    creators = ListField(";", help_text="Separated by semicolons.")
    license = forms.CharField(
        label="Licence",
        required=False,
        widget=forms.TextInput(attrs={"list": "licences"}),
        help_text="An SPDX identifier.",
    )
    visibility = forms.ChoiceField(
        choices=Dataset.Visibility.choices, initial=Dataset.Visibility.PRIVATE, widget=forms.RadioSelect
    )

    suggested_licences = SUGGESTED

    @classmethod
    def initial_of(cls, dataset: Dataset) -> dict[str, Any]:
        found = {name: getattr(dataset, name) for name in DatasetForm.base_fields}
        return found | {"creators": [creator["name"] for creator in dataset.creators]}

    def clean_creators(self) -> list[dict[str, str]]:
        return [{"name": name} for name in self.cleaned_data["creators"]]


class NewDatasetForm(DatasetForm):
    organisation = forms.ModelChoiceField(Organisation.objects.none(), empty_label=None, required=False)
    file = FilesField(label="Files", required=False, allow_empty_file=True, help_text="You can also add them later.")

    def __init__(self, user: User, *args: Any) -> None:
        organisations = organisations_maintained_by(user).order_by("name")
        super().__init__(*args)
        self.initial = {"organisation": user.own_organisation}
        self.fields["organisation"].queryset = organisations  # type: ignore[attr-defined]


class SchemaField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return (
            json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict) else super().prepare_value(value)
        )

    def clean(self, value: Any) -> Any:
        return super().clean(value) or {}


class RulesForm(forms.Form):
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


class UploadForm(forms.Form):
    file = FilesField(label="Files", required=False, allow_empty_file=True)
    remove = forms.MultipleChoiceField(label="Files to remove", required=False, widget=forms.CheckboxSelectMultiple)
    append = forms.BooleanField(label="This is a further period: keep the earlier files", required=False)
    confirm = forms.BooleanField(label="Release it even if it is unrelated or loses many rows", required=False)

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        names = list(dataset.latest.files.values_list("name", flat=True)) if dataset.latest else []
        self.fields["remove"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        if not names:
            del self.fields["remove"], self.fields["append"], self.fields["confirm"]


class OptionsForm(forms.Form):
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


class DecisionForm(forms.Form):
    reason = forms.CharField(required=False, widget=forms.Textarea(attrs={"rows": 2}), label="Why may it go out?")
    confirm = forms.BooleanField(required=False, label="Release it over the later version")


class ErasureForm(forms.Form):
    value = forms.CharField(
        required=False,
        max_length=300,
        label="A person",
        help_text="A value that only their rows have, such as an e-mail address.",
    )
    version = forms.CharField(required=False, label="Or a version", help_text="Its number.")
    file = forms.CharField(required=False, label="Or a file", help_text="Its name in that version, or in the latest.")


class RelationField(forms.ChoiceField):
    def __init__(self, relations: Iterable[str], **details: Any) -> None:
        super().__init__(choices=[(relation, relation) for relation in relations], **details)


class OverruleForm(forms.Form):
    relation = RelationField(VERSION_RELATIONS)
    reason = forms.CharField(max_length=2000)


class LinkForm(forms.Form):
    version = forms.CharField(label="This dataset's version", initial="latest")
    parent = forms.SlugField(label="Came from the dataset", help_text="Its slug, the last part of its address.")
    parent_version = forms.CharField(label="In its version", initial="latest")
    relation = RelationField(LINK_RELATIONS, initial="derivation")
