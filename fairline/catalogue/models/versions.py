from functools import lru_cache
from urllib.parse import quote

from django.db import models
from django.urls import reverse
from django.utils.http import RFC3986_SUBDELIMS

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.files import NamedFile, Reading, StoredTable
from fairline.catalogue.models.people import User
from fairline.catalogue.models.uploads import Upload
from fairline.plain import Json
from fairline.versioning.labels import FIRST_VERSION, Bump, Relation

RELATIONS = [(relation.value, relation.value) for relation in Relation]
_BUMPS = [(bump.value, bump.value) for bump in Bump]


class Version(models.Model):
    """A numbered set of files that never changes, with the terms that it was released under."""

    class State(models.TextChoices):
        RELEASED = "released"
        WITHDRAWN = "withdrawn"
        ERASED = "erased"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.CharField(max_length=40)
    state = models.CharField(max_length=10, choices=State, default=State.RELEASED)
    previous = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")
    relation = models.CharField(max_length=12, choices=RELATIONS, blank=True)
    bump = models.CharField(max_length=5, choices=_BUMPS, blank=True)
    comparison = models.OneToOneField("Comparison", models.SET_NULL, null=True, related_name="+")
    # Set where a maintainer changed the relation. The comparison keeps the measured one.
    overruled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    overruled_because = models.TextField(blank=True)
    license = models.CharField(max_length=100, blank=True)
    creators = models.JSONField(default=list)
    units = models.JSONField(default=dict)
    steps = models.JSONField(default=list, help_text="Its upload's steps, which its provenance publishes.")
    software = models.JSONField(default=dict)
    submitted = models.DateTimeField()
    released = models.DateTimeField(auto_now_add=True)
    ended = models.DateTimeField(null=True, help_text="When it was withdrawn or erased.")
    withdrawn_because = models.TextField(blank=True)
    doi = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="numbers_never_reused")]

    def __str__(self) -> str:
        return self.number

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.dataset.slug, self.number])

    @property
    def why_unlabelled(self) -> str:
        """For a version that has no previous one, and so no relation, bump or comparison."""
        if self.number == FIRST_VERSION:
            return "This is the first version."
        return "Every earlier version had been taken down, so there was nothing to compare it with."


class VersionFile(NamedFile):
    version = models.ForeignKey(Version, models.CASCADE, related_name="files")
    reading = models.ForeignKey(Reading, models.CASCADE, related_name="+")

    class Meta(NamedFile.Meta):
        constraints = [models.UniqueConstraint(fields=["version", "name"], name="one_file_of_a_name")]

    @property
    def download_path(self) -> str:
        name = quote(self.name, safe=RFC3986_SUBDELIMS + "/~:@")
        return _files_path(self.version.dataset.slug, self.version.number) + name


@lru_cache(maxsize=100)
def _files_path(slug: str, number: str) -> str:
    """Reversing a route for each of thousands of files would take most of a listing's time."""
    return reverse("api-version-file", args=[slug, number, "-"]).removesuffix("-")


class Comparison(models.Model):
    """How an upload differs from the latest version, or one version from another, as measured."""

    upload = models.OneToOneField(Upload, models.CASCADE, null=True, related_name="comparison")
    old = models.ForeignKey(Version, models.CASCADE, related_name="+")
    new = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    relation = models.CharField(max_length=12, choices=RELATIONS, blank=True, help_text="Blank until it is done.")
    bump = models.CharField(max_length=5, choices=_BUMPS, blank=True)
    summary = models.TextField(blank=True)
    files = models.JSONField(default=list, help_text="Each file's change, the one that decided the labels first.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["old", "new"], name="compared_once")]

    def __str__(self) -> str:
        return self.summary

    @property
    def deciding_table(self) -> Json:
        """The comparison of the table with the largest change. Empty if no two tables were compared."""
        return next(iter(self.tables), {})

    @property
    def tables(self) -> list[Json]:
        return [
            table | {"file": file["name"], "old_file": file["replaces"]}
            for file in self.files
            for table in file["tables"]
        ]


class ChangeIndex(models.Model):
    """Which rows of one compared pair of tables differ. The cells themselves stay in the tables."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="indexes")
    position = models.PositiveIntegerField(help_text="The pair's place in the comparison's tables.")
    old = models.ForeignKey(StoredTable, models.CASCADE, related_name="+")
    new = models.ForeignKey(StoredTable, models.CASCADE, related_name="+")
    parts = models.JSONField()

    def __str__(self) -> str:
        return f"changes of {self.new}"
