from django import forms

from fairline.catalogue.models import Stream
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.steps import field_for
from fairline.parameters import parameters_of
from fairline.plain import Json
from fairline.quality.online import Checks

_FOUND = "If blank, it is found from the readings."
_INFERRED = ("time_column", "sensor_column", "interval_seconds")


class StreamForm(Form):
    time_column = forms.CharField(required=False, help_text=_FOUND)
    sensor_column = forms.CharField(required=False, help_text=_FOUND)
    interval_seconds = forms.FloatField(label="Seconds between readings", required=False, help_text=_FOUND)
    cut_seconds = forms.IntegerField(label="Cut after this many seconds", required=False, min_value=1)
    cut_count = forms.IntegerField(label="Cut after this many readings", required=False, min_value=1)
    cut_on_drift = forms.BooleanField(label="Cut when a drift is found", required=False)


class ChecksForm(Form):
    def __init__(self, *args: object, **details: object) -> None:
        super().__init__(*args, **details)
        self.fields |= {parameter["name"]: field_for(parameter, []) for parameter in parameters_of(Checks)}


def shown_settings(stream: Stream) -> Json:
    return {name: getattr(stream, name) for name in StreamForm.base_fields}


def chosen_settings(stream: Stream, entered: Json) -> Json:
    """What was inferred and left alone does not become a choice."""
    return {name: value for name, value in entered.items() if name not in _INFERRED or value != getattr(stream, name)}
