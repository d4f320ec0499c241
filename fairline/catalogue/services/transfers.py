"""Receiving a large file in pieces. An upload then names the finished transfer."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID, uuid4

from django.core.files import File as DjangoFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.shortcuts import get_object_or_404

from fairline.catalogue import quotas
from fairline.catalogue.keys import save_with_checksum
from fairline.catalogue.models import Transfer, User
from fairline.catalogue.models.people import in_days
from fairline.errors import ConflictError, InputError
from fairline.tables.limits import check_limit

_BLOCK = 1 << 20
_MOST_OPEN = 1000
_MOST_PIECES = 10_000


def start_transfer(user: User, name: str, length: int) -> Transfer:
    check_limit(user.transfers.count() + 1, _MOST_OPEN, "one user's unfinished transfers")
    if not name or not name.isprintable() or name.rpartition("/")[2] in ("", ".", ".."):
        raise InputError("Give the file's name, as filename in Upload-Metadata.")
    quotas.check_transfer(user, length)
    return user.transfers.create(name=str(UploadedFile(name=name).name), length=length, expires=in_days(1))


def find_transfer(user: User, uuid: UUID | str) -> Transfer:
    return get_object_or_404(Transfer.objects.valid(), user=user, uuid=uuid)


def receive(transfer: Transfer, offset: int, read: Callable[[int], bytes]) -> Transfer:
    """Keep whatever arrives, also if the connection then breaks."""
    if offset != transfer.offset:
        raise ConflictError(f"The transfer has {transfer.offset} bytes, so it must go on from there.")
    check_limit(len(transfer.parts) + 1, _MOST_PIECES, "a transfer's pieces")
    quotas.check_transfer(transfer.user, transfer.length - offset)
    with TemporaryUploadedFile("piece", None, 0, None) as piece:
        for block in _blocks(read):
            if offset + piece.tell() + len(block) > transfer.length:
                raise InputError("That is more than the transfer's length.")
            piece.write(block)
        piece.flush()
        if not (size := piece.tell()):
            return transfer
        piece.size = size
        key = save_with_checksum(f"transfers/{transfer.uuid}-{uuid4().hex}-", piece)
    transfer.offset, transfer.parts, transfer.expires = offset + size, [*transfer.parts, key], in_days(1)
    unmoved = Transfer.objects.filter(pk=transfer.pk, offset=offset)
    if not unmoved.update(offset=transfer.offset, parts=transfer.parts, expires=transfer.expires):
        default_storage.delete(key)
        raise ConflictError("Another request has sent this part meanwhile.")
    return transfer


def _blocks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    with suppress(OSError):
        while block := read(_BLOCK):
            yield block


class Joined(DjangoFile):  # type: ignore[type-arg]
    """A finished transfer, read as one file."""

    def __init__(self, transfer: Transfer) -> None:
        if transfer.offset < transfer.length:
            raise ConflictError(
                f"The transfer of {transfer.name} has {transfer.offset} of its {transfer.length} bytes."
            )
        super().__init__(None, transfer.name)
        self.size, self._parts = transfer.length, transfer.parts

    def chunks(self, chunk_size: int | None = None) -> Iterator[Any]:
        for key in self._parts:
            with default_storage.open(key) as part:
                yield from part.chunks(_BLOCK)
