"""How people outside a dataset's organisation come to read it, or to hear of it."""

from django.db import models

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import Expiring, User


class Grant(Expiring):
    """Leave for someone outside the organisation to read a dataset's data."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="grants")
    user = models.ForeignKey(User, models.CASCADE, related_name="grants")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_grant_each")]

    def __str__(self) -> str:
        return f"{self.user} may read {self.dataset}"


class AccessRequest(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        GRANTED = "granted"
        DECLINED = "declined"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="requests")
    user = models.ForeignKey(User, models.CASCADE, related_name="requests")
    purpose = models.TextField("what will you use it for?", max_length=2000)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    answer = models.TextField(max_length=2000, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.user} asks for {self.dataset}"


class ReviewLink(Expiring):
    """Whoever has the link may read the data, without an account."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="review_links")
    label = models.CharField(max_length=200, blank=True, help_text="Whom it is for.")
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.label or "review link"


class Follow(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="follows")
    user = models.ForeignKey(User, models.CASCADE, related_name="follows")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="followed_once")]

    def __str__(self) -> str:
        return f"{self.user} follows {self.dataset}"
