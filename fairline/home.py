"""The folder that holds an installation's database, files and secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def home_folder() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    home = Path(os.environ.get("FAIRLINE_HOME") or data / "fairline").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def subfolder(home: Path, name: str) -> Path:
    (home / name).mkdir(mode=0o700, exist_ok=True)
    return home / name


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        with NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # Complete or not at all, and the first of two processes wins.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
