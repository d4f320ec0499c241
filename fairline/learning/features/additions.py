"""Adding columns and made-up rows to a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json
from fairline.tables.operation import Mark, Outcome
from fairline.tables.table import Floats, Table

FLAG = "synthetic"  # the profile counts the rows of a column with this name as made up
_MOST_NEW_CELLS = 200_000_000


def flag_field() -> Any:
    return Field(default=False, description=f"Add a column `{FLAG}` that is true in the new rows.")


def with_flag(names: list[str], flag: bool) -> list[str]:
    return [*names, FLAG] if flag and FLAG not in names else names


def check_size(rows: int, columns: int) -> None:
    if rows * columns > _MOST_NEW_CELLS:
        raise InputError(f"That would add {rows * columns:,} cells, and the limit is {_MOST_NEW_CELLS:,}.")


def check_free(new: Iterable[str], names: Sequence[str]) -> None:
    if taken := [name for name in new if name in names]:
        raise InputError(f"There is already a column {listed(map(quoted, taken))}. Rename or drop it first.")


def with_rows(table: Table, new: pl.DataFrame, flag: bool, summary: str, report: Json) -> Outcome:
    """The table and then the made-up rows, which are counted once: by the flag if there is one."""
    frame = table.to_polars()
    if flag and table.types.get(FLAG) != "boolean":
        check_free([FLAG], table.names)
        frame = frame.with_columns(pl.lit(False).alias(FLAG))
    flagged = frame.schema.get(FLAG) == pl.Boolean
    cells = 0 if flagged else sum(column.count() for column in new)
    new = new.with_columns(pl.repeat(True, new.height, eager=True).alias(FLAG)) if flagged else new
    mark = Mark("synthetic", np.arange(table.rows, table.rows + new.height))
    return Outcome(frame.vstack(new), summary, report | {"added_rows": new.height}, [mark], cells)


def moved(values: pl.Series, by: Floats) -> pl.Series:
    """Numbers or times plus these amounts, in their own type. A cell whose amount is NaN stays as it is."""
    amounts = pl.Series(np.nan_to_num(by, posinf=0, neginf=0))
    if values.dtype.is_float():
        return (values + amounts).cast(values.dtype)
    if values.dtype.is_decimal():
        return (values + amounts.cast(values.dtype)).cast(values.dtype)
    whole = values.to_physical()  # not through floats, which lack the digits of a timestamp
    total = (whole.cast(pl.Int128) + amounts.round().cast(pl.Int128)).cast(whole.dtype, strict=False)
    return total.fill_null(whole).cast(values.dtype)
