"""Which rows of a table someone asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from fairline.errors import InputError

FILTER = "where."
MOST_ROWS = 1_000


@dataclass(frozen=True)
class RowQuery:
    """A filter is text to look for, or a value after =, !=, <, <=, > or >=. A bare = finds missing cells."""

    offset: int = 0
    limit: int = 50
    sort: str | None = None
    descending: bool = False
    filters: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, parameters: Mapping[str, str]) -> Self:
        """From `offset`, `limit`, `sort`, `order=desc` and `where.COLUMN`."""
        offset, limit = parameters.get("offset") or "0", parameters.get("limit") or "50"
        if not all(text.isdecimal() and len(text) < 15 for text in (offset, limit)) or not 0 < int(limit) <= MOST_ROWS:
            raise InputError(f"offset and limit must be whole numbers, and limit from 1 to {MOST_ROWS:,}.")
        filters = {
            name.removeprefix(FILTER): text
            for name, text in parameters.items()
            if name.startswith(FILTER) and text.strip()
        }
        return cls(int(offset), int(limit), parameters.get("sort") or None, parameters.get("order") == "desc", filters)
