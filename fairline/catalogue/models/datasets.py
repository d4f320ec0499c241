from secrets import token_hex
from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from fairline.catalogue.models.description import Description
from fairline.catalogue.models.people import Organisation


class Dataset(Description):
    class Visibility(models.TextChoices):
        PRIVATE = "private", "Private: only members of its organisation know of it"
        RESTRICTED = "restricted", "Restricted: anyone can find it, and the data needs a grant"
        PUBLIC = "public", "Public: anyone can find and download it"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    slug = models.SlugField(max_length=100, unique=True, editable=False)
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="datasets")
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE, db_index=True)
    embargo_until = models.DateField(
        null=True, blank=True, db_index=True, help_text="Before this day, a public dataset is restricted."
    )
    lists_columns = models.BooleanField(
        "while it is restricted, list its columns, row count and quality score", default=False
    )
    draft = models.BooleanField(default=False, help_text="Its uploads wait until it has been described.")
    units = models.JSONField(default=dict, blank=True)
    column_notes = models.JSONField(default=dict, blank=True)
    reading_options = models.JSONField(default=dict, blank=True)
    rules = models.JSONField(default=dict, blank=True, help_text="A Frictionless Table Schema.")
    hold_on_broken_rules = models.BooleanField(default=False)
    hold_major_changes = models.BooleanField(default=False)
    standing_recipe = models.JSONField(default=dict, blank=True, help_text="Run on every uploaded table.")
    decisions = models.JSONField(default=dict, blank=True, help_text="What to do about each finding of personal data.")
    kept_values = models.JSONField(default=list, blank=True, help_text="Values that may stay, each with its reason.")
    remote = models.JSONField(default=dict, blank=True, help_text="What a harvested dataset has at its source.")
    secret = models.CharField(max_length=64, default=token_hex, editable=False)
    latest = models.ForeignKey("Version", models.SET_NULL, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    modified = models.DateTimeField(default=timezone.now, db_index=True)

    # What the user who asked for this dataset may do with it. The access policy sets it.
    access: int

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.slug])

    @classmethod
    def lock(cls, pk: int) -> Self:
        """Its row as it is now. Whoever else would change the dataset or its parts waits for this transaction."""
        return cls.objects.select_for_update().get(pk=pk)

    @property
    def embargoed(self) -> bool:
        waiting = self.embargo_until is not None and self.embargo_until > timezone.localdate()
        return waiting and self.visibility == self.Visibility.PUBLIC

    @property
    def openness(self) -> str:
        """Its visibility today."""
        return self.Visibility.RESTRICTED.value if self.embargoed else self.visibility

    @property
    def credited(self) -> list[str]:
        """The names, addresses and values that its maintainers have chosen to publish."""
        people = [person.get(part) for person in self.creators + self.contacts for part in ("name", "email")]
        return [*filter(None, people), *(kept["value"] for kept in self.kept_values)]

    @property
    def key(self) -> bytes:
        """For its pseudonyms, and for the hashes of erased people."""
        return bytes.fromhex(self.secret)
