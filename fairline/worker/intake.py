"""Taking in an upload's files, through its recipe if it has one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from django.db import transaction

from fairline.catalogue.models import File, Reading, StoredTable, Upload, UploadFile, VersionFile
from fairline.catalogue.parts import open_table
from fairline.catalogue.storage import local_path
from fairline.errors import InputError
from fairline.meter import metered
from fairline.plain import Json, plain
from fairline.quality.rules import rules_sparing
from fairline.quality.schema import declared_markers
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.table import Table
from fairline.toolkit.images import augment_settings, run_augment
from fairline.toolkit.recipes import Recipe, Run, run_recipe
from fairline.worker.findings import treated_columns
from fairline.worker.other_members import other_members
from fairline.worker.storing import Store, names_beside, result_name

_PROGRESS_SECONDS = 0.5
_STEPS = {
    "read": Upload.Step.READING,
    "scan": Upload.Step.CHECKING,
    "profile": Upload.Step.CHECKING,
    "compare": Upload.Step.COMPARING,
}


class CancelledError(Exception):
    """A maintainer discarded the upload while it was being worked on."""


@dataclass
class Intake:
    upload: Upload
    earlier: dict[str, Reading]  # the latest version's files
    reported: float = 0.0

    def _enter(self, step: Upload.Step) -> None:
        """Only a change is written, as on SQLite every write makes other workers wait."""
        if step != self.upload.step:
            self.upload.step = step
            self._report(step=step, progress="")

    def _report(self, **state: Any) -> None:
        if not Upload.objects.filter(pk=self.upload.pk, state=Upload.State.PROCESSING).update(**state):
            raise CancelledError

    def _progress(self, label: str, done: float) -> None:
        if time.monotonic() - self.reported > _PROGRESS_SECONDS:
            self.reported = time.monotonic()
            self._report(progress=f"{label}: {done:.0%}")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Show a pipeline step as under way, and add what it costs to the upload's record."""
        self._enter(_STEPS[name])
        with metered() as cost:
            yield
        record = next((one for one in self.upload.steps if one.get("stage") == name), None)
        if record is None:
            self.upload.steps.append(record := {"stage": name, "cost": {}})
        record["cost"] = {part: value + record["cost"].get(part, 0) for part, value in plain(cost).items()}

    def read_all(self) -> None:
        """Work that an earlier attempt finished is not done again."""
        upload = self.upload
        if upload.recipe and not upload.files.exists():
            self._run_on_source()
        for file in upload.files.filter(reading=None, superseded=False).select_related("file__dataset"):
            try:
                self._take(file)
            except InputError as error:
                raise InputError(f"{file.name}: {error}") from error

    def readings(self) -> dict[str, Reading]:
        """The files for the new version."""
        return {file.name: file.reading for file in self.upload.files.select_related("reading__file") if file.reading}

    def _take(self, file: UploadFile) -> None:
        standing = self.upload.dataset.standing_recipe
        if standing or not (reading := self._as_before(file)):
            tables, scan = self.store.read(file.file, file.name, self._precedent(file.name))
            if standing and tables:
                return self._clean(standing, tables, file.name, file, replaced=file.file)
            reading = self.store.keep(file.file, tables, scan, self.upload.dataset.rules)
        file.reading = reading
        return file.save(update_fields=["reading"])

    def _run_on_source(self) -> None:
        source = self.upload.source
        if source is None or (
            source.version.dataset == self.upload.dataset and source.reading not in self.earlier.values()
        ):
            what = "collection" if "augment" in self.upload.recipe else "table"
            raise InputError(f"The {what} has been replaced since the run was asked for. Run it on the latest version.")
        if "augment" in self.upload.recipe:
            self._augment(source)
            return
        table = open_table(source.reading.tables.filter(name=self.upload.source_table)[0]).loaded()
        alone = source.reading.tables.count() == 1
        replaced = source.file if alone and source.version.dataset == self.upload.dataset else None
        self._clean(self.upload.recipe, [table], source.name, None, alone=alone, replaced=replaced)

    def _augment(self, source: VersionFile) -> None:
        self._enter(Upload.Step.CLEANING)
        settings, progress = augment_settings(self.upload.recipe["augment"]), partial(self._progress, "augment")
        write = partial(run_augment, local_path(source.file.key), settings=settings, zipped=True, progress=progress)
        file, step = self.store.written(source.name, write)
        self.upload.steps.append(step)
        tables, scan = self.store.read(file, source.name, self._precedent(source.name))
        reading = self.store.keep(file, tables, scan, self.upload.dataset.rules)
        self._add_made([UploadFile(upload=self.upload, name=source.name, file=file, reading=reading, made=True)], None)

    def _clean(
        self,
        recipe: Json,
        tables: list[Table],
        name: str,
        original: UploadFile | None,
        *,
        replaced: File | None,
        alone: bool = True,
    ) -> None:
        """Each table's result becomes a file of the upload: all of them, or none. So does the rest of `replaced`."""
        rest = other_members(self.upload, self.store, replaced, name, [one.name for one in tables]) if replaced else []
        self._enter(Upload.Step.CLEANING)
        runs = [run_recipe(Recipe.parse(recipe), table, self._progress, self.upload.dataset.key) for table in tables]
        self.upload.steps += [step for run in runs for step in run.steps]
        taken = names_beside(self.upload, original)
        made = [
            self._made_file(
                run,
                result_name(name, "" if alone and len(runs) == 1 else run.table.name, taken),
                # A column that a recipe removed, now or in an earlier run, is not missing. One that an upload lacks is.
                rules_sparing(self.upload.dataset.rules, run.table, table.names if original else None),
            )
            for run, table in zip(runs, tables, strict=True)
        ]
        self._add_made(made + rest, original)

    def _add_made(self, made: list[UploadFile], original: UploadFile | None) -> None:
        with transaction.atomic():
            if original is None and Upload.objects.select_for_update().get(pk=self.upload.pk).files.exists():
                return  # another run of the same job got here first
            if original is None or UploadFile.objects.filter(pk=original.pk, superseded=False).update(superseded=True):
                UploadFile.objects.bulk_create(made)
                self.upload.save(update_fields=["steps"])  # a later attempt finds the files, and must know their making

    def _made_file(self, run: Run, name: str, rules: Json) -> UploadFile:
        reading = self.store.made(run, name, rules)
        return UploadFile(upload=self.upload, name=name, file=reading.file, reading=reading, made=True)

    @cached_property
    def store(self) -> Store:
        return Store(self.upload.dataset, self._options, self.stage)

    @property
    def _kept(self) -> ReadOptions:
        return ReadOptions.parse(self.upload.dataset.reading_options)

    @property
    def _options(self) -> ReadOptions:
        """Declared markers hold for every later file. Other kept options only guide, through the precedent."""
        given = ReadOptions.parse(self.upload.options)
        markers = {*given.missing, *self._kept.missing, *declared_markers(self.upload.dataset.rules)}
        return replace(given, missing=tuple(sorted(markers)))

    def _as_before(self, file: UploadFile) -> Reading | None:
        for reading in (one for one in self.earlier.values() if one.file_id == file.file_id):
            options = ReadOptions.parse(reading.options)
            if self._options.over(replace(options, missing=())) == options:
                return reading
        return None

    def _precedent(self, name: str) -> Precedent:
        readings = [self.earlier[name]] if name in self.earlier else list(self.earlier.values())[-20:]
        options, types = ReadOptions(), dict[str, str]()
        for stored in StoredTable.objects.filter(reading__in=readings).only("read_as", "columns"):
            options, types = ReadOptions.parse(stored.read_as).over(options), types | dict(stored.columns)
        # What a treatment made of a column, such as text of ages, says nothing about the raw one.
        treated = treated_columns(self.upload.dataset.decisions)
        options = replace(options, text=tuple(name for name in options.text if name not in treated))
        return Precedent(self._kept.over(options), {name: kind for name, kind in types.items() if name not in treated})
