"""A cut's steps in the upload pipeline. Only the new period is read, so the cost does not grow with the history."""

import polars as pl
from django.db import transaction
from django.db.models import Q

from fairline.catalogue.models import Comparison, Cut, Reading, Stream, StreamPart, Upload, Version
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.releases import Proposal
from fairline.catalogue.services.review import KEEP
from fairline.catalogue.streams.cuts import failed_parts, lift_holds, locked_stream, period_files, uncut_parts
from fairline.catalogue.streams.parts import (
    ANNOTATIONS,
    dtype_of,
    new_part,
    open_part,
    read_parts,
    store_frame,
    without_annotations,
)
from fairline.catalogue.streams.repeats import fingerprint_table
from fairline.errors import InputError
from fairline.phrases import counted, listed, quoted
from fairline.plain import Json
from fairline.tables.table import NUMERIC_TYPES
from fairline.versioning.files import FileChange, VersionChange
from fairline.versioning.labels import Bump, Relation
from fairline.worker.comparing import fill_in, readings_of
from fairline.worker.storing import Store
from fairline.worker.streaming import check_received

Stage = StreamPart.Stage


def period_name(stream: Stream) -> str:
    return f"readings-{stream.periods + 1}.parquet"


def gather(cut: Cut) -> None:
    """Join the readings since the last cut into one part, and give the upload its file."""
    upload = cut.upload
    if upload.files.exists():
        return
    stream = cut.stream
    received = uncut_parts(stream).filter(stage=Stage.RECEIVED)
    newest = received.order_by("pk").values_list("pk", flat=True).last() or 0
    while received.filter(pk__lte=newest).exists():
        check_received(stream.dataset_id)
    stream.refresh_from_db()
    parts = [*uncut_parts(stream).exclude(stage=Stage.RECEIVED), *failed_parts(stream)]
    if not parts:
        raise InputError("There are no readings to cut.")
    readings, name = _with_all_columns(stream, read_parts(stream, parts)), period_name(stream)
    file, _ = Store(upload.dataset).written(name, without_annotations(readings.lazy()).collect().write_parquet)
    stage = Stage.SHOWN if all(part.stage == Stage.SHOWN for part in parts) else Stage.CHECKED
    whole = new_part(stream, readings, stored=True, cut=cut, stage=stage, received=max(one.received for one in parts))
    with transaction.atomic():
        stream = locked_stream(stream.dataset_id)
        whole.save()
        if upload.files.exists() or not Upload.objects.filter(pk=upload.pk, state=Upload.State.PROCESSING).exists():
            whole.delete()  # another run got here first, or the cut was cancelled
            return
        StreamPart.objects.filter(pk__in=[part.pk for part in parts]).delete()
        upload.files.create(name=name, file=file)
        stream.set_aside.filter(cut=None).update(cut=cut)
        cut.holds, stream.periods = stream.holds, stream.periods + 1
        cut.save(update_fields=["holds"])
        stream.save(update_fields=["periods"])


def _with_all_columns(stream: Stream, readings: pl.DataFrame) -> pl.DataFrame:
    """A quiet period has the same columns and types as any other."""
    columns = [
        (pl.col(name) if name in readings.columns else pl.lit(None)).cast(dtype_of(kind)).alias(name)
        for name, kind in stream.columns
        if name in readings.columns or name in stream.shown_columns
    ]
    return readings.select(*columns, pl.selectors.all() - pl.selectors.by_name(dict(stream.columns), require_all=False))


def missed_holds(cut: Cut, holds: list[Json]) -> list[Json]:
    """What the scan found in a batch still needs a review, though it may be too rare to show in the whole period."""
    upload = cut.upload
    if upload.files.filter(made=True).exists() or any(hold["kind"] in Upload.NEEDS_REASON for hold in holds):
        return []
    return [hold for hold in cut.holds if upload.dataset.decisions.get(hold.get("finding")) != KEEP]


def continue_from(latest: Version, upload: Upload, proposal: Proposal) -> VersionChange:
    """The new period takes the place of the last one's file. Other files stay."""
    periods = {file.name: file.reading for file in period_files(latest).select_related("reading")}
    name, reading = [*proposal.files.items()][-1]
    changed = [column for before in periods.values() for column in _changed_columns(before, reading)]
    count = counted(sum(reading.tables.values_list("rows", flat=True)), "reading")
    relation, summary = Relation.CONTINUATION, f"Continues the earlier periods with {count}."
    if upload.is_erasure:
        relation, summary = Relation.REVISION, f"Restores {count} of erased versions."
    summary += f" Removed or retyped {listed(map(quoted, changed))}." if changed else ""
    change = VersionChange({}, [FileChange(name, None, relation, Bump.MAJOR if changed else Bump.MINOR, summary)])
    proposal.files = {name: one for name, one in readings_of(latest).items() if name not in periods} | proposal.files
    proposal.comparison = Comparison(upload=upload, old=latest)
    fill_in(proposal.comparison, change)
    return change


def _changed_columns(old: Reading, new: Reading) -> list[str]:
    before, after = (
        {
            name: kind in NUMERIC_TYPES or kind
            for columns in one.tables.values_list("columns", flat=True)
            for name, kind in columns
        }
        for one in (old, new)
    )
    return [name for name, kind in before.items() if after.get(name) != kind]


def released_part(cut: Cut) -> StreamPart | None:
    """Where a treatment or a recipe changed the period, the part that is to replace the raw one."""
    made = cut.upload.files.filter(made=True, superseded=False).exclude(reading=None).last()
    if cut.upload.is_erasure or not made or not made.reading or not (raw := cut.parts.first()):
        return None
    stream, before = cut.stream, open_part(raw).collect()
    after = open_table(made.reading.tables.get()).to_polars()
    if after.schema.get(stream.time_column) != dtype_of("datetime") or after[stream.time_column].null_count():
        raise InputError(f"A stream's readings must keep their times, in {quoted(stream.time_column)}.")
    if after.height == before.height and after[stream.time_column].equals(before[stream.time_column]):
        unchanged = [
            name
            for name in stream.value_columns
            if name in after and name in before and after[name].equals(before[name])
        ]
        after = after.hstack(
            before.select(
                pl.selectors.by_name(*ANNOTATIONS, *(f"{name} (filled)" for name in unchanged), require_all=False)
            )
        )
    if not after.height:
        raise InputError("No reading would be left of this period.")
    part = new_part(stream, after, stored=True, cut=cut, received=raw.received)
    part.first, part.last = min(part.first, raw.first), max(part.last, raw.last)
    part.fingerprints = store_frame(stream, fingerprint_table(stream, without_annotations(before.lazy()).collect()))
    return part


def settle(cut: Cut, treated: StreamPart | None) -> None:
    """Show or hold the period's readings, in the transaction that releases or holds its upload."""
    stream, upload = locked_stream(cut.stream.dataset_id), Upload.objects.get(pk=cut.upload_id)
    unreleased = cut.parts.filter(version=None)
    released = upload.state == Upload.State.READY and unreleased.exists()
    if treated:
        treated.save()
        unreleased.filter(~Q(pk=treated.pk) if released else Q(pk=treated.pk)).delete()
    if released:
        unreleased.update(version=upload.version, stage=Stage.SHOWN)
        names = {name for part in cut.parts.all() for name in open_part(part).collect_schema()}
        stream.shown_columns = sorted({*stream.shown_columns, *names})
        stream.save(update_fields=["shown_columns"])
        if not upload.is_erasure and (cut.holds or upload.decided_by_id):
            lift_holds(stream, upload)
    elif upload.state == Upload.State.HELD and upload.needs_reason:
        unreleased.update(stage=Stage.CHECKED)
        if personal := [hold for hold in upload.holds if hold["kind"] in (Upload.Hold.PERSONAL, Upload.Hold.UNCHECKED)]:
            uncut_parts(stream).filter(stage=Stage.SHOWN).update(stage=Stage.CHECKED)
            stream.holds = stream.holds or personal
            stream.save(update_fields=["holds"])
