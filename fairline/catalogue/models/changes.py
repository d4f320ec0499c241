from django.db import models

from fairline.catalogue.models.people import User


class ChangeCounter(models.Model):
    """One row. It stays locked until commit, so changes become visible in the order of their numbers."""

    last = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.last)


class _DatasetChanges(models.Manager["Change"]):
    """Without the entries that leave the dataset as it was, which only the changes feed may show."""

    def get_queryset(self) -> models.QuerySet["Change"]:
        kind = Change.Kind
        unchanged = [kind.HELD, kind.FAILED, kind.DRIFT, kind.SILENCE, kind.GAINED, kind.LOST]
        return super().get_queryset().exclude(kind__in=unchanged)


class Change(models.Model):
    """Identifiers and a kind, never content, so the log needs no erasing and leaks nothing."""

    class Kind(models.TextChoices):
        CREATED = "created"
        EDITED = "edited"
        RELEASED = "released"
        LINKED = "linked"
        WITHDRAWN = "withdrawn"
        ERASED = "erased"
        HELD = "held"
        FAILED = "failed"
        DRIFT = "drift"  # in a stream
        SILENCE = "silence"
        HIDDEN = "hidden"  # from the public: made private, or deleted
        GAINED = "gained"  # by one user
        LOST = "lost"

    number = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=20, choices=Kind)
    dataset = models.UUIDField(db_index=True)
    version = models.CharField(max_length=40, blank=True)
    subject = models.CharField(max_length=40, blank=True, help_text="What else it concerns, such as an upload.")
    slug = models.CharField(max_length=100, blank=True, help_text="For those who can no longer look it up.")
    user = models.BigIntegerField(null=True, help_text="The key of the one user whom it is for.")
    at = models.DateTimeField(auto_now_add=True)

    everything = models.Manager["Change"]()
    objects = _DatasetChanges()

    def __str__(self) -> str:
        return f"{self.number}: {self.kind}"


class Outlook(models.Model):
    """What a user's own rights came to, when that was last worked out."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    levels = models.JSONField(help_text="For each dataset's UUID: its key, its slug and the level of access.")
    newest = models.BigIntegerField(help_text="The key of the newest dataset at the time.")

    def __str__(self) -> str:
        return f"outlook of {self.user}"
