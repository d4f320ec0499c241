"""An archive's members that are no tables. A recipe's results replace the archive, and these must outlive it."""

import shutil
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from fairline.catalogue.models import File, Upload, UploadFile
from fairline.catalogue.storage import local_path
from fairline.tables.limits import unpacking_allowance
from fairline.tables.options import Precedent
from fairline.tables.reading.archives import Allowance, members
from fairline.tables.reading.files import files_in
from fairline.worker.storing import Store

_Members = Iterator[tuple[str, Path]]
_READABLE_FILE = 0o100644 << 16


def other_members(upload: Upload, store: Store, archive: File, name: str, tables: Collection[str]) -> list[UploadFile]:
    """One zip of whatever is not among these tables, scanned like any file; or nothing, if they are all there is."""
    path = local_path(archive.key)
    found = _without_tables(path, name, "", tables, Allowance(unpacking_allowance(archive.size)), depth=1)
    if (first := next(found, None)) is None:
        return []
    name = f"{PurePosixPath(name.removesuffix('.gz')).stem[:230]}-other-files.zip"
    file, _ = store.written(name, partial(_pack, chain([first], found)))
    reading = store.keep(file, *store.read(file, name, Precedent()), upload.dataset.rules)
    return [UploadFile(upload=upload, name=name, file=file, reading=reading, made=True)]


def _without_tables(
    path: Path, name: str, place: str, tables: Collection[str], allowance: Allowance, depth: int
) -> _Members:
    """`place` is how the names of this file's tables start. An inner archive that has one becomes a folder."""
    if place and not any(f"{table}/".startswith(f"{place}/") for table in tables):
        yield place, path
    elif _has_members(path, name):
        with path.open("rb") as content:
            zipped = content.read(2) == b"PK"
        for member, copy in members(path, name, allowance, depth, zipped=zipped):
            inner = "/".join(filter(None, [place, member if zipped else ""]))
            yield from _without_tables(copy, member, inner, tables, allowance, depth + 1)


def _has_members(path: Path, name: str) -> bool:
    """As the reader sees it, for which a workbook is no archive."""
    return any(islice(files_in(path, name), 1, 2))


def _pack(files: _Members, target: Path) -> None:
    """Without dates, so that the same members give the same bytes, and no new version."""
    with ZipFile(target, "w") as archive:
        for name, path in files:
            entry = ZipInfo(name)
            entry.compress_type, entry.external_attr, entry.file_size = (
                ZIP_DEFLATED,
                _READABLE_FILE,
                path.stat().st_size,
            )
            with path.open("rb") as source, archive.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed, 1 << 20)
