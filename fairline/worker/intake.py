"""Reading, profiling and scanning an upload's files, and storing the results."""

from dataclasses import dataclass, field, replace
from uuid import uuid4

from django.db import transaction

from fairline.anonymisation.scan import Scan
from fairline.catalogue.models import Reading, StoredTable, Upload, UploadFile
from fairline.catalogue.parts import save_parts
from fairline.catalogue.storage import local_path
from fairline.errors import InputError
from fairline.plain import plain
from fairline.quality.profile import profile_table
from fairline.quality.rules import applies_to
from fairline.quality.schema import declared_markers
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import read_file
from fairline.tables.table import Table
from fairline.versioning.similarity.fingerprint import Fingerprint


@dataclass
class Intake:
    upload: Upload
    earlier: dict[str, Reading]  # the latest version's files
    # The last file's tables stay in memory for the comparison.
    loaded: dict[int, Table] = field(default_factory=dict)

    def announce(self, step: Upload.Step) -> None:
        Upload.objects.filter(pk=self.upload.pk).update(step=step)

    def read(self, file: UploadFile) -> Reading:
        """Work that an earlier attempt finished is not done again."""
        if file.reading is None:
            try:
                file.reading = self._as_before(file) or self._afresh(file)
            except InputError as error:
                raise InputError(f"{file.name}: {error}") from error
            file.save(update_fields=["reading"])
        return file.reading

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
        for reading in self.earlier.values():
            options = ReadOptions.parse(reading.options)
            if reading.file_id == file.file_id and self._options.over(replace(options, missing=())) == options:
                return reading
        return None

    def _precedent(self, name: str) -> Precedent:
        readings = [self.earlier[name]] if name in self.earlier else list(self.earlier.values())[-20:]
        options, types = ReadOptions(), dict[str, str]()
        for stored in StoredTable.objects.filter(reading__in=readings).only("read_as", "columns"):
            options, types = ReadOptions.parse(stored.read_as).over(options), types | dict(stored.columns)
        return Precedent(self._kept.over(options), types)

    def _afresh(self, file: UploadFile) -> Reading:
        self.announce(Upload.Step.READING)
        self.loaded.clear()
        scan = Scan()
        scan.add_text(file.name, "the file's name")
        tables = read_file(
            local_path(file.file.key), file.name, self._options, self._precedent(file.name), scan.add_other
        )
        self.announce(Upload.Step.CHECKING)
        for table in tables:
            scan.add_table(table)
        stored = [self._stored(table) for table in tables]
        with transaction.atomic():
            reading = Reading.objects.create(file=file.file, options=self._options.to_json(), scan=plain(scan))
            for row, table in zip(stored, tables, strict=True):
                row.reading = reading
                row.save()
                self.loaded[row.pk] = table
        return reading

    def _stored(self, table: Table) -> StoredTable:
        rules = self.upload.dataset.rules
        profile = plain(profile_table(table, rules if applies_to(rules, table) else None))
        return StoredTable(
            name=table.name,
            rows=table.rows,
            columns=list(table.types.items()),
            parts=save_parts(table, f"{self.upload.dataset.uuid}/tables/{uuid4().hex}"),
            read_as=table.read_as.to_json(),
            profile=profile,
            quality=profile["quality"],
            fingerprint=Fingerprint.of(table).to_json(),
        )
