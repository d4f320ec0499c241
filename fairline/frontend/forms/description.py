"""Starting a dataset, and describing it."""

from collections.abc import Iterator
from typing import Any

from django import forms

from fairline.catalogue.access import organisations_maintained_by
from fairline.catalogue.licences import SUGGESTED
from fairline.catalogue.models import Dataset, Organisation, User
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.catalogue.services.datasets import ACCESS_FIELDS
from fairline.catalogue.vocabularies import THEMES, languages
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.fields import FilesField, ListField, RowsField, TransfersField
from fairline.plain import Json

_MOST_COLUMNS = 1000
_ADDRESSES = ("documentation", "standards", "references", "legislation")
_SECTIONS = {
    "What it is": ("title", "description", "keywords", "themes"),
    "Who made it": ("creators", "contacts"),
    "Who may use it": ("license", *ACCESS_FIELDS),
    "When and where": ("starts", "ends", "place", "area"),
    "Its columns": ("columns",),
}
_WIDGETS: dict[str, Any] = {
    "description": forms.Textarea(attrs={"rows": 6}),
    "provenance": forms.Textarea(attrs={"rows": 3}),
    "license": forms.TextInput(attrs={"list": "licences", "placeholder": "Such as CC-BY-4.0"}),
    "visibility": forms.RadioSelect,
} | dict.fromkeys(("starts", "ends", "embargo_until"), forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class NewDatasetForm(Form):
    file = FilesField()
    transfer = TransfersField()
    title = forms.CharField(
        max_length=300,
        required=False,
        help_text="Its address is made from this, or from the file's name, and never changes: leave out the month.",
    )
    organisation = forms.ModelChoiceField(Organisation.objects.none(), empty_label=None, required=False)

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.initial = {"organisation": user.own_organisation}
        self.fields["organisation"].queryset = organisations_maintained_by(user).order_by("name")  # type: ignore[attr-defined]


class DescriptionForm(Form):
    keywords = ListField(help_text="Separated by commas.")
    themes = forms.MultipleChoiceField(choices=THEMES, required=False, widget=forms.CheckboxSelectMultiple)
    languages = forms.MultipleChoiceField(choices=languages, required=False)
    area = ListField(help_text="West, south, east and north, in degrees.")
    creators = RowsField({"name": "Name, as Family, Given", "orcid": "ORCID iD", "affiliation": "Affiliation"}, spare=1)
    contacts = RowsField({"name": "Name", "email": "E-mail address"}, spare=1)
    columns = RowsField({"column": "Column", "note": "Description", "unit": "Unit"})

    suggested_licences = SUGGESTED

    def __init__(self, dataset: Dataset, suggested: Json, data: Any) -> None:
        super().__init__(data)
        self.dataset, names = dataset, [*DESCRIPTIVE, *ACCESS_FIELDS]
        for name, field in forms.fields_for_model(Dataset, names, widgets=_WIDGETS).items():
            if name in _ADDRESSES:
                lines = forms.Textarea(attrs={"rows": 2})
                self.fields[name] = ListField("\n", label=field.label, help_text=field.help_text, widget=lines)
            self.fields.setdefault(name, field)
        # Only a draft is filled in. Later, a blank field may be blank on purpose.
        offered = suggested if dataset.draft else {}
        self.initial = {name: getattr(dataset, name) or offered.get(name, getattr(dataset, name)) for name in names}
        units = offered.get("units", {}) | dataset.units
        self.initial["columns"] = [
            {"column": name, "note": dataset.column_notes.get(name, ""), "unit": units.get(name, "")}
            for name in list(dict.fromkeys(suggested.get("columns", [])))[:_MOST_COLUMNS]
        ]

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in _SECTIONS.items():
            if names != ("columns",) or self.initial["columns"]:
                yield title, [self[name] for name in names]

    def rest(self) -> list[forms.BoundField]:
        return [field for field in self if not any(field.name in names for names in _SECTIONS.values())]

    def clean_area(self) -> list[float]:
        return [forms.FloatField().clean(edge) for edge in self.cleaned_data["area"]]

    def metadata(self) -> Json:
        given = dict(self.cleaned_data)
        columns = given.pop("columns")
        for name, part in (("column_notes", "note"), ("units", "unit")):
            merged = getattr(self.dataset, name) | {row["column"]: row[part] for row in columns}
            given[name] = {column: text for column, text in merged.items() if text}
        # A browser sends every line break as CRLF, which would count as an edit.
        return {name: value.replace("\r\n", "\n") if isinstance(value, str) else value for name, value in given.items()}
