from django.core.validators import MaxValueValidator, RegexValidator
from django.db import models
from django.urls import reverse

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import User
from fairline.catalogue.models.uploads import Upload

_validate_name = RegexValidator(r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]*\Z", "Give a file's name, such as prices.csv.")


class Source(models.Model):
    """An address that a dataset follows. Only the dataset's maintainers ever see it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="sources")
    user = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="Who set it. Its uploads are theirs.")
    record = models.ForeignKey(
        Dataset, models.SET_NULL, null=True, related_name="+", help_text="The harvested dataset that lists the file."
    )
    url = models.TextField(help_text="The address, without the values of its query.")
    sealed = models.TextField(help_text="The whole address and the credentials, encrypted.")
    credentials = models.JSONField(default=list, help_text="The kinds that are stored: header, basic and query.")
    name = models.CharField(
        "file name",
        max_length=200,
        blank=True,
        validators=[_validate_name],
        help_text="Left blank, it is taken from the first answer.",
    )
    every_minutes = models.PositiveIntegerField(
        "minutes between checks",
        default=24 * 60,
        validators=[MaxValueValidator(366 * 24 * 60)],
        help_text="1440 is daily. 0 checks only on request.",
    )
    revision = models.PositiveIntegerField(default=0, help_text="Counts edits, so that an overtaken check is dropped.")

    next_check = models.DateTimeField(null=True)
    checked = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    stopped = models.BooleanField(default=False)

    # Of the last answer that was taken for data.
    validators = models.JSONField(default=dict, help_text="The headers that make a request conditional.")
    sha256 = models.CharField(max_length=64, blank=True)
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+")

    # Of the last answer that was taken for an error page.
    doubted_sha256 = models.CharField(max_length=64, blank=True)
    doubted_upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+")
    dismissed_doubt = models.TextField(blank=True, help_text="One that a maintainer overruled by releasing the file.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.url

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.dataset.slug, self.pk])

    @property
    def state(self) -> str:
        return "stopped" if self.stopped else "failing" if self.failures else "working" if self.checked else "new"
