from uuid import uuid4

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from fairline.catalogue.models.people import User


class Webhook(models.Model):
    """An address that is sent its owner's changes feed."""

    user = models.ForeignKey(User, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    # No foreign key, because it must outlive the dataset to tell of its deletion.
    dataset_uuid = models.UUIDField(null=True)
    dataset = models.CharField(max_length=100, blank=True, help_text="A slug. Blank for all that you may read.")
    kinds = models.JSONField(default=list, help_text="Empty for every kind.")
    sealed_secret = models.TextField()
    position = models.BigIntegerField(help_text="The last entry of the change log that it has dealt with.")
    active = models.BooleanField(default=True)
    failures = models.PositiveIntegerField(default=0, help_text="Failed attempts since the last success.")
    failing_since = models.DateTimeField(null=True)
    paused_until = models.DateTimeField(default=timezone.now)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"webhook {self.pk}"


class Delivery(models.Model):
    """One message, and how its last attempt went. Nothing that the receiver said is kept but the status."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"
        WITHHELD = "withheld"

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    kind = models.CharField(max_length=20)
    data = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    attempted = models.DateTimeField(null=True)
    status = models.PositiveSmallIntegerField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["webhook", "state", "due"])]

    def __str__(self) -> str:
        return f"{self.kind}, {self.state}"
