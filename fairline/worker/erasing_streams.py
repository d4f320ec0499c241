"""A stream's share of an erasure. Its cuts are erased like any version, so others' readings go out again as one."""

import re
from dataclasses import dataclass, field

import polars as pl
from django.db.models import QuerySet

from fairline.anonymisation.traces import mentioning, named_after, rows_with
from fairline.catalogue.models import Cut, Erasure, Stream, StreamPart, Upload, UploadFile, Version
from fairline.catalogue.parts import open_parts
from fairline.catalogue.streams.cuts import locked_stream, period_files, restart_checks
from fairline.catalogue.streams.parts import joined, new_part, open_part, store_frame, without_annotations
from fairline.tables.table import Table
from fairline.toolkit.recipes import Run
from fairline.worker.cutting import period_name
from fairline.worker.storing import Store


@dataclass
class StreamErasure:
    erasure: Erasure
    stream: Stream
    cleaned: dict[int, StreamPart | None] = field(default_factory=dict)  # what replaces each part with the person
    restored: list[StreamPart] = field(default_factory=list)

    def prepare(self, erased: QuerySet[Version]) -> list[UploadFile]:
        """The slow work, outside the lock. It gives the file of the readings that outlive their versions."""
        for part in self.stream.parts.filter(cut__isnull=False).iterator(50) if self.erasure.traces else ():
            self._clean(part)
        meant = [one.pk for one in erased if self._is_meant(one)]
        parts = self.stream.parts.filter(version__in=erased).exclude(version__in=meant)
        self.restored = [kept for part in parts if (kept := self.cleaned.get(part.pk, part))]
        if not self.restored:
            return []
        readings = without_annotations(joined(map(open_part, self.restored))).sort(self.stream.time_column).collect()
        dataset, name = self.erasure.dataset, period_name(self.stream)
        reading = Store(dataset).made(Run(Table(readings)), name, dataset.rules)
        return [UploadFile(name=name, file=reading.file, reading=reading, made=True)]

    def _is_meant(self, version: Version) -> bool:
        """A version may also be erased for another file that it has."""
        file = self.erasure.file_id
        return version.pk == self.erasure.version_id or bool(file and period_files(version).filter(file=file).exists())

    def _clean(self, part: StreamPart) -> None:
        readings, traces, key = open_part(part).collect(), self.erasure.traces, self.erasure.dataset.key
        theirs, columns = rows_with(Table(readings), traces, key), self._their_columns(readings.columns)
        if not theirs.any() and not columns:
            return
        rest, kept = readings.filter(~theirs).drop(columns), None
        if rest.height:
            details = {name: getattr(part, name) for name in ("stage", "received", "cut_id", "version_id")}
            kept = new_part(self.stream, rest, stored=bool(part.key), **details)
            if part.fingerprints:
                hashes = open_parts([part.fingerprints]).to_polars()
                hashes = hashes.filter(~theirs) if hashes.height == readings.height else hashes.clear()
                kept.fingerprints, kept.first, kept.last = store_frame(self.stream, hashes), part.first, part.last
        self.cleaned[part.pk] = kept

    def _their_columns(self, names: list[str]) -> set[str]:
        return named_after(names, self.erasure.traces, self.erasure.dataset.key) - set(self.stream.key_columns)

    def carry_out(self) -> None:
        """Under the dataset's lock, so that no batch slips past. Call it before the versions are erased."""
        self.stream = stream = locked_stream(self.stream.dataset_id)
        if self.erasure.traces:
            for part in stream.parts.filter(cut=None).iterator(50):
                self._clean(part)
            self._forget()
        stream.parts.filter(pk__in=self.cleaned).delete()
        for kept in filter(None, self.cleaned.values()):
            kept.save()
        if self.restored and self.erasure.cleaned:
            cut = stream.cuts.create(upload=self.erasure.cleaned)
            stream.set_aside.filter(cut__in=[part.cut_id for part in self.restored]).update(cut=cut)
            stream.parts.filter(pk__in=[part.pk for part in self.restored]).update(cut=cut, version=None)
            stream.periods += 1
            stream.save(update_fields=["periods"])
        self._cut_again()

    def _cut_again(self) -> None:
        """Cuts that were still unreleased went with the person. The rest of their readings make a new one."""
        gone = Cut.objects.filter(stream=self.stream, upload__state=Upload.State.DISCARDED, parts__isnull=False)
        self.stream.parts.filter(cut__in=list(gone)).update(cut=None, stage=StreamPart.Stage.CHECKED)

    def _forget(self) -> None:
        stream, traces, key = self.stream, self.erasure.traces, self.erasure.dataset.key
        rows = list(stream.set_aside.values_list("pk", "reading", "reason"))
        texts = [f"{_as_text(reading)}\n{reason}" for _, reading, reason in rows]
        theirs = set(mentioning(pl.Series(texts, dtype=pl.String), traces, key))
        for (pk, _, _), text in zip(rows, texts, strict=True):
            if text in theirs:
                stream.set_aside.filter(pk=pk).delete()
        columns = self._their_columns([name for name, _ in stream.columns])
        stream.columns = [pair for pair in stream.columns if pair[0] not in columns]
        stream.shown_columns = sorted(set(stream.shown_columns) - self._their_columns(stream.shown_columns))
        stream.holds = []  # they quote masked examples, and what is left is scanned again
        stream.save(update_fields=["columns", "shown_columns", "holds"])
        stream.cuts.exclude(holds=[]).update(holds=[])
        restart_checks(stream)


def _as_text(reading: str | dict[str, str]) -> str:
    """A line that could not be read may still spell a name with JSON's escapes."""
    if isinstance(reading, dict):
        return "\n".join(f"{name}\n{cell}" for name, cell in reading.items())
    return reading + "\n" + re.sub(r"\\u([0-9a-fA-F]{4})", _unescaped, reading)


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)).encode(errors="replace").decode()
