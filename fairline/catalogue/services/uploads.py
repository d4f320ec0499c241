"""Receiving uploads, and deciding on held ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.core.files import File as DjangoFile
from django.db import transaction

from fairline.catalogue import audit, jobs, purging
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_upload
from fairline.catalogue.models import Job, Upload, UploadFile, User
from fairline.catalogue.services.transfers import Joined, find_transfer
from fairline.catalogue.storage import store_file
from fairline.errors import ConflictError, InputError
from fairline.phrases import counted, listed, quoted
from fairline.tables.options import ReadOptions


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
) -> Upload:
    """When this returns, the bytes and the job are safely stored."""
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    transferred = [find_transfer(user, uuid) for uuid in transfers]
    files = [*files, *map(Joined, transferred)]
    names = [content.name or "file" for content in files]
    if not files and not remove:
        raise InputError("Send at least one file, or name one to remove.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two files are called {listed(map(quoted, repeated))}.")
    given = ReadOptions.parse(options or {}).to_json()
    stored = [store_file(dataset, content) for content in files]
    with transaction.atomic():
        upload = dataset.uploads.create(user=user, options=given, remove=list(remove), append=append, confirm=confirm)
        UploadFile.objects.bulk_create(
            UploadFile(upload=upload, name=name, file=file) for name, file in zip(names, stored, strict=True)
        )
        for transfer in transferred:
            transfer.delete()
        audit.note(user, f"uploaded {counted(len(files), 'file')}", dataset)
        queue_upload(upload)
    return upload


@transaction.atomic
def discard_upload(user: User, slug: str, uuid: UUID) -> Upload:
    """Discard a held upload, or cancel one that is still being processed."""
    upload = locked_upload(user, slug, uuid, Upload.State.HELD, Upload.State.PROCESSING)
    upload.state, upload.decided_by = Upload.State.DISCARDED, user
    upload.save(update_fields=["state", "decided_by"])
    upload.files.update(expires=purging.expiry())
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
