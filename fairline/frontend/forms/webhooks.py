from django import forms

from fairline.catalogue.feed import KINDS


class WebhookForm(forms.Form):
    url = forms.CharField(label="Address", max_length=2000, widget=forms.URLInput)
    dataset = forms.SlugField(
        max_length=100,
        required=False,
        help_text="The last part of its address. Leave it blank for all that you may read.",
    )
    kinds = forms.MultipleChoiceField(
        choices=[(kind, kind) for kind in KINDS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to get them all.",
    )


class DeliveryForm(forms.Form):
    uuid = forms.UUIDField()
