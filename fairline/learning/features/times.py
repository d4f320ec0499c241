"""The time of each row."""

import polars as pl

from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.quality.timeline import time_axis
from fairline.tables.table import Table


def row_times(table: Table, given: str | None, types: tuple[str, ...]) -> pl.Series | None:
    """From the given column, which must be of these types; or else from the table's time axis."""
    if given is not None:
        if table.types[given] not in types:
            raise InputError(f"time: {quoted(given)} must be of type {' or '.join(types)}.")
        return table[given]
    dated = table.names_of("date", "datetime")
    if (axis := time_axis(table)) is None:
        return table[dated[0]] if dated else None  # too short or too sparse for an axis
    names, moments = axis
    return table[names[0]] if len(names) == 1 and names[0] in dated else moments  # the column has the time zone
