"""Columns of earlier values."""

import re
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from fairline.errors import InputError
from fairline.learning.features.additions import check_free, check_size
from fairline.learning.features.times import row_times
from fairline.phrases import counted
from fairline.quality.curation.series import is_measurement
from fairline.quality.timeline import find_timeline
from fairline.tables.operation import Context, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.table import DTYPES, NUMERIC_TYPES, Table, as_floats

Steps = Annotated[
    list[Annotated[int, Field(ge=1, le=10_000)]],
    Field(max_length=100),
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]


class Lags(Operation):
    """Add each series' earlier values, and their running means. No row sees its own time or a later one."""

    name: ClassVar[str] = "lags"

    columns: Names | None = columns_field("numeric ones, but not flags, codes or row numbers")
    steps: Steps | None = Field(default=None, description="How far back each column NAME_lag_N looks. By default, 1.")
    windows: Steps | None = Field(default=None, description="How many earlier steps each NAME_mean_N averages.")
    every: str | None = Field(
        default=None,
        pattern=r"^[1-9]\d{0,2}(s|m|h|d|w|mo|q|y)$",
        description="The length of a step, such as 1h or 1mo. By default, a step is one reading, however long ago.",
    )
    time: str | None = Field(default=None, description="The column that gives the order. By default, the time axis.")
    by: Names | None = Field(default=None, description="The columns that tell entities apart. By default, detected.")

    @model_validator(mode="after")
    def _adds_something(self) -> Self:
        if self.steps == [] and not self.windows:
            raise ValueError("steps: give at least one, or a window")
        return self

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"columns": self.columns or [], "time": [] if self.time is None else [self.time], "by": self.by or []}

    def columns_after(self, names: list[str]) -> list[str]:
        return names + self._new_names(self.columns or [])

    @property
    def _features(self) -> list[tuple[str, int]]:
        steps = [1] if self.steps is None else self.steps
        return list(dict.fromkeys([("lag", step) for step in steps] + [("mean", size) for size in self.windows or []]))

    def _new_names(self, names: list[str]) -> list[str]:
        return [f"{name}_{kind}_{steps}" for name in names for kind, steps in self._features]

    def apply(self, table: Table, context: Context) -> Outcome:
        times = row_times(table, self.time, ("date", "datetime", *NUMERIC_TYPES))
        times = _for_stepping(times, self.every) if self.every else times
        axis, by = self._axis_and_entities(table)
        types = tuple(DTYPES) if self.columns and not self.windows else NUMERIC_TYPES
        names = chosen_columns(table, self.columns, types, [*axis, *by])
        if not (names := [name for name in names if self.columns or is_measurement(table[name])]):
            raise InputError("This needs a numeric column that varies, or the names of some columns.")
        added = self._new_names(names)
        check_free(added, table.names)
        check_size(table.rows, len(added))
        readings, places = _readings(table, times, by)
        earlier = {steps: self._earlier(readings, steps) for kind, steps in self._features if kind == "lag"}
        new = []
        for done, name in enumerate(names):
            context.progress(done / len(names))
            values = table[name].gather(readings["row"])
            for kind, steps in self._features:
                found = values.gather(earlier[steps]) if kind == "lag" else self._means(readings, values, steps)
                new.append(found.gather(places).alias(f"{name}_{kind}_{steps}"))
        summary = f"Added {counted(len(new), 'column')} of earlier values"
        summary += f", in {counted(readings['entity'].n_unique(), 'series', 'series')}."
        summary += " There is no time axis, so the rows' own order was used." * (times is None)
        report = {"added": added, "time": axis, "by": by, "rows_without_time": places.null_count()}
        return Outcome(table.to_polars().hstack(new), summary, report)

    def _axis_and_entities(self, table: Table) -> tuple[list[str], list[str]]:
        timeline = find_timeline(table) if self.time is None or self.by is None else None
        axis = [self.time] if self.time is not None else timeline.columns if timeline else []
        detected = timeline.series if timeline and timeline.columns == axis else []
        return axis, detected if self.by is None else list(dict.fromkeys(self.by))

    def _span(self, steps: int) -> str:
        return re.sub(r"\d+", lambda count: str(int(count[0]) * steps), self.every or "")

    def _earlier(self, readings: pl.DataFrame, steps: int) -> pl.Series:
        """For each reading, the place of the one so many steps before it."""
        entity, numbered = pl.col("entity"), readings.with_row_index("place")
        if not self.every:
            return numbered.select(pl.when(entity.shift(steps) == entity).then(pl.col("place").shift(steps)))["place"]
        wanted = readings.select(entity, pl.col("time").dt.offset_by(f"-{self._span(steps)}"))
        return wanted.join(numbered, on=["entity", "time"], how="left", maintain_order="left")["place"]

    def _means(self, readings: pl.DataFrame, values: pl.Series, steps: int) -> pl.Series:
        value = pl.col("value")
        if self.every:
            mean = value.rolling_mean_by("time", self._span(steps), closed="left")
        else:
            mean = value.shift().rolling_mean(steps, min_samples=1)
        frame = readings.with_columns(value=pl.Series(as_floats(values), nan_to_null=True))
        return frame.select(mean.over("entity")).to_series()


def _for_stepping(times: pl.Series | None, every: str) -> pl.Series:
    if times is None or not times.dtype.is_temporal():
        raise InputError("every: this needs a column of dates or timestamps.")
    # A month before 30 April is not the end of March, so a series of months' ends is stepped from their starts.
    month_ends = every.endswith(("mo", "q", "y")) and (times.dt.month_end() == times).all()
    return times.dt.month_start() if month_ends else times


def _readings(table: Table, times: pl.Series | None, by: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    """One row for each time of each entity, in order; and each of the table's rows' place among those.

    Rows that share a time are one reading, so that they cannot see each other. The last of them gives its values.
    """
    times = pl.Series(np.arange(table.rows)) if times is None else times
    times = times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
    labels = pl.DataFrame({str(number): table[name] for number, name in enumerate(by)})
    entities = labels.select(pl.struct(pl.all()).rank("dense")).to_series() if by else np.zeros(table.rows, int)
    frame = pl.DataFrame({"entity": entities, "time": times.fill_nan(None) if times.dtype.is_float() else times})
    ordered = frame.with_row_index("row").drop_nulls("time").sort("entity", "time", maintain_order=True)
    keys = pl.col("entity", "time")
    last = ordered.select(pl.any_horizontal(keys.ne_missing(keys.shift(-1)))).to_series()
    places = pl.Series(dtype=pl.UInt32).clear(table.rows).scatter(ordered["row"], last.cum_sum() - last.cast(pl.UInt32))
    return ordered.filter(last), places
