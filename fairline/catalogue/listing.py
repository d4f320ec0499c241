"""Which datasets have stopped being listed, so that harvesters can be told. One that never was leaves no trace."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import pre_delete, pre_save
from django.dispatch import receiver
from django.utils import timezone

from fairline.catalogue.access import ANYONE, Access, datasets_for, reaches
from fairline.catalogue.models import Dataset, Delisting, Listing


def listed(**period: datetime) -> QuerySet[Dataset]:
    """With `gte` or `lte`, those that were last changed in that period."""
    if not period:
        return datasets_for(ANYONE)
    # In a query of its own, or SQLite would read every row in the order of the keys, and not use the index.
    changed = Dataset.objects.filter(**{f"modified__{side}": when for side, when in period.items()})
    return datasets_for(ANYONE).filter(pk__in=changed.values("pk"))


def delisted(since: datetime | None = None) -> QuerySet[Delisting]:
    """Each has the dataset's `uuid`, `slug` and primary `key`, and the `time` at which it last left the lists."""
    gone = Delisting.objects.filter(~reaches(ANYONE, Access.METADATA, "uuid", by="uuid")).order_by("key")
    return gone.filter(time__gte=since) if since else gone


def note_changes(keys: list[int]) -> None:
    """The change log calls this, so it holds however these datasets' rows were written."""
    shown = set(listed().filter(pk__in=keys).values_list("pk", flat=True))
    known = set(Listing.objects.filter(pk__in=keys).values_list("pk", flat=True))
    Listing.objects.bulk_create([Listing(dataset_id=key) for key in shown - known], ignore_conflicts=True)
    if left := known - shown:
        _note_leaving(Dataset.objects.filter(pk__in=left))
        Listing.objects.filter(pk__in=left).delete()


def _note_leaving(datasets: QuerySet[Dataset]) -> None:
    for key, uuid, slug in datasets.values_list("pk", "uuid", "slug"):
        Delisting.objects.update_or_create(uuid=uuid, defaults={"slug": slug, "key": key, "time": timezone.now()})


@receiver(pre_save, sender=Dataset)
def _before_saving(instance: Dataset, update_fields: frozenset[str] | None, **_: Any) -> None:
    """A dataset that has not changed since before listings were kept has none yet."""
    if instance.pk and (update_fields is None or "visibility" in update_fields):
        note_changes([instance.pk])


@receiver(pre_delete, sender=Dataset)
def _before_deleting(instance: Dataset, **_: Any) -> None:
    _note_leaving(listed().filter(pk=instance.pk))
