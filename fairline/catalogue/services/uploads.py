"""Receiving uploads, and deciding on held ones."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.core.files import File as DjangoFile
from django.db import transaction

from fairline.catalogue import audit, jobs, purging, quotas
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_upload
from fairline.catalogue.models import Dataset, File, Job, Upload, UploadFile, User
from fairline.catalogue.secrets import digest_of
from fairline.catalogue.services.harvests import refuse_harvested_upload
from fairline.catalogue.services.transfers import Joined, find_transfer
from fairline.catalogue.storage import checksum_of, store_file
from fairline.catalogue.streams.cuts import drop_discarded
from fairline.errors import ConflictError, InputError
from fairline.phrases import counted, listed, quoted
from fairline.tables.limits import check_limit
from fairline.tables.options import ReadOptions

_LONGEST_KEY = 255


def submit_upload(
    user: User,
    slug: str,
    files: Sequence["DjangoFile[Any]"],
    *,
    transfers: Sequence[UUID] = (),
    options: Mapping[str, Any] | None = None,
    remove: Sequence[str] = (),
    append: bool = False,
    confirm: bool = False,
    sha256: Sequence[str] = (),
    key: str = "",
    doubt: str = "",
) -> Upload:
    """When this returns, the bytes and the job are safely stored. Sent again under its `key`, it makes nothing new."""
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    refuse_harvested_upload(dataset)
    given = ReadOptions.parse(options or {}).to_json()
    choices = {"options": given, "remove": list(remove), "append": append, "confirm": confirm}
    checksums = list(map(checksum_of, files))
    sent = [choices, [content.name for content in files], checksums, list(map(str, transfers))]
    digest = digest_of(json.dumps(sent)) if key else ""
    if earlier := _sent_before(dataset, user, key, digest):
        return earlier
    transferred = [find_transfer(user, uuid) for uuid in transfers]
    joined = list(map(Joined, transferred))
    stored = _store(dataset, [*files, *joined], [*checksums, *map(checksum_of, joined)], sha256, removes=bool(remove))
    with transaction.atomic():
        quotas.check_files(dataset, {file.sha256: file.size for file in stored.values()}, lock=True)
        Dataset.lock(dataset.pk)
        if earlier := _sent_before(dataset, user, key, digest):  # its twin arrived at the same time
            return earlier
        upload = dataset.uploads.create(user=user, idempotency_key=key, request_digest=digest, doubt=doubt, **choices)
        UploadFile.objects.bulk_create(UploadFile(upload=upload, name=name, file=file) for name, file in stored.items())
        for transfer in transferred:
            transfer.delete()
        audit.note(user, f"uploaded {counted(len(stored), 'file')}", dataset)
        queue_upload(upload)
    return upload


def _sent_before(dataset: Dataset, user: User, key: str, digest: str) -> Upload | None:
    check_limit(len(key), _LONGEST_KEY, "the characters of an idempotency key")
    earlier = dataset.uploads.filter(user=user, idempotency_key=key).first() if key else None
    if earlier and earlier.request_digest != digest:
        raise ConflictError("This idempotency key was used for something else.")
    return earlier


def _store(
    dataset: Dataset, files: list["DjangoFile[Any]"], checksums: list[str], promised: Sequence[str], *, removes: bool
) -> dict[str, File]:
    names = [content.name or "file" for content in files]
    if not files and not removes:
        raise InputError("Send at least one file, or name one to remove.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two files are called {listed(map(quoted, repeated))}.")
    if promised and sorted(map(str.lower, promised)) != sorted(checksums):
        raise ConflictError("What arrived does not match the checksums. Send it again.")
    quotas.check_files(dataset, {sha256: content.size for sha256, content in zip(checksums, files, strict=True)})
    return dict(zip(names, map(partial(store_file, dataset), files, checksums), strict=True))


@transaction.atomic
def discard_upload(user: User, slug: str, uuid: UUID) -> Upload:
    """Discard a held upload, or cancel one that is still being processed."""
    upload = locked_upload(user, slug, uuid, Upload.State.HELD, Upload.State.PROCESSING)
    upload.state, upload.decided_by = Upload.State.DISCARDED, user
    upload.save(update_fields=["state", "decided_by"])
    upload.files.update(expires=purging.expiry())
    drop_discarded(upload)
    audit.note(user, "discarded an upload", upload.dataset)
    return upload


def locked_upload(user: User, slug: str, uuid: UUID, *states: Upload.State) -> Upload:
    upload = find_upload(user, slug, uuid)
    upload.refresh_from_db(fields=["state"], from_queryset=Upload.objects.select_for_update())
    if upload.state not in states:
        raise ConflictError(f"This upload is {upload.state}, not {' or '.join(states)}.")
    return upload


def queue_upload(upload: Upload) -> None:
    jobs.enqueue_for_dataset(Job.Kind.UPLOAD, upload.pk, upload.dataset_id)


def requeue(upload: Upload) -> Upload:
    upload.state, upload.step = Upload.State.PROCESSING, Upload.Step.WAITING
    upload.save()
    queue_upload(upload)
    return upload
