"""Image collections. They are computed from a reading, and deleted with it."""

from django.db import models

from fairline.catalogue.models.files import Reading


class StoredCollection(models.Model):
    reading = models.OneToOneField(Reading, models.CASCADE, related_name="collection")
    classes = models.JSONField(help_text="Pairs of name and number, in order.")
    profile = models.JSONField()
    parts = models.JSONField(help_text="The storage keys of its thumbnails, a few hundred to a key.")

    def __str__(self) -> str:
        return f"images of {self.reading}"


class StoredPicture(models.Model):
    collection = models.ForeignKey(StoredCollection, models.CASCADE, related_name="pictures")
    split = models.CharField(max_length=5, blank=True)
    tags = models.TextField(help_text="The places of its classes and the kinds of its findings, each between bars.")
    details = models.JSONField()
    findings = models.JSONField()
    thumbnail = models.JSONField(help_text="Its part, and where it starts and ends in that.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.details["name"])
