"""Adding noise to measurements."""

from typing import ClassVar

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.learning.features.additions import check_size, flag_field, moved, with_flag, with_rows
from fairline.phrases import counted
from fairline.quality.curation.order import Order
from fairline.quality.curation.series import is_measurement
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.table import NUMERIC_TYPES, Floats, Rows, Table, as_floats


class Jitter(Operation):
    """Add a little random noise to measurements, in place or in copies of the rows."""

    name: ClassVar[str] = "jitter"

    columns: Names | None = columns_field("numeric ones, but not flags, codes or row numbers")
    strength: float = Field(
        default=0.03,
        gt=0,
        le=1,
        description="The noise's standard deviation, as a share of the column's in its series.",
    )
    copies: int = Field(
        default=0, ge=0, le=100, description="Leave the rows as they are, and add so many noisy copies."
    )
    flag: bool = flag_field()

    def columns_after(self, names: list[str]) -> list[str]:
        return with_flag(names, self.flag and self.copies > 0)

    def apply(self, table: Table, context: Context) -> Outcome:
        order, rng = Order.of(table), np.random.default_rng(context.seed)
        names = chosen_columns(table, self.columns, NUMERIC_TYPES, order.axis)
        names = [name for name in names if (self.columns or is_measurement(table[name])) and _varies(table[name])]
        if not names:
            raise InputError("This needs a numeric column that varies.")
        check_size(table.rows * self.copies, len(table.names))
        frame, series = pl.concat([table.to_polars()] * max(1, self.copies)), _series_of(order, table.rows)
        noisy = []
        for done, name in enumerate(names):
            context.progress(done / len(names))
            values = as_floats(table[name])
            noise = rng.normal(size=(max(1, self.copies), table.rows)) * self.strength * _spreads(values, series)
            within = np.clip(values + noise, np.nanmin(values), np.nanmax(values))
            noisy.append(_held_within(moved(frame[name], (within - values).ravel()), table[name]))
        if self.copies:
            summary = f"Added {counted(frame.height, 'row')} with noise in {counted(len(names), 'column')}."
            return with_rows(table, frame.with_columns(noisy), self.flag, summary, {"columns": names})
        marks = [
            Mark("jittered", np.flatnonzero(new.ne_missing(frame[new.name]).to_numpy()), new.name) for new in noisy
        ]
        cells = sum(len(mark.rows) for mark in marks)
        summary = f"Added noise to {counted(cells, 'cell')} in {counted(len(names), 'column')}."
        return Outcome(frame.with_columns(noisy), summary, {"columns": names}, marks, cells)


def _varies(column: pl.Series) -> bool:
    values = as_floats(column)
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _held_within(noisy: pl.Series, original: pl.Series) -> pl.Series:
    """Rounding can carry a float that was moved to the edge of its range just past it."""
    return noisy.clip(original.min(), original.max()) if noisy.dtype.is_float() else noisy  # type: ignore[arg-type]


def _series_of(order: Order, rows: int) -> Rows:
    series = np.full(rows, len(order.spans))
    series[order.rows] = np.repeat(np.arange(len(order.spans)), [span.stop - span.start for span in order.spans])
    return series


def _spreads(values: Floats, series: Rows) -> Floats:
    """By series, so that a large sensor's noise does not drown a small one."""
    frame = pl.DataFrame({"value": values, "series": series}, nan_to_null=True)
    return frame.select(pl.col("value").std().over("series")).to_series().to_numpy()
