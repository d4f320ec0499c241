"""The change log, which the search and SPARQL indexes follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue import dois
from fairline.catalogue.models import Change, ChangeCounter, Dataset, Job, Link, Rendering

_SECONDS_OF_QUIET = 60  # changes come in bursts, and a feed renders what is missing meanwhile


@transaction.atomic
def record(kind: Change.Kind, dataset: Dataset, version: str = "") -> None:
    """Call this last in the transaction that makes the change: it locks the counter until the commit."""
    dataset.modified = timezone.now()
    dataset.save(update_fields=["modified"])
    counter = locked_counter()
    counter.last += 1
    counter.save()
    Change.objects.create(number=counter.last, kind=kind, dataset=dataset.uuid, version=version)
    Rendering.objects.filter(Q(pk=dataset.pk) | Q(pk__in=_children([dataset.uuid]).values("child__dataset"))).delete()
    ask_for_renderings(_SECONDS_OF_QUIET)


def locked_counter() -> ChangeCounter:
    """No change can be recorded until this transaction ends."""
    return ChangeCounter.objects.select_for_update().get_or_create(pk=1)[0]


def _children(uuids: Any) -> QuerySet[Link]:
    return Link.objects.filter(parent__dataset__uuid__in=uuids)


def affected(changed: QuerySet[Change, Any]) -> set[UUID]:
    """A link is shown only while its parent is, so a parent's change is its children's too."""
    children = _children(changed.values("dataset")).values_list("child__dataset__uuid", flat=True)
    return {*changed.values_list("dataset", flat=True), *children}


def ask_for_renderings(seconds: int = 0) -> None:
    """One job makes all that are missing, so one that is waiting will do."""
    due = timezone.now() + timedelta(seconds=seconds)
    if not Job.objects.filter(kind=Job.Kind.RENDERING, state=Job.State.QUEUED, not_before__lte=due).exists():
        jobs.enqueue(Job.Kind.RENDERING, 0, f"renderings after {seconds} s", due)


def last_number() -> int:
    return ChangeCounter.objects.values_list("last", flat=True).first() or 0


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
        entries = Change.objects.values_list("number", "at")
        newest = entries.order_by("-number").first()
        if self._started and newest == self._seen:
            yield Change.objects.none().values("dataset")
        elif self._seen and self._seen in entries.filter(number=self._seen[0]):
            yield Change.objects.filter(number__gt=self._seen[0]).values("dataset")
        else:
            yield None
        self._started, self._seen = True, newest
