import hashlib
from collections.abc import Callable
from pathlib import Path

# Told how many of a file's bytes have been moved so far.
Progress = Callable[[int], None]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
