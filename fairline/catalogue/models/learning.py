"""What is learnt from a version's table. Each result is deleted with its version, and its stored file with it."""

from uuid import uuid4

from django.db import models
from django.urls import reverse

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.files import StoredTable
from fairline.catalogue.models.people import User
from fairline.catalogue.models.versions import Version


class Result(models.Model):
    """What a job is to fill in."""

    report = models.JSONField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        return "failed" if self.error else "processing" if self.report is None else "ready"


class Learnt(Result):
    """A file that someone had made from one table."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    table = models.ForeignKey(StoredTable, models.CASCADE, related_name="+")
    source = models.CharField(max_length=255, help_text="The name of the table's file.")
    source_table = models.TextField(blank=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    parameters = models.JSONField()
    cost = models.JSONField(default=dict)
    parts = models.JSONField(default=list, help_text="The storage key of the file, once there is one.")
    size = models.BigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        ordering = ["-pk"]


class BaselineQuerySet(models.QuerySet["Baseline"]):
    def published(self) -> "BaselineQuerySet":
        """The first of a dataset's is the one that new versions are checked with."""
        return self.filter(shared=True, report__isnull=False).select_related("version")


class Baseline(Learnt):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="baselines")
    shared = models.BooleanField(help_text="A maintainer's is the dataset's. Anyone else's is their own.")

    objects = BaselineQuerySet.as_manager()

    def __str__(self) -> str:
        return f"baseline {self.uuid}"

    def get_absolute_url(self) -> str:
        return reverse("baseline", args=[self.dataset.slug, self.uuid])

    @property
    def name(self) -> str:
        return f"{self.dataset.slug}-{self.version.number}-baseline.safetensors"

    @property
    def download_path(self) -> str:
        return reverse("api-baseline-model", args=[self.dataset.slug, self.uuid])


class BaselineCheck(Result):
    """How a baseline's best settings do on a later version."""

    baseline = models.ForeignKey(Baseline, models.CASCADE, related_name="checks")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["baseline", "version"], name="checked_once")]

    def __str__(self) -> str:
        return f"{self.baseline} on {self.version}"


class SampleQuerySet(models.QuerySet["SyntheticSample"]):
    def on_offer(self) -> "SampleQuerySet":
        return self.filter(offered__isnull=False).select_related("version")


class SyntheticSample(Learnt):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    seed = models.BigIntegerField()
    rows = models.BigIntegerField(default=0)
    first_rows = models.JSONField(default=dict, help_text="Its `columns`, and a few `rows`.")
    objections = models.JSONField(default=list, help_text="Why it may not be offered.")
    offered = models.DateTimeField(null=True)

    objects = SampleQuerySet.as_manager()

    def __str__(self) -> str:
        return f"synthetic sample {self.uuid}"

    @property
    def name(self) -> str:
        return f"{self.dataset.slug}-{self.version.number}-synthetic.csv"

    @property
    def download_path(self) -> str:
        return reverse("api-sample-file", args=[self.dataset.slug, self.uuid])
