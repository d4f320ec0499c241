from typing import Any

from django import forms


class Form(forms.Form):
    """Labels stand above their fields, so they need no colon."""

    def __init__(self, *args: Any, **details: Any) -> None:
        super().__init__(*args, **details)
        self.label_suffix = ""
