from uuid import uuid4

from django.db import models
from django.utils import timezone


class Installation(models.Model):
    """One row. Every release must be able to read `format` from it before migrating, so that column never changes."""

    format = models.PositiveIntegerField(help_text="The version of the layout of the database and the store.")
    uuid = models.UUIDField(default=uuid4, help_text="Keeps its backups from replacing those of another.")
    collected = models.DateTimeField(default=timezone.now, help_text="When unused files were last looked for.")

    def __str__(self) -> str:
        return f"format {self.format}"
