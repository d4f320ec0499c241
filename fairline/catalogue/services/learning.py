"""What baselines and synthetic samples share: their input, their lane, and how their files are kept."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import Http404
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.lookups import lock_while_served
from fairline.catalogue.models import (
    Baseline,
    BaselineCheck,
    Dataset,
    Job,
    StoredTable,
    SyntheticSample,
    User,
    Version,
)
from fairline.errors import ConflictError, InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json

MOST_WAITING = 3
UNFINISHED: Json = {"report__isnull": True, "error": ""}


@dataclass
class Input:
    """One of a version's tables."""

    version: Version
    file: str
    table: StoredTable

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.file, self.table.name]))

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self.table.columns]

    def require(self, columns: list[str]) -> None:
        if absent := [name for name in columns if name not in self.columns]:
            raise InputError(f"{self.label} has no column {listed(map(quoted, absent))}.")

    def as_fields(self) -> Json:
        origin = {"version": self.version, "table": self.table, "source": self.file, "source_table": self.table.name}
        return origin | {"dataset": self.version.dataset}


def inputs_of(version: Version) -> list[Input]:
    """The largest first."""
    names = dict(version.files.values_list("reading", "name"))
    tables = StoredTable.objects.filter(reading__in=names).defer("profile", "fingerprint").order_by("-rows", "pk")
    return [Input(version, names[table.reading_id], table) for table in tables]


def find_input(version: Version, file: str | None, table: str | None) -> Input:
    for one in inputs_of(version):
        if file in (None, one.file) and table in (None, one.table.name):
            return one
    raise Http404("This version has no such table.")


def admit(user: User, version: Version) -> None:
    """Call it in the transaction that adds the work."""
    lock_while_served(version)  # so that nothing learnt outlives its input
    waiting = sum(model.objects.filter(user=user, **UNFINISHED).count() for model in (Baseline, SyntheticSample))
    if waiting >= MOST_WAITING:
        raise ConflictError(f"You have {waiting} baselines or samples under way. Wait for one, or delete it.")


def enqueue(kind: Job.Kind, subject: int) -> None:
    """One lane for all, so that learning takes one worker at most."""
    jobs.enqueue(kind, subject, lane="learning")


def keep(result: Baseline | SyntheticSample, content: bytes, **fields: Any) -> bool:
    """Store a job's outcome, in a transaction. False if the row has gone, or another run of the job came first."""
    dataset = Dataset.lock(result.dataset_id)
    waiting = type(result).objects.filter(pk=result.pk, **UNFINISHED)
    if not waiting.exists():
        return False
    key = default_storage.save(f"{dataset.uuid}/learnt/{result.uuid}", ContentFile(content))
    waiting.update(parts=[key], size=len(content), sha256=sha256(content).hexdigest(), ended=timezone.now(), **fields)
    return True


def forget(versions: list[Version]) -> None:
    for model in (BaselineCheck, Baseline, SyntheticSample):
        model.objects.filter(version__in=versions).delete()
