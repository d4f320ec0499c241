"""Accuracy against a reference table (SEDIMARK D3.1, 3.5.1.1). The diff finds which cells correspond."""

from dataclasses import dataclass

import numpy as np

from fairline.errors import InputError
from fairline.tables.table import Table, as_floats
from fairline.versioning.diff.pairs import same
from fairline.versioning.diff.table import Diff, diff_tables


@dataclass
class ColumnAccuracy:
    name: str
    compared: int
    accurate: int
    mean_absolute_error: float | None


@dataclass
class Accuracy:
    share: float
    matched_rows: int
    columns: list[ColumnAccuracy]


def measure_accuracy(table: Table, reference: Table, tolerance: float) -> Accuracy:
    """Of the cells that have a value in both tables. A number is accurate within `tolerance` of its reference."""
    diff = diff_tables(reference, table)
    columns = [_of_column(diff, name, tolerance) for name in diff.columns if name not in diff.rows.key]
    if not (compared := sum(column.compared for column in columns)):
        raise InputError("The reference has no rows and columns in common with the table.")
    return Accuracy(sum(column.accurate for column in columns) / compared, len(diff.rows), columns)


def _of_column(diff: Diff, name: str, tolerance: float) -> ColumnAccuracy:
    truth, observed = diff.pairing.aligned(name, diff.rows)
    both = truth.is_not_null() & observed.is_not_null()
    truth, observed = truth.filter(both), observed.filter(both)
    accurate = same(truth, observed)
    if not truth.dtype.is_numeric() or not len(truth):
        return ColumnAccuracy(name, len(truth), int(accurate.sum()), None)
    errors = np.abs(as_floats(truth) - as_floats(observed))
    near = errors <= tolerance * (1 + 1e-9) if tolerance else False  # 0.3 - 0.2 is a little over 0.1
    return ColumnAccuracy(name, len(truth), int((accurate | near).sum()), float(np.nan_to_num(errors).mean()))
