"""Ending an upload: as a new version, as no change, or held. Only the pipeline calls this."""

from dataclasses import dataclass, field

from django.db import transaction

from fairline.catalogue import changelog, jobs, notices
from fairline.catalogue.models import (
    Change,
    ChangeIndex,
    Comparison,
    Dataset,
    Job,
    Link,
    Reading,
    StoredTable,
    Upload,
    Version,
    VersionFile,
)
from fairline.catalogue.services.baselines import request_check
from fairline.plain import Json
from fairline.quality.schema import propose_schema
from fairline.versioning.labels import FIRST_VERSION, Bump, Relation, next_number

_UNDESCRIBED = {"kind": Upload.Hold.DRAFT.value, "message": "The dataset has not been described yet."}


@dataclass
class Proposal:
    """The version that an upload would make."""

    compared_with: Version | None
    files: dict[str, Reading]
    comparison: Comparison | None = None
    indexes: list[ChangeIndex] = field(default_factory=list)
    software: dict[str, str] = field(default_factory=dict)
    holds: list[Json] = field(default_factory=list)


@transaction.atomic
def conclude(upload: Upload, proposal: Proposal) -> bool:
    """False if the latest version is no longer the one compared, so that the proposal must be made again."""
    dataset = Dataset.lock(upload.dataset_id)
    steps, upload = upload.steps, Upload.objects.select_for_update().get(pk=upload.pk)
    upload.steps = steps
    if upload.state != Upload.State.PROCESSING:
        return True  # another run of the same job got here first
    if dataset.latest != proposal.compared_with:
        return False
    Comparison.objects.filter(upload=upload).delete()
    if proposal.comparison:
        proposal.comparison.save()
        ChangeIndex.objects.bulk_create(proposal.indexes)
    upload.compared_with, upload.holds = proposal.compared_with, [_UNDESCRIBED] * dataset.draft + proposal.holds
    if proposal.comparison and proposal.comparison.bump == Bump.NONE:
        upload.state, upload.version, upload.holds = Upload.State.READY, dataset.latest, []
    elif dataset.draft or not all(_is_waived(hold, upload) for hold in proposal.holds):
        upload.state = Upload.State.HELD
        _tell_of_hold(upload, dataset)
        changelog.append_for_upload(Change.Kind.HELD, upload)
    else:
        upload.state, upload.version = Upload.State.READY, _release(dataset, upload, proposal)
    upload.save()
    if upload.state == Upload.State.READY and upload.options:
        markers = sorted({*dataset.reading_options.get("missing", []), *upload.options.get("missing", [])})
        dataset.reading_options |= upload.options | ({"missing": markers} if markers else {})
        dataset.save(update_fields=["reading_options"])
    return True


def _tell_of_hold(upload: Upload, dataset: Dataset) -> None:
    if upload.doubt:
        return  # its source has said that it is failing
    if not dataset.draft and not upload.decided_by_id and not upload.treatments:  # else someone is looking at it
        notices.tell([upload.user], dataset, f"An upload to {dataset.title} is held", upload.get_absolute_url())


def _is_waived(hold: Json, upload: Upload) -> bool:
    if hold["kind"] == Upload.Hold.MAJOR:
        return upload.decided_by is not None  # the point is that someone looks, so `confirm` does not do
    return bool(upload.reason) if hold["kind"] in Upload.NEEDS_REASON else upload.confirm


def _release(dataset: Dataset, upload: Upload, proposal: Proposal) -> Version:
    comparison = proposal.comparison
    # The highest number ever given, which may belong to a withdrawn version.
    highest = dataset.versions.first()
    version = dataset.versions.create(
        number=next_number(highest.number, comparison.bump if comparison else Bump.MAJOR) if highest else FIRST_VERSION,
        previous=proposal.compared_with,
        relation=comparison.relation if comparison else "",
        bump=comparison.bump if comparison else "",
        comparison=comparison,
        license=dataset.license,
        creators=dataset.creators,
        units=dataset.units,
        steps=upload.steps,
        software=proposal.software,
        submitted=upload.created,
    )
    VersionFile.objects.bulk_create(
        VersionFile(version=version, name=name, file_id=reading.file_id, reading=reading)
        for name, reading in proposal.files.items()
    )
    if comparison:
        comparison.new = version
        comparison.save(update_fields=["new"])
    if upload.source and upload.source.version.dataset_id != dataset.pk:
        made_from = {"relation": Relation.DERIVATION, "state": Link.State.CONFIRMED, "decided_by": upload.user}
        Link.objects.create(child=version, parent=upload.source.version, **made_from)
    dataset.latest = version
    if not highest and not dataset.rules:
        dataset.rules = _proposed_rules(proposal)
    dataset.save(update_fields=["latest", "rules"])
    jobs.enqueue(Job.Kind.CHECKS, version.pk)
    request_check(version)
    if not (highest and upload.is_cut):  # a later period's parent is known
        # One lane for all, so that a parent is indexed before a child that follows it closely looks for it.
        jobs.enqueue(Job.Kind.LINEAGE, upload.pk, lane="lineage")
    notices.tell(notices.followers_of(dataset), dataset, f"{dataset.title} has a new version, {version.number}")
    changelog.record(Change.Kind.RELEASED, dataset, version.number)
    return version


def _proposed_rules(proposal: Proposal) -> Json:
    largest = StoredTable.objects.filter(reading__in=proposal.files.values()).order_by("-rows", "pk").first()
    return propose_schema(largest.profile) if largest else {}
