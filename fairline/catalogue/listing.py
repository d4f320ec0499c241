"""Which datasets have stopped being listed, so that harvesters can be told. One that never was leaves no trace."""

from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.signals import pre_delete, pre_save
from django.dispatch import receiver
from django.utils import timezone

from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.models import Dataset, Delisting


def delisted(since: datetime | None = None) -> QuerySet[Delisting]:
    """Each has the dataset's `uuid`, `slug` and primary `key`, and the `time` at which it last left the lists."""
    gone = Delisting.objects.filter(~Exists(datasets_for(ANYONE).filter(uuid=OuterRef("uuid")))).order_by("key")
    return gone.filter(time__gte=since) if since else gone


@receiver(pre_save, sender=Dataset)
def _before_saving(instance: Dataset, update_fields: frozenset[str] | None, **_: Any) -> None:
    written = update_fields is None or "visibility" in update_fields
    if instance.pk and written and instance.visibility == Dataset.Visibility.PRIVATE:
        _note_leaving(instance)


@receiver(pre_delete, sender=Dataset)
def _note_leaving(instance: Dataset, **_: Any) -> None:
    if datasets_for(ANYONE).filter(pk=instance.pk).exists():
        known = {"slug": instance.slug, "key": instance.pk, "time": timezone.now()}
        Delisting.objects.update_or_create(uuid=instance.uuid, defaults=known)
