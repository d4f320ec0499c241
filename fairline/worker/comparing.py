"""Comparing stored files, and storing the result."""

from collections.abc import Callable
from functools import partial
from uuid import uuid4

from django.db import transaction

from fairline.catalogue.lookups import READINGS_AT_ONCE
from fairline.catalogue.models import ChangeIndex, Comparison, Reading, StoredCollection, StoredTable, Version
from fairline.catalogue.parts import open_table, save_parts
from fairline.plain import plain
from fairline.tables.table import Table
from fairline.versioning.files import FileRef, TableRef, VersionChange, compare_versions
from fairline.versioning.images import CollectionRef
from fairline.versioning.similarity.fingerprint import Fingerprint
from fairline.worker.images import reference_to


def readings_of(version: Version) -> dict[str, Reading]:
    return {file.name: file.reading for file in version.files.select_related("reading__file")}


class References:
    """Stored files as the comparison sees them. One reading gives the same references each time."""

    def __init__(self, loaded: dict[int, Table]) -> None:
        self.loaded = loaded
        self.readings: dict[FileRef, Reading] = {}
        self.tables: dict[int, list[TableRef]] = {}
        self.images: dict[int, Callable[[], CollectionRef]] = {}

    def of(self, files: dict[str, Reading]) -> list[FileRef]:
        unknown = list({reading.pk for reading in files.values()} - self.tables.keys())
        for start in range(0, len(unknown), READINGS_AT_ONCE):
            self._fetch(unknown[start : start + READINGS_AT_ONCE])
        found = {
            FileRef(name, reading.file.sha256, self.tables[reading.pk], self.images.get(reading.pk)): reading
            for name, reading in files.items()
        }
        self.readings |= found
        return list(found)

    def _fetch(self, readings: list[int]) -> None:
        self.tables |= {reading: [] for reading in readings}
        for table in StoredTable.objects.filter(reading__in=readings).defer("profile", "fingerprint", "quality"):
            self.tables[table.reading_id].append(self._reference(table))
        for collection in StoredCollection.objects.filter(reading__in=readings).defer("profile"):
            self.images[collection.reading_id] = partial(reference_to, collection)

    def _reference(self, stored: StoredTable) -> TableRef:
        names = [name for name, _ in stored.columns]
        load = partial(self._load, stored)
        return TableRef(stored.name, names, load, lambda: Fingerprint.from_json(stored.fingerprint), stored.pk)

    def _load(self, stored: StoredTable) -> Table:
        return self.loaded.get(stored.pk) or open_table(stored).loaded()


def fill_in(comparison: Comparison, change: VersionChange) -> list[ChangeIndex]:
    """Put the result into the comparison. It and the returned indexes are left for the caller to save."""
    comparison.relation, comparison.bump = change.changes[0].relation, change.changes[0].bump
    comparison.summary, comparison.files = change.summary, plain(change.changes)
    folder = f"{comparison.old.dataset.uuid}/changes"
    return [
        ChangeIndex(
            comparison=comparison,
            position=i,
            old_id=old.handle,
            new_id=new.handle,
            parts=save_parts(Table(index), f"{folder}/{uuid4().hex}"),
        )
        for i, (old, new, index) in enumerate(pair for file in change.changes for pair in file.indexes)
        if index is not None and index.height
    ]


def compare_on_request(comparison_id: int) -> None:
    waiting = Comparison.objects.filter(pk=comparison_id, relation="")
    if (comparison := waiting.first()) and comparison.new:
        refs = References({})
        change = compare_versions(refs.of(readings_of(comparison.old)), refs.of(readings_of(comparison.new)))
        indexes = fill_in(comparison, change)
        with transaction.atomic():
            if waiting.select_for_update().first():
                comparison.save()
                ChangeIndex.objects.bulk_create(indexes)
