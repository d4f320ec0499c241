"""What maintainers decide about personal data. Decisions are kept with the dataset, each under a finding's key."""

from collections.abc import Mapping
from typing import get_args
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from fairline.anonymisation.labels import Treatment
from fairline.catalogue import audit, purging
from fairline.catalogue.models import Copy, Dataset, Reading, Upload, UploadFile, User, VersionFile
from fairline.catalogue.services.uploads import locked_upload, requeue
from fairline.catalogue.streams.cuts import resume_stream
from fairline.errors import ConflictError, InputError
from fairline.phrases import listed, quoted

KEEP = "keep"
IN_GROUPS = "k-anonymise"
TREATMENTS = get_args(Treatment)
CHOICES = (*TREATMENTS, IN_GROUPS, KEEP)


def copies_of(upload: Upload) -> QuerySet[Copy]:
    return Copy.objects.filter(original__upload=upload).select_related("file", "original")


@transaction.atomic
def release_upload(
    user: User, slug: str, uuid: UUID, *, reason: str = "", confirm: bool = False, anonymised: bool = False
) -> Upload:
    """Let a held upload go out. It is compared afresh, since the latest version may have changed."""
    upload, reason = locked_upload(user, slug, uuid, Upload.State.HELD), reason.strip()
    if upload.dataset.draft:
        raise ConflictError("Describe the dataset first.")
    if anonymised and not copies_of(upload):
        raise ConflictError("This upload has no anonymised copy.")
    if upload.needs_reason and not reason and not anonymised:
        raise InputError("Give the reason why this upload may be released.")
    if upload.overtaken and not confirm:
        raise ConflictError("A later upload was released while this one was held. Confirm to release it over that one.")
    upload.dataset.refresh_from_db(fields=["decisions"])
    upload.dataset.decisions |= _kept(upload) if reason else {}
    upload.dataset.decisions |= adopt(upload, copies_of(upload)) if anonymised else {}
    upload.dataset.save(update_fields=["decisions"])
    purging.drop(copies_of(upload))
    upload.reason, upload.decided_by, upload.confirm = reason, user, True
    audit.note(user, f"released {'the anonymised copy of ' * anonymised}a held upload", upload.dataset)
    return requeue(upload)


def _kept(upload: Upload) -> dict[str, str]:
    """A reason for one upload does not end a column's treatment. Only choosing to keep that column does."""
    return {
        hold["finding"]: KEEP
        for hold in upload.holds
        if "finding" in hold
        and (hold["finding"] not in upload.dataset.decisions or upload.treatments.get(hold.get("column")) == KEEP)
    }


def adopt(upload: Upload, copies: QuerySet[Copy]) -> dict[str, str]:
    """Put the copies in the place of their originals, and give the treatments that they stand for."""
    treatments: dict[str, str] = {}
    for copy in copies:
        UploadFile.objects.filter(pk=copy.original_id).update(superseded=True, reading=None)
        # With a standing recipe, the raw file behind the original has the personal data too.
        upload.files.filter(superseded=True, expires=None).update(expires=purging.expiry())
        upload.files.create(name=copy.name, file=copy.file, reading_id=copy.reading_id, made=True, anonymised=True)
        upload.steps += copy.steps
        treatments |= copy.treatments
    upload.save(update_fields=["steps"])
    copies.delete()
    return treatments


@transaction.atomic
def change_treatments(user: User, slug: str, uuid: UUID, treatments: Mapping[str, str]) -> Upload:
    """Prepare the copy again, treating these columns so. The upload stays held."""
    upload = locked_upload(user, slug, uuid, Upload.State.HELD)
    found = {hold["column"] for hold in upload.holds if "column" in hold}
    if unknown := [name for name in treatments if name not in found]:
        raise InputError(f"treatments: the scan found nothing in {listed(map(quoted, unknown))}.")
    if not set(treatments.values()) <= set(CHOICES):
        raise InputError(f"treatments: each must be one of {listed(CHOICES, 20)}.")
    purging.drop(copies_of(upload))
    upload.treatments |= treatments
    return requeue(upload)


@transaction.atomic
def keep_value(user: User, slug: str, uuid: UUID, value: str, reason: str) -> Upload:
    """Let one value stay wherever it appears, now and later. The upload is scanned again, for whatever else it has."""
    upload = locked_upload(user, slug, uuid, Upload.State.HELD)
    if not value.strip() or not reason.strip():
        raise InputError("Give the value, and the reason why it may stay.")
    upload.dataset.refresh_from_db(fields=["kept_values"])
    upload.dataset.kept_values.append({"value": value.strip(), "reason": reason.strip(), "by": user.username})
    upload.dataset.save(update_fields=["kept_values"])
    audit.note(user, "let a value stay", upload.dataset)
    _forget_scans(upload)
    return requeue(upload)


def resume_drafted(dataset: Dataset) -> None:
    """The dataset has been described, and the people whom it now credits no longer count as findings."""
    for upload in dataset.uploads.filter(state=Upload.State.HELD).order_by("pk"):
        if upload.needs_reason and dataset.credited:
            _forget_scans(upload)
        requeue(upload)
    resume_stream(dataset)


def _forget_scans(upload: Upload) -> None:
    purging.drop(copies_of(upload))
    if not upload.files.filter(anonymised=True).exists():  # else the raw files may be gone
        purging.drop(upload.files.filter(made=True))
        upload.files.update(superseded=False)
        upload.steps = []
    sent = upload.files.filter(made=False, superseded=False)
    stale = Reading.objects.filter(pk__in=sent.values("reading"))
    others = UploadFile.objects.exclude(upload=upload).exclude(reading=None)
    stale.exclude(pk__in=VersionFile.objects.values("reading")).exclude(pk__in=others.values("reading")).delete()
    sent.update(reading=None)
