"""Columns from the calendar and the clock."""

from collections.abc import Callable, Sequence
from math import tau
from typing import ClassVar

import polars as pl
from pydantic import Field, field_validator

from fairline.errors import InputError
from fairline.learning.features.additions import check_free
from fairline.learning.features.times import row_times
from fairline.phrases import counted, listed, quoted
from fairline.tables.operation import Context, Names, Operation, Outcome
from fairline.tables.table import Table

_PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year": lambda times: times.dt.year(),
    "quarter": lambda times: times.dt.quarter(),
    "month": lambda times: times.dt.month(),
    "week": lambda times: times.dt.week(),
    "day": lambda times: times.dt.day(),
    "day_of_year": lambda times: times.dt.ordinal_day(),
    "weekday": lambda times: times.dt.weekday(),
    "weekend": lambda times: times.dt.weekday() > 5,
    "hour": lambda times: times.dt.hour(),
    "minute": lambda times: times.dt.minute(),
}
_CYCLES = {"quarter": 4, "month": 12, "week": 53, "day_of_year": 366, "weekday": 7, "hour": 24, "minute": 60}
_USUAL = ["year", "month", "day", "weekday", "weekend"]


class Calendar(Operation):
    """Add columns for the month, the weekday, the hour and so on."""

    name: ClassVar[str] = "calendar"

    time: str | None = Field(default=None, description="A column of dates or timestamps. By default, the time axis.")
    parts: Names | None = Field(
        default=None, description=f"Any of {listed(_PARTS, 20)}. By default {', '.join(_USUAL)} and any hour."
    )
    cyclic: bool = Field(
        default=False, description="Add a sine and a cosine of each cycle, so that 23:00 is near 0:00."
    )

    @field_validator("parts")
    @classmethod
    def _are_known(cls, parts: list[str] | None) -> list[str] | None:
        if unknown := [part for part in parts or [] if part not in _PARTS]:
            raise ValueError(f"there is no {quoted(unknown[0])}; there are {listed(_PARTS, 20)}")
        return parts and list(dict.fromkeys(parts))

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"time": [] if self.time is None else [self.time]}

    def columns_after(self, names: list[str]) -> list[str]:
        return names + [name for part in self.parts or _USUAL for name in self._names(part)]

    def _names(self, part: str) -> list[str]:
        endings = ["", "_sin", "_cos"] if self.cyclic and part in _CYCLES else [""]
        return [f"{self.time or 'calendar'}_{part}{ending}" for ending in endings]

    def apply(self, table: Table, context: Context) -> Outcome:
        if (times := row_times(table, self.time, ("date", "datetime"))) is None:
            raise InputError("time: the table has no column of dates or timestamps.")
        parts = self.parts or _USUAL + ["hour"] * (times.dtype != pl.Date)
        times = times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
        new = [column for part in parts for column in self._columns(part, _PARTS[part](times))]
        names = [column.name for column in new]
        check_free(names, table.names)
        summary = f"Added {counted(len(new), 'calendar column')}."
        return Outcome(table.to_polars().hstack(new), summary, {"added": names})

    def _columns(self, part: str, values: pl.Series) -> list[pl.Series]:
        names, columns = self._names(part), [values if values.dtype == pl.Boolean else values.cast(pl.Int64)]
        if len(names) > 1:
            angles = columns[0] * (tau / _CYCLES[part])
            columns += [angles.sin().round(12), angles.cos().round(12)]
        return [column.alias(name) for column, name in zip(columns, names, strict=True)]
