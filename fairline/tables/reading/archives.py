"""Unpacking gzip and zip, within the limits."""

import errno
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import BadZipFile, ZipFile

from fairline.errors import InputError
from fairline.tables.limits import MAX_ARCHIVE_DEPTH, MAX_ARCHIVE_MEMBERS, LimitError, check_limit

_UNPACKED = "this archive's unpacked bytes"

# What zipfile and the decompressors raise at damage: a bad offset is an OSError, a bad name a ValueError.
ZIP_DAMAGE = (BadZipFile, EOFError, zlib.error, lzma.LZMAError, RuntimeError, OSError, ValueError, OverflowError)


@contextmanager
def unpacking(message: str = "") -> Iterator[None]:
    """Blames the file for damage, but never for a fault of the machine, such as a full disk."""
    try:
        yield
    except ZIP_DAMAGE as error:
        if isinstance(error, InputError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        raise InputError(message or f"The archive is damaged or cut short: {error}.") from error


@dataclass
class Allowance:
    """The bytes that one upload may unpack to, shared by the archives inside it."""

    limit: int
    used: int = 0

    def spend(self, size: int) -> None:
        self.used += size
        if self.used > self.limit:
            raise LimitError(_UNPACKED, self.limit)


def members(path: Path, name: str, allowance: Allowance, depth: int, *, zipped: bool) -> Iterator[tuple[str, Path]]:
    """Each member's name, and a copy of it that lasts until the next one is asked for."""
    check_limit(depth, MAX_ARCHIVE_DEPTH, "archives inside archives")
    with unpacking(), TemporaryDirectory(prefix="fairline-") as folder:
        for member, stream in _zip_streams(path, allowance) if zipped else _gzip_streams(path, name):
            # Only the suffix is kept: a member's own path could lead out of the folder.
            copy = Path(folder, "member" + PurePosixPath(member).suffix[:10])
            with stream, copy.open("wb") as target:
                while block := stream.read(1 << 20):
                    allowance.spend(len(block))
                    target.write(block)
            yield member, copy


def _gzip_streams(path: Path, name: str) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    yield name[:-3] if name.lower().endswith(".gz") else name, gzip.GzipFile(path)


def _zip_streams(path: Path, allowance: Allowance) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    with ZipFile(path) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        check_limit(len(files), MAX_ARCHIVE_MEMBERS, "the files in an archive")
        check_limit(allowance.used + sum(member.file_size for member in files), allowance.limit, _UNPACKED)
        for member in files:
            if member.flag_bits & 1:
                raise InputError("The archive is protected by a password.")
            if not member.filename.startswith("__MACOSX/") and not member.filename.endswith(".DS_Store"):
                yield member.filename, archive.open(member)
