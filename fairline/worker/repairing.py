"""Rebuilding derived files from the originals. What cannot be rebuilt stays in the report as damage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Model

from fairline.catalogue import changelog, local_copies, purging
from fairline.catalogue.keys import Named, checksum_in
from fairline.catalogue.models import (
    ChangeIndex,
    Copy,
    Dataset,
    File,
    Reading,
    Rendering,
    StoredCollection,
    StoredPicture,
    StoredTable,
    UploadFile,
    VersionFile,
)
from fairline.catalogue.parts import save_parts
from fairline.catalogue.storage import local_path, problem_with
from fairline.catalogue.upkeep.collecting import collect
from fairline.catalogue.upkeep.verifying import RENDERING, Damage, Report
from fairline.errors import InputError
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import read_file
from fairline.tables.table import Table
from fairline.versioning.files import compare_versions
from fairline.worker.comparing import References
from fairline.worker.images import save_thumbnails

_FROM_BACKUP = "It cannot be rebuilt. Copy it from a backup."


def repair(report: Report) -> None:
    for damage in report.damage:
        try:
            _repair(damage)
        except InputError as error:
            damage.note = damage.note or str(error)
        else:
            damage.repaired = True
        local_copies.give_back()  # or this disk would have to hold a bucket's every original
    # Beside damage, a file that nothing names may be the lost one, or a sign that the database is the wrong one.
    if report.clean:
        report.collected = collect()
        report.unreferenced = max(0, report.unreferenced - report.collected)


def _repair(damage: Damage) -> None:
    if damage.what == RENDERING:
        Rendering.objects.filter(dataset__slug=damage.dataset).delete()
        changelog.ask_for_renderings()
    elif damage.named and damage.named.holder.model in _REBUILDERS:
        _rebuild(damage.named)
    else:
        raise InputError(_FROM_BACKUP)


def _rebuild(named: Named) -> None:
    row = named.row.first()
    if row and named.key in row.parts:  # or it was erased, or rebuilt with another of its parts
        _REBUILDERS[named.holder.model](row)


@contextmanager
def _replacing(row: Any, parts: list[str], dataset: Dataset) -> Iterator[None]:
    """Under the dataset's lock, so that an erasure deletes either the old parts or the new ones."""
    with transaction.atomic():
        Dataset.objects.select_for_update().filter(pk=dataset.pk).first()
        current = type(row).objects.filter(pk=row.pk)
        spare = current.values_list("parts", flat=True).first() or parts
        current.update(parts=parts)
        yield
        for key in spare:
            transaction.on_commit(partial(purging.delete_bytes, key))


def _sound(file: File) -> File:
    if problem_with(file.key, file.sha256):
        raise InputError("The file that it is made from is damaged too.")
    return file


def _rebuild_table(stored: StoredTable) -> None:
    dataset = _sound(stored.reading.file).dataset
    with _replacing(stored, save_parts(_read_again(stored), f"{dataset.uuid}/tables/{uuid4().hex}"), dataset):
        pass


def _read_again(stored: StoredTable) -> Table:
    reading, read_as = stored.reading, ReadOptions.parse(stored.read_as)
    path, place = local_path(reading.file.key), reading.tables.filter(pk__lt=stored.pk).count()
    # One table's options may not suit the others in an archive. The upload's own did.
    for options in (read_as, ReadOptions.parse(reading.options)):
        with suppress(InputError, IndexError):
            table = read_file(path, _name_of(reading), options, Precedent(read_as, dict(stored.columns)))[place]
            if table.rows == stored.rows and list(map(list, table.types.items())) == stored.columns:
                return table
    raise InputError("Its file no longer reads as the same rows and columns. Copy it from a backup.")


def _name_of(reading: Reading) -> str:
    users: list[Any] = [UploadFile, Copy, VersionFile]
    names = (model.objects.filter(file=reading.file_id).values_list("name", flat=True).first() for model in users)
    return next(filter(None, names), "")


def _rebuild_index(index: ChangeIndex) -> None:
    old, new = index.old.reading, index.new.reading
    tables = StoredTable.objects.filter(reading__in=[old, new]).values_list("parts", flat=True)
    if any(problem_with(key, checksum_in(key)) for parts in tables for key in parts):
        raise InputError("A table that it compares is damaged too.")
    references = References({})
    change = compare_versions(references.of({"file": old}), references.of({"file": new}))
    found = {(a.handle, b.handle): rows for file in change.changes for a, b, rows in file.indexes}
    if (rows := found.get((index.old_id, index.new_id))) is None:
        raise InputError("Its tables no longer compare in the same way. Copy it from a backup.")
    dataset = new.file.dataset
    with _replacing(index, save_parts(Table(rows), f"{dataset.uuid}/changes/{uuid4().hex}"), dataset):
        pass


def _rebuild_thumbnails(stored: StoredCollection) -> None:
    from fairline.learning.images.reading import read_collection

    file, rows = _sound(stored.reading.file), list(stored.pictures.only("details"))
    pictures = read_collection(local_path(file.key), thumbnails=True).pictures
    if [picture.name for picture in pictures] != [row.details["name"] for row in rows]:
        raise InputError("Its file no longer reads as the same pictures. Copy it from a backup.")
    parts, spans = save_thumbnails(pictures, file.dataset)
    for row, span in zip(rows, spans, strict=True):
        row.thumbnail = span
    with _replacing(stored, parts, file.dataset):
        StoredPicture.objects.bulk_update(rows, ["thumbnail"], batch_size=500)


_REBUILDERS: dict[type[Model], Callable[[Any], None]] = {
    StoredTable: _rebuild_table,
    ChangeIndex: _rebuild_index,
    StoredCollection: _rebuild_thumbnails,
}
