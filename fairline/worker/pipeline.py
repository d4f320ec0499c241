"""The upload pipeline: read, profile and scan, compare, release."""

from contextlib import nullcontext
from dataclasses import replace

from django.db import transaction

from fairline.catalogue.jobs import fail_upload
from fairline.catalogue.models import Comparison, Reading, Upload, Version
from fairline.catalogue.outages import outage_behind
from fairline.catalogue.services.releases import Proposal, conclude
from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.toolkit.recipes import software
from fairline.versioning.files import compare_files
from fairline.worker import cutting
from fairline.worker.comparing import References, fill_in, readings_of
from fairline.worker.copies import prepare_copies
from fairline.worker.holds import content_holds, doubt_holds, major_holds, mistake_holds, regrouping_holds, rule_holds
from fairline.worker.intake import CancelledError, Intake


def process_upload(upload_id: int) -> None:
    uploads = Upload.objects.filter(pk=upload_id, state=Upload.State.PROCESSING).select_related("dataset__latest")
    try:
        while (upload := uploads.first()) and not _attempt(upload):
            continue
    except CancelledError:
        pass
    except InputError as error:
        if outage_behind(error):
            raise
        fail_upload(upload_id, str(error))


def _propose_or_doubt(upload: Upload) -> Proposal:
    """An error page is held even if it cannot be read. If it can, whoever releases it sees the other holds too."""
    try:
        proposal = _propose(upload)
    except InputError as error:
        if outage_behind(error) or not doubt_holds(upload):
            raise
        proposal = Proposal(upload.dataset.latest, {})
    return replace(proposal, holds=doubt_holds(upload) + proposal.holds)


def _attempt(upload: Upload) -> bool:
    if not upload.is_cut:
        return conclude(upload, _propose_or_doubt(upload))
    cutting.gather(upload.cut)
    proposal = _propose(upload)
    treated = cutting.released_part(upload.cut)
    with transaction.atomic():
        concluded = conclude(upload, proposal)
        cutting.settle(upload.cut, treated)
    return concluded


def _propose(upload: Upload) -> Proposal:
    latest = upload.dataset.latest
    earlier = readings_of(latest) if latest else {}
    if absent := [name for name in upload.remove if name not in earlier]:
        raise InputError(f"Cannot remove {listed(map(quoted, absent))}: the latest version has no such file.")
    intake = Intake(upload, earlier)
    intake.read_all()
    unmetered = replace(intake.store, stage=lambda _: nullcontext())
    refusals = {} if upload.is_erasure else prepare_copies(upload, unmetered)
    sent = intake.readings()
    proposal = Proposal(latest, sent, holds=content_holds(upload, sent, refusals), software=software())
    if upload.dataset.hold_on_broken_rules:
        proposal.holds += rule_holds(sent)
    if upload.is_cut:
        proposal.holds += cutting.missed_holds(upload.cut, proposal.holds)
        if latest:
            change = cutting.continue_from(latest, upload, proposal)
            proposal.holds += major_holds(change) if upload.dataset.hold_major_changes else []
    elif latest:
        with intake.stage("compare"):
            _compare(upload, proposal, latest, earlier, References(intake.store.loaded))
    return proposal


def _compare(
    upload: Upload, proposal: Proposal, latest: Version, earlier: dict[str, Reading], refs: References
) -> None:
    change = compare_files(refs.of(earlier), refs.of(proposal.files), upload.remove, append=upload.append)
    if not change.files:
        raise InputError("That would leave the version without any file.")
    proposal.files = {name: refs.readings[file] for name, file in change.files.items()}
    proposal.holds += regrouping_holds(upload, change) + mistake_holds(change)
    proposal.holds += major_holds(change) if upload.dataset.hold_major_changes else []
    proposal.comparison = Comparison(upload=upload, old=latest)
    proposal.indexes = fill_in(proposal.comparison, change)
