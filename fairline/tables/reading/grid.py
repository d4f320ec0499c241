"""What every text-like format is reduced to before its columns get their types."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import polars as pl

from fairline.errors import InputError
from fairline.tables.limits import MAX_COLUMNS, check_limit
from fairline.tables.options import ReadOptions


class NotATableError(InputError):
    """The file is sound, but holds something other than a table."""


@dataclass
class Remarks:
    """What one pass over a grid noticed."""

    notes: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


@dataclass
class Grid:
    """Cells as text, in batches that can be read again. A later batch may be wider than an earlier one."""

    headings: list[str]
    batches: Callable[[Remarks], Iterator[pl.DataFrame]]
    remarks: Remarks = field(default_factory=Remarks)
    read_as: ReadOptions = field(default_factory=ReadOptions)
    # A typed source spells its numbers with a point, whatever the locale of its author.
    point_decimals: bool = False
    # The positions of columns that are declared to hold numbers, however much they look like codes.
    number_columns: set[str] = field(default_factory=set)
    # Finds the positions of columns with a fraction stored as a number, whose point can be no thousands separator.
    fraction_columns: Callable[[], set[str]] = set


def text_schema(width: int) -> dict[str, pl.DataType]:
    check_limit(width, MAX_COLUMNS, "columns")
    return {str(position): pl.String() for position in range(width)}


def text_frame(rows: Sequence[Sequence[str | None]], width: int) -> pl.DataFrame:
    """Rows of any lengths as a frame at least `width` wide, its columns named by position."""
    width = max(width, max(map(len, rows), default=0))
    schema = text_schema(width)
    columns = list(zip_longest(*rows))
    columns += [(None,) * len(rows)] * (width - len(columns))
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema)
