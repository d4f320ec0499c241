"""The change log, which the SPARQL index follows."""

from django.db import transaction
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
