from django.db import models
from django.utils import timezone


class Job(models.Model):
    class Kind(models.TextChoices):
        UPLOAD = "upload"
        CHECKS = "checks"
        PREVIEW = "preview"
        LINEAGE = "lineage"
        COMPARISON = "comparison"
        ERASURE = "erasure"
        EMBARGO = "embargo"
        MAIL = "mail"
        HARVEST = "harvest"
        HARVEST_TIMER = "harvest timer"
        SOURCE = "source"
        SOURCE_TIMER = "source timer"
        WEBHOOKS = "webhooks"
        WEBHOOK_TIMER = "webhook timer"
        DOI = "doi"
        OFFER = "offer"
        RENDERING = "rendering"
        STREAM = "stream"
        CUT_TIMER = "cut timer"
        SILENCE = "silence"
        DRIFT = "drift"
        BASELINE = "baseline"
        BASELINE_CHECK = "baseline check"
        SAMPLE = "sample"
        COLLECTION = "collection"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.BigIntegerField(help_text="The primary key of what the job works on.")
    lane = models.CharField(max_length=50, help_text="Jobs of one lane run one at a time, in order.")
    priority = models.SmallIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    long = models.BooleanField(default=False, help_text="Long jobs never take every worker.")
    attempts = models.PositiveIntegerField(default=0)
    excused = models.PositiveIntegerField(default=0, help_text="The attempts that an outage cut short.")
    not_before = models.DateTimeField(default=timezone.now)
    worker = models.CharField(max_length=300, blank=True)
    heartbeat = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "lane"]), models.Index(fields=["state", "heartbeat"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Worker(models.Model):
    """A process that takes jobs, on any host."""

    name = models.CharField(max_length=300, unique=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
