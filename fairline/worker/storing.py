"""Scanning, profiling and storing tables."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import TypeVar
from uuid import uuid4

from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import transaction
from django.utils.text import slugify

from fairline.anonymisation.scan import Scan, is_personal_label
from fairline.catalogue.models import Dataset, File, Reading, StoredTable, Upload, UploadFile
from fairline.catalogue.parts import save_marks, save_parts
from fairline.catalogue.storage import local_path, store_file
from fairline.plain import Json, plain
from fairline.quality.profile import profile_table
from fairline.quality.rules import applies_to
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import read_file
from fairline.tables.table import Table
from fairline.tables.writing import WRITERS, writer_for
from fairline.toolkit.recipes import Run
from fairline.versioning.similarity.fingerprint import Fingerprint
from fairline.worker.images import gallery_of

Result = TypeVar("Result")


def result_name(original: str, table: str, taken: set[str]) -> str:
    """The original's name, with a format that can be written; and the table's, if it was one of several.

    It is numbered if it is among `taken`, to which it is added: a version holds only one file of each name.
    """
    path = PurePosixPath(original.removesuffix(".gz"))
    suffix = path.suffix if path.suffix.lower().removeprefix(".") in WRITERS else ".csv"
    label = "" if is_personal_label(table) else slugify(table, allow_unicode=True)  # no scan would know its slug
    stem = f"{path.stem}-{label}"[:240].removesuffix("-")
    names = chain([stem + suffix], (f"{stem}-{number}{suffix}" for number in count(2)))
    taken.add(name := next(name for name in names if name not in taken))
    return name


def names_beside(upload: Upload, original: UploadFile | None) -> set[str]:
    """Those of the upload's other files, and of their copies."""
    others = upload.files.filter(superseded=False).exclude(pk__in=[original.pk] if original else [])
    return {name for names in others.values_list("name", "copies__name") for name in names if name}


@dataclass
class Store:
    dataset: Dataset
    options: ReadOptions = field(default_factory=ReadOptions)
    stage: Callable[[str], AbstractContextManager[None]] = lambda _: nullcontext()
    # The last file's tables stay in memory for the comparison.
    loaded: dict[int, Table] = field(default_factory=dict)

    def read(self, file: File, name: str, precedent: Precedent) -> tuple[list[Table], Scan]:
        self.loaded.clear()
        scan, path = self._scan_of_name(name), local_path(file.key)
        with self.stage("read"):
            tables = read_file(path, name, self.options, precedent, scan.add_other)
            scan.add_unseen(name, path)
        return tables, scan

    def _scan_of_name(self, name: str) -> Scan:
        scan = Scan(self.dataset.credited)
        scan.add_label(name, "the file's name")
        return scan

    def written(self, name: str, write: Callable[[Path], Result]) -> tuple[File, Result]:
        with TemporaryUploadedFile(name, None, None, None) as content:
            result = write(path := Path(content.temporary_file_path()))
            content.size = path.stat().st_size
            return store_file(self.dataset, content), result

    def made(self, run: Run, name: str, rules: Json, treated: Sequence[str] = ()) -> Reading:
        """Write a table as a new file. Treated columns are not scanned, as their headings still look personal."""
        file, _ = self.written(name, lambda path: writer_for(PurePosixPath(name).suffix)(run.table, path))
        # The table is already in hand, and these options would read it back from the file.
        run.table.read_as, run.table.name = ReadOptions(decimal=".", text=tuple(run.table.names_of("text"))), ""
        reading = self.keep(file, [run.table], self._scan_of_name(name), rules, treated)
        save_marks(reading.tables.get(), run.marks)
        return reading

    def keep(self, file: File, tables: list[Table], scan: Scan, rules: Json, treated: Sequence[str] = ()) -> Reading:
        with self.stage("scan"):
            for table in tables:
                scan.add_table(table, treated)
        with self.stage("profile"):
            stored = [self._stored(table, rules) for table in tables]
            gallery = gallery_of(local_path(file.key), self.dataset)
        with transaction.atomic():
            reading = Reading.objects.create(file=file, options=self.options.to_json(), scan=plain(scan))
            if gallery:
                gallery.save(reading)
            for row, table in zip(stored, tables, strict=True):
                row.reading = reading
                row.save()
                self.loaded[row.pk] = table
        return reading

    def _stored(self, table: Table, rules: Json) -> StoredTable:
        profile = plain(profile_table(table, rules if applies_to(rules, table) else None))
        return StoredTable(
            name=table.name,
            rows=table.rows,
            artificial_cells=table.artificial_cells,
            columns=list(table.types.items()),
            parts=save_parts(table, f"{self.dataset.uuid}/tables/{uuid4().hex}"),
            read_as=table.read_as.to_json(),
            profile=profile,
            quality=profile["quality"],
            fingerprint=Fingerprint.of(table).to_json(),
        )
