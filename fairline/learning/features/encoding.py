"""Columns of any kind as numbers on one scale, so that rows have distances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.errors import InputError
from fairline.learning.numbers import as_numbers
from fairline.tables.table import Floats, Rows, Table

Matrix = NDArray[np.float32]

_ROWS_FITTED = 100_000
_MOST_LABELS = 30  # rarer ones share a place
_MOST_CELLS = 400_000_000
_FURTHEST = 1e6  # standard deviations, so that squares stay within single precision


def codes_of(values: pl.Series) -> Rows:
    """Each value's place among the distinct ones, and -1 where it is missing."""
    return (values.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()


def is_free_text(values: pl.Series) -> bool:
    """Names, remarks and identifiers: text that seldom comes twice."""
    return values.dtype == pl.String and values.drop_nulls().n_unique() > max(2, values.count() / 2)


@dataclass
class _Quantity:
    centre: float
    spread: float
    width = 1

    def __call__(self, values: pl.Series) -> Floats:
        return np.nan_to_num((as_numbers(values) - self.centre) / self.spread).clip(-_FURTHEST, _FURTHEST)[:, None]


@dataclass
class _Labels:
    common: list[str]
    width: int

    def __call__(self, values: pl.Series) -> Matrix:
        others = len(self.common)
        places = _spelt(values).replace_strict(self.common, range(others), default=others, return_dtype=pl.Int64)
        return np.eye(others + 1, self.width, dtype=np.float32).take(places.to_numpy(), axis=0)


def _spelt(values: pl.Series) -> pl.Series:
    return values.cast(pl.String).fill_null("").alias("label")


def _fitted(values: pl.Series, as_labels: bool) -> _Quantity | _Labels | None:
    if as_labels or values.dtype == pl.String:
        counts = _spelt(values).value_counts().sort("count", "label", descending=True)
        if counts.height < 2 or is_free_text(values):
            return None
        return _Labels(counts["label"].head(_MOST_LABELS).to_list(), min(counts.height, _MOST_LABELS + 1))
    numbers = as_numbers(values)
    known = numbers[~np.isnan(numbers)]
    if not len(known) or known.min() == known.max():
        return None
    size = np.abs(known).max()  # divided out, since the squares of large numbers overflow
    return _Quantity((known / size).mean() * size, (known / size).std() * size)


class Encoder:
    """Quantities and times are standardised, with the mean in their gaps. Labels get a place each.

    Constant columns and free text are left out: `names` has those that remain.
    """

    def __init__(self, table: Table, names: Sequence[str], labels: Sequence[str] = ()) -> None:
        sample = table.sample(_ROWS_FITTED, names)
        # A column that is constant in the sample may still vary in the rest.
        fitted = {
            name: _fitted(sample[name], name in labels)
            or (_fitted(table[name], name in labels) if sample[name].n_unique() == 1 else None)
            for name in names
        }
        self._columns = {name: column for name, column in fitted.items() if column}
        self.names = list(self._columns)
        # For each column of a matrix, the place in `names` of the one that it came from.
        self.owners = np.repeat(np.arange(len(self.names)), [column.width for column in self._columns.values()])

    def required(self) -> "Encoder":
        if not self.names:
            raise InputError("This needs a numeric column that varies, or a column of labels.")
        return self

    def __call__(self, frame: pl.DataFrame) -> Matrix:
        if frame.height * len(self.owners) > _MOST_CELLS:
            raise InputError(f"As numbers, the table has over {_MOST_CELLS:,} cells. Name fewer columns.")
        matrix, start = np.empty((frame.height, len(self.owners)), np.float32), 0
        for name, column in self._columns.items():
            matrix[:, start : start + column.width] = column(frame[name])
            start += column.width
        return matrix
