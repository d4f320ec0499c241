from django.db import models


class ChangeCounter(models.Model):
    """One row. It stays locked until commit, so changes become visible in the order of their numbers."""

    last = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.last)


class Change(models.Model):
    """Identifiers and a kind, never content, so the log needs no erasing and leaks nothing."""

    class Kind(models.TextChoices):
        CREATED = "created"
        EDITED = "edited"
        RELEASED = "released"
        LINKED = "linked"
        WITHDRAWN = "withdrawn"
        ERASED = "erased"

    number = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=20, choices=Kind)
    dataset = models.UUIDField(db_index=True)
    version = models.CharField(max_length=40, blank=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.number}: {self.kind}"
