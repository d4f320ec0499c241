"""This host's copies of a bucket's objects, for the libraries that can only read a path.

A reader gets a hard link of its own, which lasts until its request or job ends. So any process may drop any copy at
any time, and no lock is needed.
"""

import hashlib
import os
import shutil
import threading
import time
from contextlib import suppress
from io import RawIOBase
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import Any

import psutil
from django.conf import settings
from django.core.signals import request_finished
from django.dispatch import receiver

# An erased object cannot be used again, so this is also how long its copy can last.
UNUSED_SECONDS = 600


def _kept() -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR, "copies")


def _lent() -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR, "lent")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def borrow(key: str, revision: str, source: RawIOBase) -> Path:
    """`source` is read only if there is no copy of this revision."""
    copy = _kept() / f"{_digest(key)}-{_digest(revision)}{PurePosixPath(key).suffix}"
    loan = _lent() / f"{os.getpid()}-{threading.get_ident()}" / copy.name
    for folder in (copy.parent, loan.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with source:
        try:
            os.link(copy, loan)
        except FileExistsError:
            pass
        except FileNotFoundError:
            if not loan.exists():
                _download(source, loan, copy)
    os.utime(loan)
    return loan


def _download(source: RawIOBase, loan: Path, copy: Path) -> None:
    with NamedTemporaryFile(dir=loan.parent) as draft:
        shutil.copyfileobj(source, draft, 1 << 20)
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, loan)
    with suppress(FileExistsError):
        os.link(loan, copy)
    tidy()


def forget(key: str) -> None:
    for copy in _kept().glob(f"{_digest(key)}-*"):
        copy.unlink(missing_ok=True)


@receiver(request_finished)
def give_back(**_: Any) -> None:
    """End this thread's loans, and those of this process's threads that have ended."""
    busy = {f"{os.getpid()}-{one.ident}" for one in threading.enumerate() if one is not threading.current_thread()}
    for folder in _lent().glob(f"{os.getpid()}-*"):
        if folder.name not in busy:
            shutil.rmtree(folder, ignore_errors=True)


def tidy() -> None:
    """Drop dead processes' loans, unused copies, and the least recently used past the limit."""
    for folder in _lent().glob("*-*"):
        if not psutil.pid_exists(int(folder.name.partition("-")[0])):
            shutil.rmtree(folder, ignore_errors=True)
    copies = []
    for path in _kept().glob("*"):
        with suppress(FileNotFoundError):
            copies.append((path.stat(), path))
    room, oldest = settings.CACHE_MEGABYTES * 1e6, time.time() - UNUSED_SECONDS
    for status, path in sorted(copies, key=lambda copy: -copy[0].st_mtime):
        if status.st_mtime < oldest or status.st_size > room:
            path.unlink(missing_ok=True)
        else:
            room -= status.st_size
