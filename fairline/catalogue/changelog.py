"""The change log, which the search and SPARQL indexes follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from fairline.catalogue import dois, jobs, listing
from fairline.catalogue.models import Change, ChangeCounter, Dataset, Job, Link, Rendering, Upload
from fairline.catalogue.waking import wake_sender

_SECONDS_OF_QUIET = 60  # changes come in bursts, and a feed renders what is missing meanwhile


@transaction.atomic
def record(kind: Change.Kind, dataset: Dataset, version: str = "") -> None:
    """Call this last in the transaction that makes the change: it locks the counter until the commit."""
    dataset.modified = timezone.now()
    dataset.save(update_fields=["modified"])
    if not dataset.remote:
        dois.request_update(dataset.pk)
    append(Change(kind=kind, dataset=dataset.uuid, version=version))
    _update_feeds([dataset])


def _update_feeds(datasets: list[Dataset]) -> None:
    children = _children([dataset.uuid for dataset in datasets]).values("child__dataset")
    Rendering.objects.filter(Q(pk__in=[dataset.pk for dataset in datasets]) | Q(pk__in=children)).delete()
    ask_for_renderings(_SECONDS_OF_QUIET)
    listing.note_changes([dataset.pk for dataset in datasets])


@transaction.atomic
def append(*entries: Change) -> None:
    """By itself, for entries that leave the dataset as it was."""
    counter = locked_counter()
    for entry in entries:
        entry.number = counter.last = counter.last + 1
    counter.save()
    Change.everything.bulk_create(entries)
    wake_sender()


def append_for_upload(kind: Change.Kind, upload: Upload) -> None:
    append(Change(kind=kind, dataset=upload.dataset.uuid, subject=str(upload.uuid)))


def locked_counter() -> ChangeCounter:
    """No change can be recorded until this transaction ends."""
    return ChangeCounter.objects.select_for_update().get_or_create(pk=1)[0]


def _children(uuids: Any) -> QuerySet[Link]:
    return Link.objects.filter(parent__dataset__uuid__in=uuids)


def locked_children(parent: Dataset) -> list[Dataset]:
    """The datasets that gain or lose a source when this one opens or closes. Lock them before recording anything.

    The public sees a restricted one's entries but not its links, and an entry now would give this link away.
    """
    linked = _children([parent.uuid]).exclude(state=Link.State.SUGGESTED).values("child__dataset")
    children = Dataset.objects.filter(pk__in=linked).order_by("pk").select_for_update(no_key=True)
    return [child for child in children if child.openness != Dataset.Visibility.RESTRICTED]


def affected(changed: QuerySet[Change, Any]) -> set[UUID]:
    """A link is shown only while its parent is, so a parent's change is its children's too."""
    children = _children(changed.values("dataset")).values_list("child__dataset__uuid", flat=True)
    return {*changed.values_list("dataset", flat=True), *children}


def ask_for_renderings(seconds: int = 0) -> None:
    """One job makes all that are missing, so one that is waiting will do."""
    due = timezone.now() + timedelta(seconds=seconds)
    if not Job.objects.filter(kind=Job.Kind.RENDERING, state=Job.State.QUEUED, not_before__lte=due).exists():
        jobs.enqueue(Job.Kind.RENDERING, 0, f"renderings after {seconds} s", due)


@transaction.atomic
def record_many(kind: Change.Kind, datasets: list[Dataset]) -> None:
    """As `record`, for harvested datasets, in a fixed number of queries."""
    if not datasets:
        return
    Dataset.objects.filter(pk__in=[dataset.pk for dataset in datasets]).update(modified=timezone.now())
    append(*(Change(kind=kind, dataset=dataset.uuid) for dataset in datasets))
    _update_feeds(datasets)


def last_number() -> int:
    return ChangeCounter.objects.values_list("last", flat=True).first() or 0


def position() -> tuple[int, datetime] | None:
    """The newest change of any dataset. Its time tells it from the same number in a restored database."""
    return Change.objects.values_list("number", "at").order_by("-number").first()


class Follower:
    """A place in the change log."""

    def __init__(self) -> None:
        self._started = False
        self._seen: tuple[int, datetime] | None = None

    @contextmanager
    def changes(self) -> Iterator[QuerySet[Change, Any] | None]:
        """The UUIDs of the datasets changed since the last time, or None if everything must be read afresh.

        That is so at first, and when the database has been replaced by a backup. The place moves only on success.
        """
        entries, newest = Change.objects.values_list("number", "at"), position()
        if self._started and newest == self._seen:
            yield Change.objects.none().values("dataset")
        elif self._seen and self._seen in entries.filter(number=self._seen[0]):
            yield Change.objects.filter(number__gt=self._seen[0]).values("dataset")
        else:
            yield None
        self._started, self._seen = True, newest
