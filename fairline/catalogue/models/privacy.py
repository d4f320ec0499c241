from uuid import uuid4

from django.db import models

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.files import File, NamedFile, Reading
from fairline.catalogue.models.people import User
from fairline.catalogue.models.uploads import Upload, UploadFile
from fairline.catalogue.models.versions import Version


class Copy(NamedFile):
    """An anonymised file, ready to take the place of a held one."""

    original = models.ForeignKey(UploadFile, models.CASCADE, related_name="copies")
    reading = models.ForeignKey(Reading, models.CASCADE, related_name="+")
    treatments = models.JSONField(help_text="What was done about each finding.")
    steps = models.JSONField()
    preview = models.JSONField(default=list, help_text="Some cells: masked before, and after.")


class Erasure(models.Model):
    """The audit entry of erasing a version, a file or a person. It holds nothing of what was erased."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="erasures")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    file = models.ForeignKey(File, models.SET_NULL, null=True, related_name="+")
    traces = models.JSONField(default=list, help_text="Keyed hashes of a value and its pseudonyms.")
    erased = models.JSONField(null=True, help_text="The numbers of the erased versions, once it is done.")
    cleaned = models.OneToOneField(Upload, models.SET_NULL, null=True, related_name="erasure")
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"erasure of a {self.kind}"

    @property
    def kind(self) -> str:
        return "person" if self.traces else "version" if self.version_id else "file"

    @property
    def state(self) -> str:
        return "failed" if self.error else "processing" if self.erased is None else "done"
