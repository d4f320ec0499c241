from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.phrases import counted, listed, percent, quoted
from fairline.quality.curation.order import Order
from fairline.quality.curation.outliers import series
from fairline.quality.curation.outliers.rows import blame, score_rows
from fairline.quality.curation.series import is_code
from fairline.quality.structure import autoscaled, numeric_matrix, varying
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.table import NUMERIC_TYPES, Floats, Mask, Table

ADDED = ["outlier", "outlier_score", "outlier_columns"]
_MOST_BLAMED = 3

Method = Literal[
    "auto", "abod", "autoencoder", "feature-bagging", "hbos", "isolation-forest", "knn", "lof", "mcd", "ocsvm", "pca",
    "deep-svdd", "ecod", "autoregressive", "lstm", "rolling-z",
]  # fmt: skip


class Outliers(Operation):
    """Mark the rows that stand apart, and say which columns make them unusual."""

    name: ClassVar[str] = "outliers"

    method: Method = Field(
        default="auto", description="The last three follow each series in time; auto does if it is regular."
    )
    action: Literal["mark", "remove"] = Field(default="mark", description=f"Marking adds {', '.join(ADDED)}.")
    columns: Names | None = columns_field("every numeric one but identifiers")

    def columns_after(self, names: list[str]) -> list[str]:
        return [*names, *ADDED] if self.action == "mark" else names

    def apply(self, table: Table, context: Context) -> Outcome:
        if self.action == "mark":
            _refuse_overwriting(table)
        order = Order.of(table)
        names, values = self._measurements(table, order)
        timed = self.method in series.METHODS and (self.method != "auto" or _has_long_series(order))
        scores, marked, shares = (self._in_time if timed else self._at_large)(values, order, context)
        summary = f"{counted(int(marked.sum()), 'row')} ({percent(marked.mean())})"
        report = {"outliers": int(marked.sum()), "columns": names, "in_time": timed}
        if self.action == "remove":
            return Outcome(table.to_polars().filter(~marked), f"Removed {summary} as outliers.", report)
        reasons = pl.repeat(None, table.rows, dtype=pl.String, eager=True)
        reasons = reasons.scatter(np.flatnonzero(marked), _reasons(shares, names)) if marked.any() else reasons
        added = pl.DataFrame([marked, scores.round(6), reasons], ADDED, orient="col")
        rows = np.flatnonzero(marked)
        mark = Mark("outliers", rows[np.argsort(-scores[rows], kind="stable")])
        return Outcome(table.to_polars().with_columns(added), f"Marked {summary} as outliers.", report, [mark])

    def _measurements(self, table: Table, order: Order) -> tuple[list[str], Floats]:
        names = chosen_columns(table, self.columns, NUMERIC_TYPES, [*order.axis, *ADDED])
        names = names if self.columns else [name for name in names if not _is_identifier(table[name])]
        matrix = numeric_matrix(table.select(names))
        if table.rows < series.LEAST_POINTS or not (usable := varying(matrix)):
            raise InputError(f"Outliers need {series.LEAST_POINTS} rows and a numeric column that varies.")
        return [names[i] for i in usable], matrix[:, usable]

    def _at_large(self, values: Floats, _: Order, context: Context) -> tuple[Floats, Mask, Floats]:
        if self.method == "feature-bagging" and values.shape[1] < 2:
            raise InputError("method: feature-bagging needs two numeric columns.")
        scaled = np.nan_to_num(autoscaled(values), copy=False)
        scores, threshold = score_rows(scaled, self.method, context)
        return scores, scores > threshold, blame(scaled, scores > threshold)

    def _in_time(self, values: Floats, order: Order, context: Context) -> tuple[Floats, Mask, Floats]:
        by_column = np.zeros(values.shape)
        for number, span in enumerate(order.spans):
            rows, seasons = order.rows[span], order.seasons(span)
            for j, column in enumerate(values.T):
                context.progress((number + j / values.shape[1]) / len(order.spans))
                known = ~np.isnan(column[rows])
                if known.sum() >= series.LEAST_POINTS and np.ptp(found := column[rows[known]]):
                    by_column[rows[known], j] = series.METHODS[self.method](found, [s[known] for s in seasons], context)
        scores = by_column.max(axis=1)
        return scores, scores > 1, np.where(by_column > 1, by_column, 0)[scores > 1]


def _has_long_series(order: Order) -> bool:
    return order.is_regular and len(order.rows) >= 100 * len(order.spans)


def _is_identifier(values: pl.Series) -> bool:
    rising = values.dtype.is_integer() and not values.null_count() and bool((values.diff().drop_nulls() > 0).all())
    return rising or is_code(values)


def _refuse_overwriting(table: Table) -> None:
    """All of the marks together come from an earlier run. Fewer are somebody's own columns."""
    if 0 < len(taken := [name for name in ADDED if name in table.types]) < len(ADDED):
        raise InputError(f"Marking would overwrite {listed(map(quoted, taken))}. Use rename or drop-columns first.")


def _reasons(shares: Floats, names: list[str]) -> list[str]:
    """The columns that carry at least a third as much of the blame as the worst one."""
    worst = np.argsort(-shares, axis=1)[:, :_MOST_BLAMED]
    counts = (np.take_along_axis(shares, worst, axis=1) >= shares.max(axis=1, keepdims=True) / 3).sum(axis=1)
    return [", ".join(names[j] for j in columns[:count]) for columns, count in zip(worst.tolist(), counts, strict=True)]
