"""Files, and what is computed from them. Each result is deleted with its input."""

import mimetypes
from posixpath import splitext
from uuid import UUID, uuid4

from django.db import models
from django.utils import timezone

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import User

# Python's own table only, so that every machine gives the same answer.
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".gz": "application/gzip",
    ".jsonl": "application/jsonl",
    ".jsonld": "application/ld+json",
    ".md": "text/markdown",
    ".ndjson": "application/jsonl",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".parquet": "application/vnd.apache.parquet",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def media_type_of(name: str) -> str:
    return _MEDIA_TYPES.get(splitext(name)[1].lower(), "application/octet-stream")


def format_of(name: str) -> str:
    return splitext(name.lower().removesuffix(".gz"))[1].removeprefix(".").upper()


class File(models.Model):
    """Bytes, stored once in each dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="files")
    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()
    touched = models.DateTimeField(default=timezone.now, help_text="When these bytes last arrived.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "sha256"], name="bytes_stored_once")]

    def __str__(self) -> str:
        return self.sha256

    @property
    def key(self) -> str:
        return self.key_of(self.dataset.uuid, self.sha256)

    @staticmethod
    def key_of(dataset: UUID, sha256: str) -> str:
        return f"{dataset}/files/{sha256}"


class Reading(models.Model):
    """A file read in one way: its tables, and what the scan found in it."""

    file = models.ForeignKey(File, models.CASCADE, related_name="readings")
    options = models.JSONField(default=dict)
    scan = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"reading of {self.file}"


class StoredTable(models.Model):
    reading = models.ForeignKey(Reading, models.CASCADE, related_name="tables")
    name = models.TextField(blank=True)
    rows = models.BigIntegerField()
    artificial_cells = models.BigIntegerField(default=0)
    columns = models.JSONField(help_text="Pairs of name and type, in order.")
    parts = models.JSONField(help_text="The storage keys of its Parquet parts, in order.")
    read_as = models.JSONField(help_text="The reading options that rebuild it from its file.")
    profile = models.JSONField()
    quality = models.JSONField(help_text="The profile's measures again, for what lists many tables.")
    fingerprint = models.JSONField(help_text="Its fitted loadings, variances and autoencoder weights.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name or "table"


class Marks(models.Model):
    """Rows or cells that a check points at, or that an operation touched."""

    table = models.ForeignKey(StoredTable, models.CASCADE, related_name="marks")
    kind = models.CharField(max_length=20)
    column = models.TextField(blank=True, help_text="Blank where whole rows are marked.")
    count = models.BigIntegerField()
    rows = models.JSONField(help_text="The first thousand, counted from 0.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "kind", "column"], name="marked_once")]

    def __str__(self) -> str:
        return f"{self.count} {self.kind}"


class Preview(models.Model):
    """What a recipe would do to the start of a table."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    table = models.ForeignKey(StoredTable, models.CASCADE, related_name="previews")
    user = models.ForeignKey(User, models.CASCADE, related_name="previews")
    recipe = models.JSONField()
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.uuid)

    @property
    def state(self) -> str:
        return "failed" if self.error else "processing" if self.result is None else "ready"


class NamedFile(models.Model):
    """A file under the name that it has in an upload or a version."""

    name = models.CharField(max_length=255)
    file = models.ForeignKey(File, models.CASCADE, related_name="+")

    class Meta:
        abstract = True
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def media_type(self) -> str:
        return media_type_of(self.name)
