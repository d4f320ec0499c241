from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import Organisation, User


class AuditEntry(models.Model):
    """Who did what. It never quotes data, so it needs no erasing."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="audit")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="audit")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    action = models.TextField()
    changes = models.JSONField(default=list, encoder=DjangoJSONEncoder, help_text="Each field's old and new value.")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.user} {self.action}"


class Mail(models.Model):
    """A message that waits for a worker to send it."""

    to = models.EmailField()
    subject = models.TextField()
    body = models.TextField()

    def __str__(self) -> str:
        return self.subject
