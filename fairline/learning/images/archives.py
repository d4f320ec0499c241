"""A collection's files, from a zip or a folder, and back into either."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.tables.limits import MAX_FILE_BYTES, MAX_JSON_DOCUMENT_BYTES, check_limit, unpacking_allowance
from fairline.tables.reading.archives import Allowance, members
from fairline.tables.reading.files import collection_members
from fairline.tables.reading.labels import PICTURE_SUFFIXES, is_hidden, names_a_collection, suffix_of

Files = dict[str, Path]
Entries = Iterable[tuple[str, Path | bytes]]


def is_collection(path: Path) -> bool:
    if path.is_dir():
        return names_a_collection(_folder_files(path))
    try:
        return path.is_file() and bool(collection_members(path))
    except OSError:  # whatever reads it next says why
        return False


@contextmanager
def opened(path: Path) -> Iterator[Files]:
    """Each file under its name in the collection. Hidden files are no part of it."""
    if path.is_dir():
        yield _folder_files(path)
        return
    check_limit(size := path.stat().st_size, MAX_FILE_BYTES, "a file's bytes")
    with TemporaryDirectory(prefix="fairline-") as folder:
        unpacked = members(path, path.name, Allowance(unpacking_allowance(size)), 1, zipped=True)
        files = {
            PurePosixPath(name).as_posix(): copy.rename(Path(folder, str(number)))
            for number, (name, copy) in enumerate(unpacked)
            if not is_hidden(name)
        }
        yield dict(sorted(files.items()))


def _folder_files(root: Path) -> Files:
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: files[name] for name in sorted(files) if not is_hidden(name)}


def text_of(path: Path) -> str:
    check_limit(path.stat().st_size, MAX_JSON_DOCUMENT_BYTES, "the bytes of a label file")
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def write_zip(entries: Entries, target: Path) -> None:
    """Without dates, so that the same content gives the same bytes."""
    with ZipFile(target, "w") as archive:
        for name, content in entries:
            packing = ZIP_STORED if suffix_of(name) in PICTURE_SUFFIXES else ZIP_DEFLATED
            member = ZipInfo(_contained(name))
            member.external_attr = 0o644 << 16
            archive.writestr(member, content if isinstance(content, bytes) else content.read_bytes(), packing)


def write_folder(entries: Entries, target: Path) -> None:
    for name, content in entries:
        (path := target / _contained(name)).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)


def _contained(name: str) -> str:
    path = PureWindowsPath(name)  # knows both kinds of slash
    if path.anchor or ".." in path.parts:
        raise InputError(f"The name {quoted(name)} leads out of the collection.")
    return name


@contextmanager
def drafted(target: Path, source: Path) -> Iterator[Path]:
    """A place to write the result, which appears under its name whole or not at all."""
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError("The result must be outside the collection. Give it another name.")
    if target.suffix.lower() != ".zip" and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists. Name a zip, or a folder that is new or empty.")
    try:
        with TemporaryDirectory(prefix=".fairline-", dir=target.parent) as folder:
            yield (draft := Path(folder, "result"))
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
