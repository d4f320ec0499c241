from typing import Any

from django import forms

from fairline.catalogue.models import Source
from fairline.catalogue.source_addresses import CREDENTIALS
from fairline.frontend.forms.base import Form


class _Unechoed(forms.TextInput):
    """A form that is refused comes back without what was typed here."""

    def format_value(self, value: Any) -> None:
        return None


def _secret(label: str, *, strip: bool = True) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, max_length=8000, required=False, strip=strip, widget=widget)


class SourceForm(Form):
    url = forms.CharField(
        label="Address", max_length=4000, widget=_Unechoed, help_text="Values after the ? are never shown again."
    )
    name, every_minutes = forms.fields_for_model(Source, ["name", "every_minutes"]).values()
    header_name = forms.CharField(max_length=200, required=False, help_text="Such as Authorization or X-API-Key.")
    header_value = _secret("Header value")
    username = forms.CharField(label="User name", max_length=8000, required=False, widget=_Unechoed)
    password = _secret("Password", strip=False)

    def clean(self) -> dict[str, Any]:
        """A blank credential leaves the stored one as it is."""
        return {name: value for name, value in self.cleaned_data.items() if value or name not in CREDENTIALS}


class SourceEditForm(SourceForm):
    url = forms.CharField(
        label="New address",
        max_length=4000,
        required=False,
        widget=_Unechoed,
        help_text="Blank keeps it. Another server drops the credentials.",
    )
    forget_credentials = forms.BooleanField(label="Forget the stored credentials", required=False)
