"""Checking a followed address, and uploading what has changed."""

import logging
import os
import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import file_digest
from mmap import mmap
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import Http404

from fairline.catalogue.access import Access, datasets_for
from fairline.catalogue.models import Source, Upload, VersionFile
from fairline.catalogue.secrets import digest_of
from fairline.catalogue.services.source_checks import note_check, stop
from fairline.catalogue.services.uploads import submit_upload
from fairline.catalogue.source_addresses import Address
from fairline.errors import InputError
from fairline.exchange import error_pages
from fairline.exchange.file_names import free_name, name_of
from fairline.exchange.http import FetchError, Reply, fetch
from fairline.tables.limits import MAX_FILE_BYTES

MOST_SECONDS = 3600
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

# Its warning about a garbled header quotes the address, query and all.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


def check_source(source_id: int) -> None:
    if (source := Source.objects.filter(pk=source_id, stopped=False).first()) is None:
        return
    try:
        _check(source, Address.unsealed(source.sealed))
    except InputError as error:
        note_check(source, str(error))
    except OSError as error:
        note_check(source, f"The file could not be stored: {error.strerror or 'the storage failed'}.")


def _check(source: Source, address: Address) -> None:
    if not datasets_for(source.user, Access.MAINTAIN).filter(pk=source.dataset_id).exists():
        return stop(source, address)
    _learn_from_release(source)
    with TemporaryUploadedFile("download", None, None, None) as content:
        reply = _download(source, address, content)
        if reply.status == 304 and source.validators:
            return note_check(source)
        if reply.expect_success().status == 206:
            raise FetchError("The source sent only a part of the file.")
        if not Source.objects.filter(pk=source.pk, revision=source.revision).exists():
            return None
        try:
            return _Answer(source, address, reply, content).take()
        except (PermissionDenied, Http404):  # the user left during the download
            return stop(source, address)


def _learn_from_release(source: Source) -> None:
    """A maintainer released what was taken for an error page, so it was data after all."""
    if (upload := source.doubted_upload) and upload.state == Upload.State.READY:
        learnt: dict[str, Any] = {"sha256": source.doubted_sha256, "upload": upload, "validators": {}}
        learnt |= {"doubted_sha256": "", "doubted_upload": None}
        learnt["name"] = source.name or upload.files.values_list("name", flat=True).first() or ""
        learnt["dismissed_doubt"] = upload.doubt if upload.doubt in error_pages.DISMISSIBLE else ""
        Source.objects.filter(pk=source.pk, revision=source.revision).update(**learnt)
        source.refresh_from_db(fields=list(learnt))


def _download(source: Source, address: Address, content: TemporaryUploadedFile) -> Reply:
    how: dict[str, Any] = {
        "seconds": MOST_SECONDS,
        "most_bytes": MAX_FILE_BYTES,
        "secret_parameters": address.named_keys,
    }
    try:
        reply = fetch(address.url, headers=source.validators, secret_headers=address.headers, into=content.file, **how)
    except FetchError:
        raise
    except ValueError:  # its message may quote the address
        raise FetchError("The address, or one that it redirects to, is malformed.") from None
    content.flush()
    content.size = content.tell()
    return reply


@dataclass(repr=False)
class _Answer:
    source: Source
    address: Address
    reply: Reply
    content: TemporaryUploadedFile

    def take(self) -> None:
        repeats_key = self._mask(self.address.unmistakable_secrets)
        start = os.pread(self.content.fileno(), error_pages.START_BYTES, 0)
        doubt = error_pages.doubt_about(start, self._name) or (error_pages.REPEATED_KEY if repeats_key else "")
        if doubt and doubt != self.source.dismissed_doubt and not self._released_as:
            self._hold(doubt)
        else:
            upload = self.source.upload if self._is_known() else self._submit(**self._beside_others())
            # Only now, or a crash would leave validators for bytes that were never stored.
            note_check(self.source, name=self._name, sha256=self._sha256, upload=upload, validators=self._validators())

    @cached_property
    def _sha256(self) -> str:
        """Through a handle of its own, so that the upload's has nothing buffered that is masked later."""
        with Path(self.content.temporary_file_path()).open("rb") as content:
            return file_digest(content, "sha256").hexdigest()

    @cached_property
    def _others_names(self) -> list[str]:
        return list(self.source.dataset.sources.exclude(pk=self.source.pk).values_list("name", flat=True))

    @cached_property
    def _released_as(self) -> list[str]:
        """The names that these bytes have in the latest version."""
        files = VersionFile.objects.filter(version__pk=self.source.dataset.latest_id or 0, file__sha256=self._sha256)
        return list(files.exclude(name__in=self._others_names).values_list("name", flat=True))

    @cached_property
    def _name(self) -> str:
        known = self.source.name or next(iter(self._released_as), "")
        return known or free_name(name_of(self.reply, self.address.url, self.address.secrets), self._others_names)

    def _is_known(self) -> bool:
        uploads = self.source.dataset.uploads
        stuck = uploads.filter(state__in=(Upload.State.HELD, Upload.State.FAILED))
        return (
            self._sha256 == self.source.sha256
            or stuck.filter(files__file__sha256=self._sha256, files__name=self._name).exists()
            or (self._name in self._released_as and not uploads.filter(state=Upload.State.PROCESSING).exists())
        )

    def _beside_others(self) -> dict[str, bool]:
        """A further source's first file is meant to join the others', however like or unlike them it is."""
        present = VersionFile.objects.filter(version__pk=self.source.dataset.latest_id or 0, name=self._name)
        joins = bool(self._others_names) and not self.source.sha256 and not present.exists()
        return {"append": joins, "confirm": joins}

    def _validators(self) -> dict[str, str]:
        sent = {condition: self.reply.headers.get(header, "") for header, condition in _CONDITIONS.items()}
        return {condition: value for condition, value in sent.items() if re.fullmatch("[ -~]{1,1000}", value)}

    def _hold(self, doubt: str) -> None:
        """One held page is enough, though each may carry another time or request number."""
        upload, learnt = self.source.doubted_upload, {}
        is_waiting = upload and upload.state in (Upload.State.PROCESSING, Upload.State.HELD)
        if not is_waiting and self._sha256 != self.source.doubted_sha256:
            self._mask(self.address.secrets)
            learnt = {"doubted_sha256": self._sha256, "doubted_upload": self._submit(doubt=doubt)}
        note_check(self.source, f"The source sent {doubt}, which was not released.", **learnt)

    def _mask(self, secrets: list[str]) -> bool:
        """Servers repeat the key that they refuse, and some APIs the whole request. True if there was any."""
        if not secrets or not self.content.size:
            return False
        found = False
        with mmap(self.content.fileno(), 0) as content:
            for secret in map(str.encode, secrets):
                end = 0
                while (start := content.find(secret, end)) >= 0:
                    end, found = start + len(secret), True
                    content[start:end] = b"*" * len(secret)
        return found

    def _submit(self, **choices: Any) -> Upload:
        """Under a key, so that a check that is run again finds the upload that it made."""
        source, self.content.name = self.source, self._name
        occasion = [source.pk, source.upload_id, source.doubted_upload_id, self._sha256, self._name, choices]
        key = f"source {digest_of(repr(occasion))}"
        return submit_upload(source.user, source.dataset.slug, [self.content], key=key, **choices)
