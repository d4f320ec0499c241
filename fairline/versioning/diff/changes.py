"""The rows that differ, as a table of their own."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from fairline.tables.reading.headings import name_columns
from fairline.tables.table import Table
from fairline.versioning.diff.table import Diff
from fairline.versioning.diff.values import comparable

KINDS = ("changed", "added", "removed")


def change_index(diff: Diff) -> pl.DataFrame:
    """What happened to which row, counted from 1. With the two tables, this is all that the changes need."""
    changed = diff.changed_rows
    sides = {
        "changed": (changed.old, changed.new),
        "added": (None, diff.added_rows),
        "removed": (diff.removed_rows, None),
    }
    frames = [
        pl.DataFrame(
            {name: rows + 1 for name, rows in (("old_row", old), ("new_row", new)) if rows is not None}
        ).select(pl.lit(kind).alias("change"), pl.all())
        for kind, (old, new) in sides.items()
    ]
    return pl.concat(frames, how="diagonal").filter(pl.any_horizontal(pl.col("old_row", "new_row").is_not_null()))


def both_sides(
    old: Table, new: Table, renamed: Mapping[str, str], removed: list[str], index: pl.DataFrame
) -> dict[str, tuple[pl.Series, pl.Series]]:
    """Each column's old and new values in the indexed rows: missing where the row or the column is."""
    before, after = _rows(old, index["old_row"]), _rows(new, index["new_row"])
    old_names = {renamed.get(name, name): name for name in old.names if name not in removed}
    found = {}
    for values in after:
        earlier = before[old_names[values.name]] if values.name in old_names else values.clear(len(values))
        found[values.name] = comparable(earlier, values)
    return found


def _rows(table: Table, numbers: pl.Series) -> pl.DataFrame:
    present = numbers.is_not_null()
    taken = table.take(numbers.drop_nulls().to_numpy().astype(np.int64) - 1)
    return taken.select(pl.all().gather((present.cum_sum() - 1).set(~present, None)))


def changes_table(sides: Mapping[str, tuple[pl.Series, pl.Series]], index: pl.DataFrame) -> Table:
    """Each row as it is now, or last was. A column with changed cells has their old values beside it."""
    edited, columns = index["change"] == "changed", index.get_columns()
    for name, (before, after) in sides.items():
        columns.append(after.zip_with(index["change"] != "removed", before).alias(name))
        if (differs := edited & before.ne_missing(after)).any():
            columns.append(before.zip_with(differs, before.clear(len(before))).alias(f"{name} (old)"))
    names, _ = name_columns([values.name for values in columns], len(columns))
    return Table(pl.DataFrame([values.alias(name) for values, name in zip(columns, names, strict=True)]))
