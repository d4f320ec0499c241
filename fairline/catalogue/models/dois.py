from django.db import models

from fairline.catalogue.models.datasets import Dataset


class Registration(models.Model):
    """What DataCite has been told of a dataset, or of one of its versions."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="registrations")
    number = models.CharField(max_length=40, blank=True, help_text="The version's. Blank for the dataset itself.")
    doi = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, blank=True, help_text="Of the last request that it accepted.")
    failures = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="registered_once")]

    def __str__(self) -> str:
        return self.doi
