from django.db import models

from fairline.catalogue.models.versions import VersionFile


class DownloadCount(models.Model):
    """How often, and never by whom."""

    file = models.ForeignKey(VersionFile, models.CASCADE, related_name="downloads")
    day = models.DateField()
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "day"], name="one_count_a_day")]

    def __str__(self) -> str:
        return f"{self.count} on {self.day}"
