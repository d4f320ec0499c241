from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import Organisation
from fairline.catalogue.validators import validate_addresses


def validate_source(url: str) -> None:
    validate_addresses([url])
    if "@" in urlsplit(url).netloc:
        raise ValidationError("The address is published with each dataset, so it must hold no password.")


class HarvestSource(models.Model):
    """Another catalogue. A removed one keeps its row, so that adding it again brings back the same addresses."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="harvest_sources")
    url = models.CharField(
        "address",
        max_length=600,
        validators=[validate_source],
        help_text="Of a DCAT feed, a data.json file or a CKAN portal. It is shown with each dataset.",
    )
    every_hours = models.PositiveIntegerField(
        "hours between runs", default=24, validators=[MaxValueValidator(24 * 366)], help_text="0 runs only on request."
    )
    private = models.BooleanField("keep its datasets private", default=False)
    next_run = models.DateTimeField(null=True, blank=True)
    removed = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["organisation", "url"], name="one_source_per_address")]

    def __str__(self) -> str:
        return self.url

    def get_absolute_url(self) -> str:
        return reverse("harvest-source", args=[self.organisation.slug, self.pk])

    @property
    def last_run(self) -> "HarvestRun | None":
        return self.runs.defer("problems").first()


class HarvestRun(models.Model):
    """One visit to a source, and its report."""

    COUNTS = ("listed", "created", "updated", "unchanged", "gone", "skipped", "flawed")

    source = models.ForeignKey(HarvestSource, models.CASCADE, related_name="runs")
    queued = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)
    kind = models.CharField(max_length=20, blank=True, help_text="DCAT, data.json or CKAN.")
    error = models.TextField(blank=True, help_text="Why nothing could be read.")
    warning = models.TextField(blank=True, help_text="Why the list may not be whole. No dataset was then removed.")
    listed = models.PositiveIntegerField(default=0)
    created = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    gone = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    flawed = models.PositiveIntegerField(default=0, help_text="Records with problems.")
    problems = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @property
    def state(self) -> str:
        if self.error:
            return "failed"
        if self.finished:
            return "partial" if self.warning else "done"
        return "running" if self.started else "queued"


class HarvestedRecord(models.Model):
    """Ties a dataset to its record at the source. A harvest changes no dataset that lacks one."""

    source = models.ForeignKey(HarvestSource, models.CASCADE, related_name="records")
    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="harvested")
    key = models.CharField(max_length=64, help_text="A hash of its identifier at the source.")
    digest = models.CharField(max_length=64, blank=True, help_text="A hash of what was stored. Blank once it is gone.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_dataset_per_record")]

    def __str__(self) -> str:
        return self.key
