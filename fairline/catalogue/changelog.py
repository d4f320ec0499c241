"""The change log, which the search and SPARQL indexes follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from fairline.catalogue.models import Change, ChangeCounter, Dataset


@transaction.atomic
def record(kind: Change.Kind, dataset: Dataset, version: str = "") -> None:
    """Call this last in the transaction that makes the change: it locks the counter until the commit."""
    dataset.modified = timezone.now()
    dataset.save(update_fields=["modified"])
    counter, _ = ChangeCounter.objects.select_for_update().get_or_create(pk=1)
    counter.last += 1
    counter.save()
    Change.objects.create(number=counter.last, kind=kind, dataset=dataset.uuid, version=version)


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
