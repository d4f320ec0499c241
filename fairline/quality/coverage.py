"""What a table's rows lack, repeat or have been given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.quality.columns import ColumnProfile
from fairline.tables.table import Rows, Table

_MAP_BANDS = 100
_MAP_COLUMNS = 120
_MADE_UP = r"imputed|filled|interpolated|synthetic"


@dataclass
class Holes:
    incomplete_rows: int
    # For each column with missing cells, their share in each of up to 100 equal bands of rows.
    bands: dict[str, list[float]]


def find_holes(table: Table, columns: Sequence[ColumnProfile]) -> Holes:
    incomplete = np.zeros(table.rows, bool)
    bounds = np.linspace(0, table.rows, min(_MAP_BANDS, table.rows) + 1).astype(int)
    bands: dict[str, list[float]] = {}
    for nulls in table.data.lazy().select([pl.col(c.name).is_null() for c in columns if c.missing]).collect():
        places = nulls.arg_true().to_numpy()
        incomplete[places] = True
        if len(bands) < _MAP_COLUMNS:
            bands[nulls.name] = (np.diff(np.searchsorted(places, bounds)) / np.diff(bounds)).round(3).tolist()
    return Holes(int(incomplete.sum()), bands)


def repeated_rows(table: Table, columns: Sequence[ColumnProfile]) -> Rows:
    """The rows that repeat an earlier one. The most varied columns come first, and soon rule out the rest."""
    if any(one.distinct + min(one.missing, 1) == table.rows for one in columns):
        return np.arange(0)
    names = [one.name for one in sorted(columns, key=lambda one: -one.distinct)]
    rows, groups = np.arange(table.rows), pl.zeros(table.rows, pl.UInt64, eager=True)
    start, width = 0, 2
    while start < len(names) and len(rows):
        some = names[start : start + width]
        cells = table.select(some) if len(rows) == table.rows else table.take(rows, some)
        groups = pl.Series(cells.hash_rows(seed=start).to_numpy() + groups.hash().to_numpy())
        ordered = np.sort(groups.to_numpy())
        alike = groups.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())
        rows, groups, start, width = rows[alike.to_numpy()], groups.filter(alike), start + width, min(2 * width, 16)
    return np.asarray(rows[~groups.is_first_distinct().to_numpy()])


def artificiality(table: Table, columns: Sequence[ColumnProfile]) -> float:
    """The share of values marked as made up: by a flag column such as `no2_imputed`, or `synthetic` for a row."""
    flags = {name: match for name in table.names_of("boolean", "integer") if (match := _flag(name, table))}
    data = [one for one in columns if one.name not in flags]
    made_up = table.artificial_cells
    for name, match in flags.items():
        made_up += int(table[name].cast(pl.Boolean).sum()) * (1 if match[1] else len(data))
    return min(1.0, made_up / max(1, sum(table.rows - one.missing for one in data)))


def _flag(name: str, table: Table) -> re.Match[str] | None:
    match = re.fullmatch(rf"(?:is[_ ]|(.+?)[_ .])?(?:{_MADE_UP})", name, re.IGNORECASE)
    if match and (not match[1] or match[1] in table.types) and table[name].cast(pl.Float64).is_in([0.0, 1.0]).all():
        return match
    return None
