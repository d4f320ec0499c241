"""Readings that arrive batch by batch. Those since the last cut are in the database, and earlier ones in the store."""

from django.db import models
from django.utils import timezone

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import User
from fairline.catalogue.models.uploads import Upload
from fairline.catalogue.models.versions import Version


class Stream(models.Model):
    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="stream")
    user = models.ForeignKey(User, models.PROTECT, related_name="+", help_text="In whose name automatic cuts are made.")
    time_column = models.TextField(blank=True)
    clock_column = models.TextField(blank=True, help_text="The time of day, where the time column is sent as dates.")
    sensor_column = models.TextField(blank=True, help_text="Blank for one sensor.")
    columns = models.JSONField(default=list, help_text="Pairs of name and type, in order.")
    shown_columns = models.JSONField(default=list, help_text="The names of those that have passed the scan.")
    interval_seconds = models.FloatField(null=True)
    given = models.JSONField(default=list, help_text="The settings that a maintainer chose, which are not inferred.")
    read_as = models.JSONField(default=dict)

    checks = models.JSONField(default=dict)
    monitor = models.BinaryField(default=b"", help_text="The checks' state. If empty, it is rebuilt.")
    revision = models.BigIntegerField(default=0, help_text="Rises whenever that state or its inputs change.")
    metrics = models.JSONField(default=dict)
    drifts = models.JSONField(default=list, help_text="Recent events, each with its sensor, column and time.")
    holds = models.JSONField(default=list, help_text="Findings that keep new readings from all but maintainers.")
    last_received = models.DateTimeField(null=True)

    cut_seconds = models.PositiveIntegerField(null=True, default=86_400)
    cut_count = models.PositiveIntegerField(null=True, default=1_000_000)
    cut_on_drift = models.BooleanField(default=False)
    periods = models.PositiveIntegerField(default=0, help_text="How many files have been cut from it.")

    def __str__(self) -> str:
        return f"stream of {self.dataset}"

    @property
    def key_columns(self) -> list[str]:
        return [name for name in (self.time_column, self.sensor_column) if name]

    @property
    def value_columns(self) -> list[str]:
        return [name for name, kind in self.columns if kind in ("integer", "number") and name not in self.key_columns]


class Cut(models.Model):
    """An upload whose file is a stream's newest period."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="cuts")
    upload = models.OneToOneField(Upload, models.CASCADE, related_name="cut")
    holds = models.JSONField(default=list, help_text="The stream's holds when it was made.")

    def __str__(self) -> str:
        return f"cut {self.upload}"


class StreamPart(models.Model):
    """Some readings as Parquet. No two parts have the same sensor at the same time."""

    class Stage(models.TextChoices):
        RECEIVED = "received"
        CHECKED = "checked"  # it has its annotations
        SHOWN = "shown"  # it has passed the scan, or a review

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="parts", db_index=False)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.RECEIVED)
    first = models.DateTimeField()
    last = models.DateTimeField()
    rows = models.BigIntegerField()
    received = models.DateTimeField(default=timezone.now, help_text="When the first of them arrived.")
    cut = models.ForeignKey(Cut, models.SET_NULL, null=True, related_name="parts")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="stream_parts")
    key = models.CharField(max_length=200, blank=True, help_text="Where it is in the store, once it has been cut.")
    fingerprints = models.CharField(max_length=200, blank=True, help_text="Where a treated part's keyed hashes are.")
    content = models.BinaryField(default=b"")

    class Meta:
        indexes = [models.Index(fields=["stream", "last"]), models.Index(fields=["stream", "cut", "stage"])]

    def __str__(self) -> str:
        return f"{self.rows} readings"


class Receipt(models.Model):
    """What became of a batch. It is kept only if the batch had an idempotency key."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="receipts", db_index=False)
    key = models.CharField(max_length=255)
    digest = models.CharField(max_length=64)
    accepted = models.PositiveIntegerField()
    repeated = models.PositiveIntegerField()
    set_aside = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "key"], name="one_batch_of_a_key")]

    def __str__(self) -> str:
        return self.key


class SetAside(models.Model):
    """A reading that did not fit. It has not been scanned, so only maintainers see it."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="set_aside")
    cut = models.ForeignKey(Cut, models.SET_NULL, null=True, related_name="+", help_text="The period it arrived in.")
    received = models.DateTimeField(default=timezone.now)
    time = models.DateTimeField(null=True)
    reading = models.JSONField(help_text="Its cells as text, or its line if that could not be read.")
    reason = models.TextField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.reason
