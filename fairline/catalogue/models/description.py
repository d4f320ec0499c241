from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models

from fairline.catalogue import validators
from fairline.catalogue.licences import validate_licence
from fairline.catalogue.vocabularies import FREQUENCIES


def _list(name: str | None, validator: Any, help_text: str = "") -> Any:
    return models.JSONField(name, default=list, blank=True, validators=[validator], help_text=help_text)


class Description(models.Model):
    """What people write about a dataset. Anyone who may know of the dataset may read all of it."""

    title = models.CharField(max_length=300)
    description = models.TextField(max_length=50_000, blank=True, help_text="In Markdown.")
    keywords = _list(None, validators.validate_keywords)
    themes = _list(None, validators.validate_themes)
    license = models.CharField(
        "licence", max_length=100, blank=True, validators=[validate_licence], help_text="An SPDX identifier."
    )
    creators = _list(None, validators.validate_people)
    contacts = _list(None, validators.validate_people)
    starts = models.DateField("data from", null=True, blank=True)
    ends = models.DateField("data until", null=True, blank=True)
    place = models.CharField(max_length=200, blank=True)
    area = _list(None, validators.validate_area, "West, south, east and north, in degrees.")
    frequency = models.CharField("updated", max_length=20, blank=True, choices=FREQUENCIES)
    temporal_resolution = models.CharField(
        max_length=40, blank=True, validators=[validators.validate_duration], help_text="Such as PT15M or P1D."
    )
    spatial_resolution = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0)], help_text="In metres."
    )
    languages = _list(None, validators.validate_languages)
    provenance = models.TextField("method", max_length=10_000, blank=True, help_text="How the data was collected.")
    doi = models.CharField("DOI", max_length=200, blank=True, validators=[validators.validate_doi])
    documentation = _list(None, validators.validate_addresses, "Addresses of pages about the data.")
    standards = _list(None, validators.validate_addresses, "Addresses of standards that it follows.")
    references = _list("cited by", validators.validate_addresses, "Addresses of publications that use it.")
    legislation = _list(None, validators.validate_addresses, "Addresses of laws that require it.")

    class Meta:
        abstract = True

    def clean(self) -> None:
        if self.starts and self.ends and self.ends < self.starts:
            raise ValidationError({"ends": "The data cannot end before it starts."})


DESCRIPTIVE = [field.name for field in Description._meta.fields]
