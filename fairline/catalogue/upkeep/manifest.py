"""The layout of a backup folder. Only what its manifest lists is part of the backup."""

import json
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from fairline.catalogue.keys import digest
from fairline.catalogue.upkeep.formats import refuse_newer
from fairline.errors import InputError

MANIFEST, FILES = "manifest.json", "files/"
DATABASE, SECRET_KEY, ERASURES = "database.jsonl.gz", "secret-key", "erasures.jsonl"


@dataclass
class Manifest:
    format: int
    installation: str
    made: str
    migrations: list[list[str]]
    snapshot: str  # the folder with the database, the secret key and the erasure log
    checksums: dict[str, str] = field(default_factory=dict)  # by path
    lacking: list[str] = field(default_factory=list)  # keys that were already damaged in the store

    @property
    def keys(self) -> dict[str, str]:
        return {path.removeprefix(FILES): sha256 for path, sha256 in self.checksums.items() if path.startswith(FILES)}


def read_manifest(folder: Path) -> Manifest:
    try:
        found = json.loads((folder / MANIFEST).read_bytes())
        refuse_newer(found["format"], "The backup")
        manifest = Manifest(**found)
        paths = list(map(PurePosixPath, [manifest.snapshot, *manifest.checksums.keys()]))
    except FileNotFoundError:
        raise InputError(f"{folder} has no {MANIFEST}, so it is not a finished backup.") from None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{folder / MANIFEST} is damaged.") from None
    if any(path.is_absolute() or ".." in path.parts for path in paths):
        raise InputError(f"{folder / MANIFEST} names files outside the backup.")
    return manifest


def checksum_at(path: Path) -> str:
    """Blank if there is no such file."""
    try:
        with path.open("rb") as content:
            return digest(content)
    except FileNotFoundError:
        return ""
