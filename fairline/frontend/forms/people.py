"""Organisations, tokens and access."""

from django import forms

from fairline.catalogue.models import Membership, Token
from fairline.catalogue.services.sharing import REVIEW_DAYS
from fairline.frontend.forms.fields import DaysField


class OrganisationForm(forms.Form):
    name = forms.CharField(max_length=200)
    description = forms.CharField(
        max_length=10_000, required=False, widget=forms.Textarea(attrs={"rows": 3}), help_text="In Markdown."
    )


class InvitationForm(forms.Form):
    email = forms.EmailField(label="E-mail address")
    role = forms.ChoiceField(
        choices=Membership.Role.choices, help_text="Viewers read its data, editors change it, admins manage people."
    )


class RoleForm(forms.Form):
    username = forms.CharField()
    role = forms.TypedChoiceField(choices=Membership.Role.choices, required=False, empty_value=None)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is for.")
    scope = forms.ChoiceField(choices=Token.Scope.choices)
    days = DaysField(initial=90)


class UserForm(forms.Form):
    username = forms.CharField(max_length=150)


class GrantForm(UserForm):
    days = DaysField(required=False, help_text="Leave it blank for no end.")


class ReviewLinkForm(forms.Form):
    label = forms.CharField(label="Whom it is for", max_length=200, required=False)
    days = DaysField(initial=REVIEW_DAYS)


class RequestForm(forms.Form):
    purpose = forms.CharField(label="What will you use it for?", max_length=2000, widget=forms.Textarea({"rows": 4}))


class RowForm(forms.Form):
    pk = forms.IntegerField(min_value=0, max_value=2**62)


class AnswerForm(RowForm):
    answer = forms.CharField(max_length=2000, required=False)
    days = DaysField(required=False)
