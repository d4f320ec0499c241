"""What every kind of source is read into."""

from dataclasses import dataclass
from typing import Any

from fairline.errors import InputError

# One record, under the names that mapping.py reads. Its values are as the source gave them, of any type.
Entry = dict[str, Any]


class UnreadableError(InputError):
    """An answer is no catalogue that we can read."""


@dataclass
class Page:
    kind: str
    entries: list[Entry]
    next: str = ""
    total: int | None = None  # of all pages, if the source says
    doubt: str = ""  # why it may not be whole
    starts_over: bool = False  # the next page is the first again, in a stable order
