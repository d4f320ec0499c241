from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.phrases import counted
from fairline.plain import Json
from fairline.quality.curation.gaps.numbers import METHODS, Holes
from fairline.quality.curation.gaps.times import with_missing_times
from fairline.quality.curation.gaps.trial import trial_errors
from fairline.quality.curation.order import Order
from fairline.quality.curation.series import is_code
from fairline.quality.structure import numeric_matrix
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.table import DTYPES, NUMERIC_TYPES, Floats, Table

_MOST_LABELS = 50
_FOR_LABELS = ("auto", "mode", "previous")

Filling = tuple[pl.Series, Json]  # guesses for every row, and how they were made


class Impute(Operation):
    """Fill missing cells. Observed values never change."""

    name: ClassVar[str] = "impute"

    method: Literal["auto", "mean", "median", "mode", "previous", "interpolation", "knn", "iterative"] = Field(
        default="auto", description="auto picks for each column, by hiding known cells and guessing them."
    )
    columns: Names | None = columns_field("numbers, booleans and labels, but not free text")
    insert_times: bool = Field(default=False, description="First add a row for each time that a series skips.")
    flag: bool = Field(default=False, description="Add a column NAME_imputed beside each filled one.")

    def apply(self, table: Table, context: Context) -> Outcome:
        rows = table.rows
        if self.insert_times:
            table = Table(with_missing_times(table, Order.of(table)))
        order = Order.of(table)
        allowed = tuple(DTYPES) if self.method in _FOR_LABELS else NUMERIC_TYPES
        names = [
            n
            for n in chosen_columns(table, self.columns, allowed, order.axis)
            if 0 < table[n].null_count() < table.rows
        ]
        numeric = [name for name in names if table.types[name] in NUMERIC_TYPES]
        numeric = [name for name in numeric if self.columns or not is_code(table[name])]
        others = [name for name in names if name not in numeric and self.method in _FOR_LABELS]
        labels = [name for name in others if self.columns or _is_label(table[name])]
        fillings = self._numbers(table, numeric, order, context) | {n: self._labels(table[n], order) for n in labels}
        frame, marks = table.to_polars(), []
        for name, (guesses, report) in fillings.items():
            filled = frame[name].is_null() & guesses.is_not_null()
            frame = frame.with_columns(frame[name].fill_null(guesses), *[filled.alias(f"{name}_imputed")] * self.flag)
            marks.append(Mark("filled", np.flatnonzero(filled.to_numpy()), name))
            report["filled"] = len(marks[-1].rows)
        cells = sum(len(mark.rows) for mark in marks)
        summary = f"Filled {counted(cells, 'cell')} in {counted(len(marks), 'column')}."
        summary = f"Inserted {counted(table.rows - rows, 'row')}. {summary}" if self.insert_times else summary
        report = {"inserted_rows": table.rows - rows, "columns": {name: found for name, (_, found) in fillings.items()}}
        return Outcome(frame, summary, report, marks, 0 if self.flag else cells)

    def _numbers(self, table: Table, names: list[str], order: Order, context: Context) -> dict[str, Filling]:
        if not names:
            return {}
        helpers = [n for n in table.names_of(*NUMERIC_TYPES) if n not in [*names, *order.axis] and table[n].count()][
            :60
        ]
        values = numeric_matrix(table.select([*names, *helpers]))[order.rows]
        values[:, np.isnan(values).all(axis=0)] = 0
        centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        spread = np.where(spread > 0, spread, 1)
        holes = Holes((values - centre) / spread, order, context)
        errors = trial_errors(holes, self._candidates(order, context))
        chosen = [min(errors, key=lambda method: np.nan_to_num(errors[method][j], nan=9)) for j in range(len(names))]
        guesses = {method: METHODS[method](holes) for method in dict.fromkeys(chosen)}
        found = {}
        for j, (name, method) in enumerate(zip(names, chosen, strict=True)):
            # auto leaves no gap: where a series has nothing to go by, the whole column's mean does.
            scaled = np.nan_to_num(guesses[method][:, j]) if self.method == "auto" else guesses[method][:, j]
            column = np.full(table.rows, centre[j] if self.method == "auto" else np.nan)
            column[order.rows] = (scaled * spread[j] + centre[j]).clip(np.nanmin(values[:, j]), np.nanmax(values[:, j]))
            error = errors[method][j]
            report = {"method": method, "expected_error": error * spread[j], "expected_error_in_deviations": error}
            found[name] = _like(table[name], column), report
        return found

    def _candidates(self, order: Order, context: Context) -> list[str]:
        if self.method != "auto":
            return [self.method]
        in_time = ["interpolation", "previous"] if order.timeline else []
        # Nearest neighbours cost the most by far, and seldom win in a series.
        patient = len(order.rows) <= context.by_effort(0, 50_000 * (not order.is_regular), 200_000)
        return ["iterative", *in_time, "mean", *["knn"] * patient]

    def _labels(self, values: pl.Series, order: Order) -> Filling:
        series = np.repeat(np.arange(len(order.spans)), [span.stop - span.start for span in order.spans])
        cells = pl.DataFrame({"value": values.gather(order.rows), "series": series})
        value = pl.col("value")
        guesses = {"mode": value.drop_nulls().mode().sort().first(), "previous": value.shift().forward_fill()}
        tried = cells.select(guess.over("series").alias(method) for method, guess in guesses.items())
        misses = {
            method: 1 - (tried[method] == cells["value"]).sum() / max(cells["value"].count(), 1) for method in guesses
        }
        automatic = min(misses, key=lambda method: misses[method]) if order.timeline else "mode"
        method = automatic if self.method == "auto" else self.method
        best = tried[method].fill_null(tried["mode"]) if self.method == "auto" else tried[method]
        places = pl.repeat(None, len(values), dtype=pl.Int64, eager=True).scatter(
            order.rows, np.arange(len(order.rows))
        )
        return best.gather(places), {"method": method, "expected_share_wrong": misses[method]}


def _is_label(values: pl.Series) -> bool:
    """The commonest name, remark or date is no guess at a missing one."""
    return not values.dtype.is_temporal() and values.n_unique() <= min(_MOST_LABELS, values.count() / 2 + 1)


def _like(observed: pl.Series, guesses: Floats) -> pl.Series:
    """Whole numbers stay whole."""
    found = pl.Series(guesses, nan_to_null=True)
    return (found.round() if observed.dtype.is_integer() else found.round_sig_figs(12)).cast(
        observed.dtype, strict=False
    )
