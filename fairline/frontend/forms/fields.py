"""Fields that Django lacks."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.template.loader import render_to_string

from fairline.catalogue.models.people import MOST_DAYS


class ListField(forms.CharField):
    """Several values in one box."""

    def __init__(self, separator: str = ",", **details: Any) -> None:
        super().__init__(required=False, **details)
        self.separator = separator

    def prepare_value(self, value: Any) -> Any:
        joint = self.separator if self.separator.isspace() else f"{self.separator} "
        return joint.join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [item.strip() for item in super().clean(value).split(self.separator) if item.strip()]


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = _FilesInput

    def __init__(self) -> None:
        super().__init__(label="Files", required=False, allow_empty_file=True)

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or []]


class TransfersField(forms.Field):
    """The page's script sends each file as a transfer first, and then names them here."""

    widget = forms.MultipleHiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def clean(self, value: Any) -> list[UUID]:
        return [forms.UUIDField().clean(one) for one in value or []]


class DaysField(forms.IntegerField):
    def __init__(self, **details: Any) -> None:
        super().__init__(min_value=1, max_value=MOST_DAYS, label="Lasts for, in days", **details)


class _Rows(forms.Widget):
    use_fieldset = True

    def __init__(self, parts: dict[str, str], spare: int) -> None:
        super().__init__()
        self.parts, self.spare = parts, spare

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, str]]:
        columns = [data.getlist(f"{name}-{part}") for part in self.parts]
        return [dict(zip(self.parts, cells, strict=True)) for cells in zip(*columns, strict=False) if any(cells)]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = [[(part, label, row.get(part, "")) for part, label in self.parts.items()] for row in value or []]
        rows += [[(part, label, "") for part, label in self.parts.items()]] * self.spare
        context = {"name": name, "rows": rows, "labels": self.parts.values(), "fixed": not self.spare}
        return render_to_string("frontend/parts/rows_input.html", context)


class RowsField(forms.Field):
    """A small table of texts. Without spare rows, its first column is fixed."""

    def __init__(self, parts: dict[str, str], spare: int = 0, **details: Any) -> None:
        super().__init__(required=False, widget=_Rows(parts, spare), **details)

    def clean(self, value: Any) -> list[dict[str, str]]:
        ProhibitNullCharactersValidator()("".join(cell for row in value for cell in row.values()))
        return [{part: cell if part == "column" else cell.strip() for part, cell in row.items()} for row in value]
