"""Offers, agreements and marketplaces."""

from typing import Any

from django import forms

from fairline.catalogue.models import BuyerGrant, Offer
from fairline.catalogue.services.market_offers import EDITABLE
from fairline.catalogue.services.market_policies import DUTIES, KINDS, USES
from fairline.frontend.forms.fields import DaysField


def _moment(label: str, *, required: bool = False) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(label=f"{label}, in UTC", required=required, widget=widget)


def _actions(label: str, words: dict[str, str], **details: Any) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=label, choices=list(words.items()), required=False, widget=widget, **details)


class _OptionalJsonField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class OfferForm(forms.Form):
    title = forms.CharField(max_length=200)
    price = forms.DecimalField(required=False, min_value=0, decimal_places=2, help_text="Leave it blank if it is free.")
    currency = forms.CharField(required=False, max_length=3, help_text="Such as EUR.")
    days = DaysField(required=False, help_text="Access, once given. Leave it blank for no end.")
    starts = _moment("On offer from")
    ends = _moment("On offer until")
    permission = _actions("They may", USES, initial=["use"])
    prohibition = _actions("They may not", USES)
    obligation = _actions("They must", DUTIES)
    policy = _OptionalJsonField(
        label="Or the rules as ODRL, in JSON",
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "code"}),
        help_text="For rules with conditions. It replaces the ticks above.",
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        ticked = {kind: [{"action": action} for action in values.pop(kind, [])] for kind in KINDS}
        if not (values.get("policy") or ticked["permission"]):
            self.add_error("permission", "Tick at least one.")
        return values | {"policy": values.get("policy") or ticked}

    @staticmethod
    def showing(offer: Offer) -> dict[str, Any]:
        """Ticks where they can say the whole policy, and otherwise its JSON."""
        values = {name: getattr(offer, name) for name in EDITABLE}
        if any("constraint" in rule for rules in offer.policy.values() for rule in rules):
            return values | {"permission": []}
        ticks = {kind: [rule["action"] for rule in offer.policy.get(kind, [])] for kind in KINDS}
        return values | ticks | {"policy": None}


class IdentifierForm(forms.Form):
    uuid = forms.UUIDField(label="Its identifier")


class AcceptanceForm(IdentifierForm):
    revision = forms.IntegerField()


class BuyerGrantForm(forms.Form):
    buyer = forms.CharField(max_length=200, help_text="Your own identifier for them.")
    versions = forms.CharField(max_length=40, help_text=BuyerGrant._meta.get_field("versions").help_text)
    expires = _moment("Until", required=True)


class DeliveryForm(IdentifierForm):
    version = forms.CharField(max_length=40, required=False)
