"""Writing harvested datasets. Each batch is one short transaction, so that other writers get their turn."""

import json
from collections import Counter
from collections.abc import Collection
from hashlib import sha256
from secrets import token_hex

from django.db import transaction
from django.db.models import QuerySet

from fairline.catalogue import changelog
from fairline.catalogue.models import Change, Dataset, HarvestedRecord, HarvestSource
from fairline.catalogue.slugs import plain_slug
from fairline.plain import Json


def store(source: HarvestSource, batch: dict[str, Json]) -> Counter[str]:
    """`batch` has datasets' fields by their keys. Counts how many were created, updated and unchanged."""
    digests = {key: _digest(fields) for key, fields in batch.items()}
    stored = dict(source.records.filter(key__in=list(batch)).values_list("key", "digest"))
    differing = [key for key in batch if stored.get(key) != digests[key]]
    if not differing:
        return Counter(unchanged=len(batch))
    with transaction.atomic():
        known = {record.key: record for record in _locked_records(source, differing)}
        created = _create(source, {key: batch[key] for key in differing if key not in known}, digests)
        updated = [_update(one, batch[key], digests[key]) for key, one in known.items() if one.digest != digests[key]]
        changelog.record_many(Change.Kind.CREATED, created)
        changelog.record_many(Change.Kind.EDITED, updated)
    return Counter(created=len(created), updated=len(updated), unchanged=len(batch) - len(created) - len(updated))


def present_keys(source: HarvestSource) -> set[str]:
    return set(source.records.exclude(digest="").values_list("key", flat=True))


@transaction.atomic
def mark_gone(source: HarvestSource, keys: Collection[str]) -> int:
    records = _locked_records(source, keys).exclude(digest="")
    hidden = {"visibility": Dataset.Visibility.PRIVATE}
    gone = [_update(one, hidden | {"remote": one.dataset.remote | {"gone": True}}, "") for one in records]
    changelog.record_many(Change.Kind.EDITED, gone)
    return len(gone)


def _locked_records(source: HarvestSource, keys: Collection[str]) -> QuerySet[HarvestedRecord]:
    """A run that was taken for dead may still be writing."""
    HarvestSource.objects.select_for_update().get(pk=source.pk)
    return source.records.filter(key__in=keys).select_related("dataset").select_for_update()


def _digest(fields: Json) -> str:
    return sha256(json.dumps(fields, sort_keys=True, default=str).encode()).hexdigest()


def _create(source: HarvestSource, new: dict[str, Json], digests: dict[str, str]) -> list[Dataset]:
    datasets = [Dataset(organisation_id=source.organisation_id, **fields) for fields in new.values()]
    wanted = [plain_slug(dataset.title, "dataset") for dataset in datasets]
    taken = set(Dataset.objects.filter(slug__in=wanted).values_list("slug", flat=True))
    for dataset, slug in zip(datasets, wanted, strict=True):
        dataset.slug = f"{slug}-{token_hex(5)}" if slug in taken else slug
        taken.add(slug)
    Dataset.objects.bulk_create(datasets)
    HarvestedRecord.objects.bulk_create(
        HarvestedRecord(source=source, dataset=dataset, key=key, digest=digests[key])
        for key, dataset in zip(new, datasets, strict=True)
    )
    return datasets


def _update(record: HarvestedRecord, fields: Json, digest: str) -> Dataset:
    changed = {name: value for name, value in fields.items() if getattr(record.dataset, name) != value}
    for name, value in changed.items():
        setattr(record.dataset, name, value)
    record.dataset.save(update_fields=list(changed))  # not in bulk: the feeds learn of a hidden dataset by a signal
    HarvestedRecord.objects.filter(pk=record.pk).update(digest=digest)
    return record.dataset
