"""Which rows of a table someone asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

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
    columns: tuple[str, ...] = ()

    @property
    def narrows(self) -> bool:
        return bool(self.filters or self.sort or self.columns)

    @classmethod
    def parse(cls, parameters: Mapping[str, Any]) -> Self:
        """From `offset`, `limit`, `sort`, `order=desc`, `where.COLUMN` and any number of `column`."""
        offset, limit = parameters.get("offset") or "0", parameters.get("limit") or "50"
        if not all(text.isdecimal() and len(text) < 15 for text in (offset, limit)) or not 0 < int(limit) <= MOST_ROWS:
            raise InputError(f"offset and limit must be whole numbers, and limit from 1 to {MOST_ROWS:,}.")
        filters = {
            name.removeprefix(FILTER): text
            for name, text in parameters.items()
            if name.startswith(FILTER) and text.strip()
        }
        columns = tuple(dict.fromkeys(parameters.getlist("column"))) if hasattr(parameters, "getlist") else ()
        sort, descending = parameters.get("sort") or None, parameters.get("order") == "desc"
        return cls(int(offset), int(limit), sort, descending, filters, columns)
