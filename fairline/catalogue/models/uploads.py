from uuid import uuid4

from django.db import models
from django.urls import reverse

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.files import NamedFile, Reading
from fairline.catalogue.models.people import Expiring, User


class Upload(models.Model):
    """What someone sent. Only the dataset's maintainers ever see it."""

    class State(models.TextChoices):
        PROCESSING = "processing"
        HELD = "held"
        FAILED = "failed"
        DISCARDED = "discarded"
        READY = "ready"

    class Step(models.TextChoices):
        WAITING = "waiting", "Waiting for a worker"
        READING = "reading", "Reading the tables"
        CLEANING = "cleaning", "Running the recipe"
        CHECKING = "checking", "Profiling, and scanning for personal data"
        COMPARING = "comparing", "Comparing with the latest version"

    class Hold(models.TextChoices):
        PERSONAL = "personal"
        UNCHECKED = "unchecked"
        UNRELATED = "unrelated"
        ROWS_LOST = "rows_lost"
        BROKEN_RULE = "broken_rule"
        MAJOR = "major"
        DRAFT = "draft"
        ERROR_PAGE = "error_page"

    # These need a recorded reason to release. The others only look like mistakes, and `confirm` waives them.
    NEEDS_REASON = (Hold.PERSONAL, Hold.UNCHECKED, Hold.BROKEN_RULE)

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.PROTECT, related_name="uploads")
    created = models.DateTimeField(auto_now_add=True)

    options = models.JSONField(default=dict)
    remove = models.JSONField(default=list)
    append = models.BooleanField(default=False)
    confirm = models.BooleanField(default=False)
    doubt = models.TextField(blank=True, help_text="What a source seems to have sent in place of data.")
    treatments = models.JSONField(default=dict, help_text="A maintainer's choices for its anonymised copy, by column.")
    idempotency_key = models.CharField(max_length=255, blank=True)
    request_digest = models.CharField(max_length=64, blank=True, help_text="Of what was sent under that key.")

    # A run of a recipe is an upload whose file is made from a stored table.
    recipe = models.JSONField(default=dict)
    source = models.ForeignKey("VersionFile", models.SET_NULL, null=True, related_name="+")
    source_table = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PROCESSING, db_index=True)
    step = models.CharField(max_length=10, choices=Step, default=Step.WAITING)
    progress = models.CharField(max_length=100, blank=True)
    steps = models.JSONField(default=list, help_text="Each operation and pipeline step that ran, with its cost.")
    error = models.TextField(blank=True)
    holds = models.JSONField(default=list)
    compared_with = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    version = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="uploads")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return str(self.uuid)

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.dataset.slug, self.uuid])

    @property
    def is_cut(self) -> bool:
        """Whether it is a period of a stream."""
        return hasattr(self, "cut")

    @property
    def is_erasure(self) -> bool:
        """Whether it is released data with someone taken out, and so holds nothing new."""
        return hasattr(self, "erasure")

    @property
    def title(self) -> str:
        names = ", ".join(file.name for file in self.files.all() if not file.made)
        return names or ("A recipe run" if self.recipe else "A removal" if self.remove else "Files no longer kept")

    @property
    def needs_reason(self) -> bool:
        return any(hold["kind"] in self.NEEDS_REASON for hold in self.holds)

    @property
    def overtaken(self) -> bool:
        return self.state == self.State.HELD and self.compared_with_id != self.dataset.latest_id


class UploadFile(NamedFile):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    # A file that a recipe made. Its original stays with the upload, and enters no version.
    made = models.BooleanField(default=False)
    anonymised = models.BooleanField(default=False)
    superseded = models.BooleanField(default=False)
    expires = models.DateTimeField(null=True, db_index=True)
    reading = models.ForeignKey(Reading, models.SET_NULL, null=True, related_name="+")


class Transfer(Expiring):
    """A file on its way in, piece by piece, so that a broken connection loses nothing."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="transfers")
    name = models.CharField(max_length=255)
    length = models.BigIntegerField()
    offset = models.BigIntegerField(default=0)
    parts = models.JSONField(default=list, help_text="The storage keys of the pieces, in order.")

    def __str__(self) -> str:
        return str(self.uuid)
