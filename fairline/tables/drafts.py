from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`, so that this appears whole or not at all."""
    draft = path.parent / f".{uuid4().hex}.part"
    draft.touch()
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
