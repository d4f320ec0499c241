from collections.abc import Iterable
from typing import Any

from django import forms

from fairline.catalogue.services.lineage import LINK_RELATIONS, VERSION_RELATIONS
from fairline.frontend.forms.base import Form


class RelationField(forms.ChoiceField):
    def __init__(self, relations: Iterable[str], **details: Any) -> None:
        super().__init__(choices=[(relation, relation) for relation in relations], **details)


class OverruleForm(Form):
    relation = RelationField(VERSION_RELATIONS)
    reason = forms.CharField(max_length=2000)


class LinkForm(Form):
    version = forms.CharField(label="This dataset's version", initial="latest")
    parent = forms.SlugField(label="Came from the dataset", help_text="Its slug, the last part of its address.")
    parent_version = forms.CharField(label="In its version", initial="latest")
    relation = RelationField(LINK_RELATIONS, initial="derivation")
