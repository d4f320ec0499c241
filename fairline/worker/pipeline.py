"""The upload pipeline: read, profile and scan, compare, release."""

from functools import partial

from fairline.catalogue.jobs import fail_upload
from fairline.catalogue.models import Comparison, Reading, StoredTable, Upload, Version
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.releases import Proposal, conclude
from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import plain
from fairline.tables.table import Table
from fairline.versioning.files import FileRef, TableRef, compare_files
from fairline.versioning.similarity.fingerprint import Fingerprint
from fairline.worker.holds import content_holds, mistake_holds, rule_holds
from fairline.worker.intake import Intake


def process_upload(upload_id: int) -> None:
    uploads = Upload.objects.filter(pk=upload_id, state=Upload.State.PROCESSING).select_related("dataset__latest")
    try:
        while (upload := uploads.first()) and not conclude(upload, _propose(upload)):
            continue
    except InputError as error:
        fail_upload(upload_id, str(error))


def _propose(upload: Upload) -> Proposal:
    latest = upload.dataset.latest
    earlier = {file.name: file.reading for file in latest.files.select_related("reading__file")} if latest else {}
    if absent := [name for name in upload.remove if name not in earlier]:
        raise InputError(f"Cannot remove {listed(map(quoted, absent))}: the latest version has no such file.")
    intake = Intake(upload, earlier)
    sent = {file.name: intake.read(file) for file in upload.files.select_related("file__dataset", "reading")}
    proposal = Proposal(latest, sent, holds=content_holds(sent))
    if upload.dataset.hold_on_broken_rules:
        proposal.holds += rule_holds(sent)
    if latest:
        intake.announce(Upload.Step.COMPARING)
        _compare(upload, proposal, latest, earlier, _References(intake.loaded))
    return proposal


def _compare(
    upload: Upload, proposal: Proposal, latest: Version, earlier: dict[str, Reading], refs: "_References"
) -> None:
    change = compare_files(refs.of(earlier), refs.of(proposal.files), upload.remove, append=upload.append)
    if not change.files:
        raise InputError("That would leave the version without any file.")
    largest = change.changes[0]
    proposal.files = {name: refs.readings[file] for name, file in change.files.items()}
    proposal.holds += mistake_holds(change)
    proposal.comparison = Comparison(
        upload=upload,
        old=latest,
        relation=largest.relation,
        bump=largest.bump,
        summary=change.summary,
        files=plain(change.changes),
    )


class _References:
    """Stored files as the comparison sees them. One reading gives the same references each time."""

    def __init__(self, loaded: dict[int, Table]) -> None:
        self.loaded = loaded
        self.readings: dict[FileRef, Reading] = {}
        self.tables: dict[int, list[TableRef]] = {}

    def of(self, files: dict[str, Reading]) -> list[FileRef]:
        found = {FileRef(name, reading.file.sha256, self._tables(reading)): reading for name, reading in files.items()}
        self.readings |= found
        return list(found)

    def _tables(self, reading: Reading) -> list[TableRef]:
        if reading.pk not in self.tables:
            self.tables[reading.pk] = [
                TableRef(t.name, [name for name, _ in t.columns], partial(self._load, t), partial(_fingerprint, t))
                for t in reading.tables.defer("profile", "fingerprint")
            ]
        return self.tables[reading.pk]

    def _load(self, stored: StoredTable) -> Table:
        return self.loaded.get(stored.pk) or open_table(stored).loaded()


def _fingerprint(stored: StoredTable) -> Fingerprint:
    return Fingerprint.from_json(stored.fingerprint)
