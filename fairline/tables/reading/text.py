"""Opening a file as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fairline.errors import InputError


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Every kind of line end reads as one newline, and a byte order mark as nothing."""
    try:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            yield stream
    except UnicodeError as error:
        raise InputError(f"The file is not {encoding} throughout. Set its encoding (--encoding).") from error
