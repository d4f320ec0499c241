"""Operations along the time axis: denoising and resampling."""

import re
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.phrases import counted
from fairline.quality.curation.order import Order
from fairline.quality.curation.smoothing import FILTERS
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.table import NUMERIC_TYPES, Floats, Table, as_floats

_CODE_HEADING = re.compile(r"(?i:(^|[\W_])(id|code|zip|zipcode|postcode))$|[a-z](I[dD]|Code)$")
_LEAST_POINTS = 8
_LONG_GAP = 10  # steps; the values on either side of a longer gap know nothing of each other


class Denoise(Operation):
    """Smooth each series. Missing cells stay missing."""

    name: ClassVar[str] = "denoise"

    method: Literal[
        "kalman", "moving-average", "savitzky-golay", "wavelet", "ssa", "exponential", "lms", "nlms", "rls"
    ] = Field(default="kalman", description="The last four are causal: they use only the past, and so may lag.")
    window: int | None = Field(
        default=None, ge=3, le=10_001, description="Its width in steps. By default, fitted to the noise."
    )
    columns: Names | None = columns_field("numeric ones with over 10 distinct values")

    def apply(self, table: Table, context: Context) -> Outcome:
        order = Order.of(table)
        names = chosen_columns(table, self.columns, NUMERIC_TYPES, order.axis)
        names = names if self.columns else [name for name in names if is_measurement(table[name])]
        columns, marks = [], []
        for done, name in enumerate(names):
            context.progress(done / len(names))
            before = as_floats(table[name])
            after = self._smoothed(before, order)
            touched = np.flatnonzero((after != before) & ~np.isnan(before))
            columns.append(table[name].cast(pl.Float64).scatter(touched, pl.Series(after[touched]).round_sig_figs(12)))
            marks.append(Mark("smoothed", touched, name))
        summary = f"Smoothed {counted(len(names), 'column')} by {self.method}."
        return Outcome(table.to_polars().with_columns(columns), summary, {"columns": names}, marks)

    def _smoothed(self, values: Floats, order: Order) -> Floats:
        smooth, step = values.copy(), order.step or 1
        for span in order.spans:
            known = ~np.isnan(values[order.rows[span]])
            rows, ticks = order.rows[span][known], order.ticks[span][known]
            breaks = np.flatnonzero((np.diff(ticks) > _LONG_GAP * step) & order.is_regular) + 1
            for part, times in zip(np.split(rows, breaks), np.split(ticks, breaks), strict=True):
                if len(part) >= _LEAST_POINTS and np.ptp(values[part]):
                    # Short gaps are bridged for the filter's sake, so that its steps are even.
                    slots = np.rint((times - times[0]) / step).astype(int) if order.is_regular else np.arange(len(part))
                    slots = slots if (np.diff(slots) > 0).all() else np.arange(len(part))
                    smooth[part] = FILTERS[self.method](
                        np.interp(np.arange(slots[-1] + 1), slots, values[part]), self.window
                    )[slots]
        return smooth


def is_measurement(values: pl.Series) -> bool:
    """Not a flag, a code or a row number."""
    if is_code(values):
        return False
    counting = values.dtype.is_integer() and bool((values.diff().drop_nulls() == 1).all())
    return values.head(10_000).n_unique() > 10 and not counting if values.dtype.is_integer() else values.count() > 0


def is_code(values: pl.Series) -> bool:
    """Whole numbers under a heading such as customer_id. Arithmetic on them gives somebody else's."""
    return bool(_CODE_HEADING.search(values.name)) and bool((values == values.round()).all())


class Resample(Operation):
    """One row for each period of each series."""

    name: ClassVar[str] = "resample"

    every: str = Field(
        default="1d", pattern=r"^[1-9]\d{0,5}(s|m|h|d|w|mo|q|y)$", description="Such as 15m, 1h, 1d, 1w, 1mo or 1y."
    )
    how: Literal["mean", "median", "sum", "min", "max", "first", "last"] = Field(
        default="mean", description="For numbers. Other columns keep their first value."
    )

    def apply(self, table: Table, context: Context) -> Outcome:
        order = Order.of(table)
        if (timeline := order.timeline) is None:
            raise InputError("The table has no time axis to resample along.")
        periods = timeline.moments.dt.truncate(self.every)
        frame = table.to_polars().with_columns(timeline.spelt(periods, table.schema))[order.rows]
        amounts = [name for name in table.names_of(*NUMERIC_TYPES) if not is_code(frame[name])]
        values = [
            pl.when(pl.col(name).count() > 0).then(
                getattr(pl.col(name).drop_nulls(), self.how if name in amounts else "first")()
            )
            for name in table.names
            if name not in order.axis
        ]
        result = frame.group_by(order.axis).agg(values).sort([*timeline.series, *timeline.columns]).select(table.names)
        untimed = table.rows - len(order.rows)
        summary = f"Resampled {counted(table.rows, 'row')} to {result.height:,}."
        summary += f" {untimed:,} had no time." if untimed else ""
        return Outcome(result, summary, {"rows_without_time": untimed})
