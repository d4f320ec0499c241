from django.db import models

from fairline.catalogue.models.files import StoredTable
from fairline.catalogue.models.people import User
from fairline.catalogue.models.versions import RELATIONS, Version


class SketchToken(models.Model):
    """One number of a table's sketch. The index on it lets a look-up pass over every unrelated table."""

    table = models.ForeignKey(StoredTable, models.CASCADE, related_name="tokens")
    value = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return str(self.value)


class Link(models.Model):
    """A version came from a version of another dataset."""

    class State(models.TextChoices):
        INFERRED = "inferred"
        SUGGESTED = "suggested"
        CONFIRMED = "confirmed"

    child = models.ForeignKey(Version, models.CASCADE, related_name="sources")
    parent = models.ForeignKey(Version, models.CASCADE, related_name="uses")
    relation = models.CharField(max_length=12, choices=RELATIONS)
    state = models.CharField(max_length=10, choices=State)
    part = models.CharField(max_length=10, default="whole", help_text="Or rows or columns, of a union or a join.")
    coverage = models.FloatField(null=True, help_text="The share of the child's cells that were found in the parent.")
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["child", "parent"], name="linked_once")]

    def __str__(self) -> str:
        return f"{self.child} from {self.parent}"
