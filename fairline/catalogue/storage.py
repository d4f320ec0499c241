"""Where the bytes live. Everything goes through Django's storage API."""

import errno
import hashlib
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File as DjangoFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.utils import timezone

from fairline.catalogue.keys import digest
from fairline.catalogue.models import Dataset, File

MISSING, ALTERED, UNREADABLE = "missing", "altered", "unreadable"


class FolderStorage(FileSystemStorage):
    """A name holds a whole file or none, even after a power cut, and saving to it again replaces it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: Any) -> str:
        draft = Path(self.path(super()._save(f"{name}.{uuid4().hex}.part", content)))  # type: ignore[misc]
        sync_to_disk(draft)
        draft.replace(self.path(name))
        sync_to_disk(draft.parent)
        return name


def sync_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum_of(content: "DjangoFile[Any]") -> str:
    found = hashlib.sha256()
    for chunk in content.chunks(1 << 20):
        found.update(chunk)
    return found.hexdigest()


def problem_with(key: str, sha256: str) -> str:
    """Blank if there is none. A store that cannot be reached raises, as that says nothing about the file."""
    try:
        with default_storage.open(key) as content:
            return ALTERED if sha256 and digest(content) != sha256 else ""
    except FileNotFoundError:
        return MISSING
    except OSError as error:
        if error.errno in (errno.EIO, errno.EACCES, errno.EISDIR, errno.ENOTDIR):
            return UNREADABLE
        raise


def store_file(dataset: Dataset, content: "DjangoFile[Any]", checksum: str = "") -> File:
    """The row comes first, under the lock that deleting takes, so bytes that are found here then stay."""
    sha256, arrival = checksum or checksum_of(content), {"size": content.size, "touched": timezone.now()}
    with transaction.atomic():
        Dataset.lock(dataset.pk)
        file, _ = dataset.files.update_or_create(sha256=sha256, defaults=arrival)
    file.dataset = dataset
    if problem_with(file.key, sha256):  # a damaged copy must not stand in for the sound bytes at hand
        default_storage.save(file.key, content)
    return file


def local_path(key: str) -> Path:
    """Good until the request or the job ends."""
    copy = getattr(default_storage, "local_copy", default_storage.path)
    return Path(copy(key))
