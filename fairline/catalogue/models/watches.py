from django.db import models

from fairline.catalogue.models.datasets import Dataset


class Watch(models.Model):
    """What the last look for silence in a dataset's stream found."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    silent_after = models.DateTimeField(null=True, help_text="The last batch before the last announced silence.")
    sensors = models.JSONField(default=dict, help_text="By a digest of each name: its readings, since when, if told.")

    def __str__(self) -> str:
        return f"watch on {self.dataset_id}"
