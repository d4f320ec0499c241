import hmac
import os
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.errors import InputError
from fairline.learning.synthetic import report
from fairline.learning.synthetic.series_twin import LEAST_IN_SERIES, Series
from fairline.learning.synthetic.table_twin import FAR_ENOUGH, table_twin
from fairline.learning.synthetic.withheld import is_key, is_personal
from fairline.phrases import counted, quoted
from fairline.plain import Json
from fairline.quality.timeline import find_timeline
from fairline.tables.operation import Context, Names, Operation, Outcome
from fairline.tables.table import CELLS_AT_ONCE, Table

_LEAST_ROWS = 20
_MOST_COLUMNS = {"neural": 100, "any": 1_000}


class Synthesise(Operation):
    """Replace the rows with made-up ones that behave like them, and report how alike, useful and private they are."""

    name: ClassVar[str] = "synthesise"

    method: Literal["auto", "trees", "copula", "mixture", "neural", "series"] = Field(
        default="auto", description="auto takes series for a time series, and trees for any other table."
    )
    rows: int | None = Field(default=None, ge=1, description="How many rows to make. By default, as many as there are.")
    target: str | None = Field(
        default=None, description="The column that the test of utility predicts. By default, the last of a few classes."
    )
    leave_out: Names | None = Field(
        default=None, description="Columns to leave out, besides identifiers, keys and free text."
    )

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"target": [self.target] if self.target else [], "leave_out": self.leave_out or []}

    def columns_after(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in (self.leave_out or [])]

    def apply(self, table: Table, context: Context) -> Outcome:
        from threadpoolctl import threadpool_limits

        self._check_size(table)
        real, series = self._learnable(table)
        rows, rng = self.rows or table.rows, self._randomness(real, context)
        method = "series" if series else "trees" if self.method == "auto" else self.method
        context.progress(0.1)
        made = series.twin(rows, rng) if series else table_twin(real, rows, method, context, rng)
        context.progress(0.7)
        import sklearn.ensemble  # noqa: F401  (its threads can be limited only once it is loaded)

        with threadpool_limits(1, "openmp"):  # on a busy machine, boosting's threads wait for each other for seconds
            found = self._report(made, real)
        left_out = [name for name in table.names if name not in real.columns]
        summary = f"Made up {counted(rows, 'row')} by the {method} method"
        summary += f", without {counted(len(left_out), 'column')}." if left_out else "."
        if found["privacy"]["too_close"]:
            summary += " They lie nearer to real rows than other real rows do: read the report before you share them."
        return Outcome(made.made, summary, {"method": method, **found, "left_out": left_out}, [], rows * real.width)

    def _check_size(self, table: Table) -> None:
        if table.rows < _LEAST_ROWS:
            raise InputError(f"This needs {_LEAST_ROWS} rows. There are too few for a group to hide any one of them.")
        width = len(self.columns_after(table.names))
        if width > (most := _MOST_COLUMNS.get(self.method, _MOST_COLUMNS["any"])):
            raise InputError(f"method: {self.method} takes at most {most:,} columns. Leave some out.")
        if (self.rows or table.rows) * width > CELLS_AT_ONCE:
            raise InputError(f"rows: at most {CELLS_AT_ONCE // width:,} rows of this table can be made at once.")

    def _learnable(self, table: Table) -> tuple[pl.DataFrame, Series | None]:
        """The columns that may be learnt, and their series if they are to be learnt as such."""
        impersonal = table.select(name for name in self.columns_after(table.names) if not is_personal(table[name]))
        impersonal = impersonal.fill_nan(None)
        keys = {values.name for values in impersonal if is_key(values)}
        series = self._series(impersonal, keys) if impersonal.width and self.method in ("auto", "series") else None
        real = series.real if series else impersonal.drop(keys)
        if not real.width:
            raise InputError("No column is left to learn from, once identifiers, keys and free text are left out.")
        if self.target and self.target not in (series.values if series else real).columns:
            raise InputError(f"target: {quoted(self.target)} is not learnt, so it cannot be predicted.")
        return real, series

    def _series(self, frame: pl.DataFrame, keys: set[str]) -> Series | None:
        timeline = find_timeline(Table(frame))
        # A twin keeps each series' own level and trend, which must not be those of a subject with a key.
        if timeline and keys & set(timeline.series):
            if self.method == "series":
                raise InputError("method: these series are told apart by a key, which is never learnt. Use trees.")
            return None
        series = Series(frame.drop(keys - set(timeline.columns if timeline else [])), timeline)
        if self.method == "series" and not series.is_possible:
            raise InputError(f"method: series needs {LEAST_IN_SERIES} rows in a series, and a column besides the time.")
        return series if self.method == "series" or series.is_evident else None

    def _randomness(self, real: pl.DataFrame, context: Context) -> np.random.Generator:
        """The seed is published, and whoever knew the draws could work back towards the rows.

        The data goes in too, or twins of two versions would share their draws and show what differs.
        """
        run = f"{self.name} {context.seed} {self.model_dump_json()} {real.hash_rows().sum()}"
        digest = hmac.digest(context.secret or os.urandom(32), run.encode(), "sha256")
        return np.random.default_rng(int.from_bytes(digest))

    def _report(self, made: report.Synthesis, real: pl.DataFrame) -> Json:
        ratio = report.distance_ratio(made)
        return {
            "fidelity": report.fidelity(made),
            "utility": report.utility(made, self.target or report.usual_target(made.learnt)),
            "privacy": {
                "copies": int(report.copied(made.made, real).sum()),
                "distance_ratio": ratio,
                "too_close": ratio is not None and ratio < FAR_ENOUGH,
                "redrawn": made.redrawn,
                "holdout_rows": made.holdout.height,
            },
        }
