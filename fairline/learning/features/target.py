"""The column to be predicted."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.learning.features.encoding import Matrix, codes_of, is_free_text
from fairline.learning.numbers import as_numbers
from fairline.tables.table import Floats, Rows

Task = Literal["auto", "classes", "quantity"]

MOST_CLASSES = 1_000
_FEW_VALUES = 20


def task_field() -> Any:
    return Field(
        default="auto", description=f"What the target holds. Labels and up to {_FEW_VALUES} whole numbers are classes."
    )


@dataclass
class Target:
    values: Floats  # the numbers of classes, or a standardised quantity; NaN where missing
    classes: bool

    @classmethod
    def of(cls, column: pl.Series, task: Task) -> "Target":
        column = column.fill_nan(None) if column.dtype.is_float() else column
        if column.dtype == pl.String and task == "quantity":
            raise InputError("target: text is not a quantity.")
        classes = task == "classes" or (task == "auto" and _holds_classes(column))
        values = np.where(column.is_null().to_numpy(), np.nan, codes_of(column)) if classes else as_numbers(column)
        if np.isnan(values).all() or np.nanmin(values) == np.nanmax(values):
            raise InputError("target: it must have at least two different values.")
        if not classes:
            values = values / np.nanmax(np.abs(values))
            return cls((values - np.nanmean(values)) / np.nanstd(values), classes)
        count = np.nanmax(values) + 1
        if count > MOST_CLASSES or (count > _FEW_VALUES and is_free_text(column.cast(pl.String))):
            raise InputError("target: it has too many different values for them to be classes.")
        return cls(values, classes)

    @property
    def known(self) -> Rows:
        return np.flatnonzero(~np.isnan(self.values))

    def at(self, rows: Rows) -> "Target":
        return replace(self, values=self.values[rows])

    def members(self) -> list[Rows]:
        """The rows of each class."""
        codes = self.values[self.known].astype(int)
        return np.split(self.known[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum()[:-1])

    def forest(self, matrix: Matrix, trees: int, seed: int) -> Any:
        """A quick model of the target. Its leaves hold several rows, so that it learns little of the noise."""
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        kind = ExtraTreesClassifier if self.classes else ExtraTreesRegressor
        leaf = max(3, len(matrix) // 1_000)
        return kind(trees, min_samples_leaf=leaf, max_features=0.5, random_state=seed).fit(matrix, self.values)


def _holds_classes(column: pl.Series) -> bool:
    if not column.dtype.is_numeric():
        return not column.dtype.is_temporal()
    distinct = as_numbers(column.drop_nulls().unique())
    return len(distinct) <= _FEW_VALUES and bool((distinct == distinct.round()).all())
