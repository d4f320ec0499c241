"""Backing up a running service. An earlier backup in the folder stays whole until the new manifest replaces its own."""

import fcntl
import gzip
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from fairline.catalogue import changelog, keys
from fairline.catalogue.keys import Named
from fairline.catalogue.models import Change, Transfer
from fairline.catalogue.services import erasure_log
from fairline.catalogue.storage import problem_with, sync_to_disk
from fairline.catalogue.upkeep import rows
from fairline.catalogue.upkeep.formats import FORMAT, mark_format
from fairline.catalogue.upkeep.manifest import (
    DATABASE,
    ERASURES,
    FILES,
    MANIFEST,
    SECRET_KEY,
    Manifest,
    checksum_at,
    read_manifest,
)
from fairline.catalogue.upkeep.verifying import database_damage
from fairline.errors import InputError

_LEFT_OUT = (Transfer,)  # they come and go by the second, and their senders still have the files
_OWNER, _DRAFT, _SNAPSHOT, _LAST_CHANGE = "installation", "draft", "snapshot-", "last-change"
_MOST_SNAPSHOTS = 10


def back_up(folder: Path) -> tuple[Manifest, int]:
    """The manifest, and how many files were copied."""
    installation = str(mark_format().uuid)
    with _claimed(folder, installation):
        earlier = read_manifest(folder) if (folder / MANIFEST).exists() else None
        if earlier:
            _refuse_to_lose(folder, earlier)
        copier = _Copier(folder, earlier.keys if earlier else {})
        manifest = _fill(folder, installation, copier)
        _finish(folder, manifest)
    return manifest, copier.copied


@contextmanager
def _claimed(folder: Path, installation: str) -> Iterator[None]:
    """A backup drops what it does not list, so it takes no folder that holds anything else."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _OWNER).exists() and any(path.name != "lost+found" for path in folder.iterdir()):
        raise InputError(f"{folder} is neither empty nor a backup.")
    mask = os.umask(0o077)
    try:
        with (folder / _OWNER).open("a+") as owner:
            try:
                fcntl.flock(owner, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"Another backup is being written to {folder}.") from None
            owner.seek(0)
            if (found := owner.read()) and found != installation:
                raise InputError(f"{folder} holds a backup of another installation. Check FAIRLINE_HOME.")
            owner.write("" if found else installation)
            owner.flush()
            os.fsync(owner.fileno())
            folder.chmod(0o700)
            yield
    finally:
        os.umask(mask)


def _refuse_to_lose(folder: Path, earlier: Manifest) -> None:
    """The earlier backup may be the only copy of what a damaged database, or one from an older backup, lacks."""
    advice = f"so the backup in {folder} was left as it is. Back up into a new folder."
    if next(database_damage(), None):
        raise InputError(f"The database is damaged, {advice}")
    path = folder / earlier.snapshot / _LAST_CHANGE
    number = (recorded := path.read_text(errors="replace") if path.exists() else "").partition(" ")[0]
    if number.isdecimal() and recorded != _stamp(int(number)):
        raise InputError(f"The catalogue has gone back to before {earlier.made}, {advice}")


def _stamp(number: int) -> str:
    """A change's time tells it from the same number in a restored database."""
    at = Change.everything.filter(number=number).values_list("at", flat=True).first()
    return f"{number} {at.timestamp()}" if at else ""


@dataclass
class _Copier:
    folder: Path
    earlier: dict[str, str]
    sound: dict[str, str] = field(default_factory=dict)
    copied: int = 0

    def has(self, named: Named) -> bool:
        """An earlier copy is read again, as a backup can decay too. Damage in the store never replaces it."""
        if named.key not in self.sound:
            path, expected = self.folder / FILES / named.key, named.sha256 or self.earlier.get(named.key, "")
            if found := expected if expected and checksum_at(path) == expected else self._copy(named, path):
                self.sound[named.key] = found
        return named.key in self.sound

    def _copy(self, named: Named, path: Path) -> str:
        draft = self.folder / _DRAFT
        try:
            with default_storage.open(named.key) as source, draft.open("wb") as target:
                shutil.copyfileobj(source, target, 1 << 20)
        except OSError:
            if problem_with(named.key, named.sha256):
                return ""
            raise
        if named.sha256 not in ("", found := checksum_at(draft)):
            return ""
        path.parent.mkdir(parents=True, exist_ok=True)
        sync_to_disk(draft)
        draft.replace(path)
        self.copied += 1
        return found


def _fill(folder: Path, installation: str, copier: _Copier) -> Manifest:
    """If a file of the snapshot is deleted before it is copied, a new snapshot is taken. Each has less to copy."""
    snapshot = folder / f"{_SNAPSHOT}{uuid4().hex}"
    snapshot.mkdir()
    for _ in range(_MOST_SNAPSHOTS):
        with rows.snapshot(), gzip.open(snapshot / DATABASE, "wt", compresslevel=3, encoding="utf-8") as target:
            made, migrations = timezone.now().isoformat(), rows.applied_migrations()
            (snapshot / _LAST_CHANGE).write_text(_stamp(changelog.last_number()))
            needed = list(keys.needed(without=_LEFT_OUT))
            rows.dump(target, _LEFT_OUT)
        lacking = [named for named in needed if not copier.has(named)]
        if all(named.is_still_needed() for named in lacking):
            break
    else:
        raise InputError("Files were deleted faster than they could be copied. Run the backup again.")
    (snapshot / SECRET_KEY).write_text(settings.SECRET_KEY)
    (snapshot / ERASURES).write_text("".join(f"{line}\n" for line in dict.fromkeys(erasure_log.lines())))
    checksums = {f"{snapshot.name}/{path.name}": checksum_at(path) for path in snapshot.iterdir()}
    checksums |= {FILES + named.key: copier.sound[named.key] for named in needed if named.key in copier.sound}
    return Manifest(FORMAT, installation, made, migrations, snapshot.name, checksums, [one.key for one in lacking])


def _finish(folder: Path, manifest: Manifest) -> None:
    listed = {folder / path for path in manifest.checksums}
    parents = {folder / parent for path in manifest.checksums for parent in Path(path).parents}
    (folder / _DRAFT).write_text(json.dumps(vars(manifest), indent=1))
    for path in [*(folder / manifest.snapshot).iterdir(), *parents, folder / _DRAFT]:
        sync_to_disk(path)
    (folder / _DRAFT).replace(folder / MANIFEST)
    sync_to_disk(folder)
    for top in [*folder.glob(FILES), *folder.glob(f"{_SNAPSHOT}*")]:
        for path in sorted({top, *top.rglob("*")} - listed - parents, reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()
