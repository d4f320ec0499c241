"""The small steps that most cleaning consists of."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.errors import InputError
from fairline.phrases import counted, listed, quoted
from fairline.quality.curation.order import Order
from fairline.quality.curation.series import is_measurement
from fairline.quality.labels import label_key
from fairline.quality.rules import rows_breaking
from fairline.quality.schema import checked_schema
from fairline.tables import sql
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, chosen_columns, columns_field
from fairline.tables.options import ReadOptions
from fairline.tables.reading.columns import retyped
from fairline.tables.reading.headings import name_columns
from fairline.tables.reading.markers import blank_declared
from fairline.tables.table import DTYPES, NUMERIC_TYPES, Table


def _replacing(table: Table, columns: list[pl.Series], kind: str, verb: str) -> Outcome:
    """An outcome in which some columns have new values, with each cell that differs marked."""
    marks = []
    for values in columns:
        before = table[values.name]
        differs = (
            before.ne_missing(values)
            if before.dtype.is_numeric() == values.dtype.is_numeric()
            else before.is_null() != values.is_null()
        )
        if differs.any():
            marks.append(Mark(kind, np.flatnonzero(differs.to_numpy()), values.name))
    cells = {mark.column: len(mark.rows) for mark in marks}
    summary = f"{verb} {counted(sum(cells.values()), 'cell')} in {counted(len(cells), 'column')}."
    return Outcome(table.to_polars().with_columns(columns), summary, {"cells": cells}, marks)


class Missing(Operation):
    """Declare values that mean 'missing'."""

    name: ClassVar[str] = "missing"

    values: Names = Field(default=["-999", "-9999"], description="Such as -200, or 'unknown'.")
    columns: Names | None = columns_field("all")

    def apply(self, table: Table, context: Context) -> Outcome:
        chosen = Table(table.select(self.columns or table.names), read_as=ReadOptions(missing=tuple(self.values)))
        outcome = _replacing(table, blank_declared(chosen).to_polars().get_columns(), "blanked", "Blanked")
        # A marker may have been all that kept a column of numbers as text.
        freed = [outcome.frame[name] for name in outcome.report["cells"] if table.types[name] == "text"]
        return replace(outcome, frame=outcome.frame.with_columns(retyped(values, ReadOptions()) for values in freed))


class Cast(Operation):
    """Give columns another type."""

    name: ClassVar[str] = "cast"

    columns: Names = Field(description="The columns to convert.")
    to: Literal["integer", "number", "boolean", "date", "datetime", "time", "text"]
    format: str | None = Field(
        default=None, description="For dates and times: such as %d/%m/%Y, or 'serial' for a spreadsheet's day numbers."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where the values leave it open."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(default=None, description="Where the values leave it open.")
    misfits: Literal["refuse", "blank"] = Field(
        default="refuse", description="What to do about values that do not convert."
    )

    def apply(self, table: Table, context: Context) -> Outcome:
        columns, blanked = [], {}
        for name in self.columns:
            before = table[name]
            after = self._converted(before).alias(name)
            lost = before.filter(after.is_null() & before.is_not_null())
            if len(lost) and self.misfits == "refuse":
                raise InputError(
                    f"{quoted(lost[0])} in {quoted(name)} is no {self.to}. Give its format, or set misfits to blank."
                )
            columns.append(after)
            blanked[name] = len(lost)
        summary = f"Made {listed(self.columns)} {self.to}, and blanked {counted(sum(blanked.values()), 'value')}."
        return Outcome(table.to_polars().with_columns(columns), summary, {"blanked": blanked})

    def _converted(self, values: pl.Series) -> pl.Series:
        wanted = DTYPES[self.to]
        if self.format == "serial":
            days = (values.cast(pl.Float64, strict=False) - 25_569) * 86_400_000  # days from 1899-12-30 to 1970
            return days.round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms")).cast(wanted)
        if self.format and wanted.is_temporal():
            # Statistical packages export a year as 1935.0.
            texts = values.cast(pl.String).str.strip_suffix(".0" if values.dtype.is_float() else "")
            return texts.str.strptime(wanted.base_type(), self.format, strict=False)  # type: ignore[arg-type]
        if values.dtype == pl.String and self.to != "text":
            values = retyped(values, ReadOptions(decimal=self.decimal, date_order=self.date_order), self.to)
        if self.to == "boolean" and values.dtype != pl.Boolean:
            truth = dict.fromkeys(["1", "1.0", "true", "yes", "y", "t"], True) | dict.fromkeys(
                ["0", "0.0", "false", "no", "n", "f"], False
            )
            return values.cast(pl.String).str.to_lowercase().replace_strict(truth, default=None)
        if self.to != "text" and values.dtype.is_temporal() != wanted.is_temporal():
            return (
                pl.Series(dtype=wanted).clear(len(values))
                if values.dtype != pl.String or wanted.is_temporal()
                else values.cast(wanted, strict=False)
            )
        converted = values.cast(wanted, strict=False)
        may_truncate = self.to == "integer" and values.dtype != pl.String
        return converted.set((converted != values).fill_null(False), None) if may_truncate else converted


class Winsorise(Operation):
    """Pull extreme values in to a quantile."""

    name: ClassVar[str] = "winsorise"

    lower: float = Field(default=0.01, ge=0, lt=0.5, description="The quantile that low values are raised to.")
    upper: float = Field(default=0.99, gt=0.5, le=1, description="The quantile that high values are lowered to.")
    columns: Names | None = columns_field("numeric ones but flags, codes and row numbers")

    def apply(self, table: Table, context: Context) -> Outcome:
        columns = [
            v.clip(v.quantile(self.lower, "nearest"), v.quantile(self.upper, "nearest"))
            for v in _measurements(table, self.columns)
        ]
        return _replacing(table, columns, "clipped", "Clipped")


class Scale(Operation):
    """Bring numeric columns to a common scale."""

    name: ClassVar[str] = "scale"

    method: Literal["standard", "min-max", "robust"] = Field(
        default="standard", description="robust uses the median and quartiles."
    )
    columns: Names | None = columns_field("numeric ones but flags, codes and row numbers")

    def apply(self, table: Table, context: Context) -> Outcome:
        x = pl.first().cast(pl.Float64)
        finite = x.filter(x.is_finite())
        centre, spread = {
            "standard": (finite.mean(), finite.std(0)),
            "min-max": (finite.min(), finite.max() - finite.min()),
            "robust": (finite.median(), finite.quantile(0.75, "linear") - finite.quantile(0.25, "linear")),
        }[self.method]
        scaled = (x - centre) / pl.when(spread > 0).then(spread).otherwise(1)
        return _replacing(
            table,
            [v.to_frame().select(scaled).to_series() for v in _measurements(table, self.columns)],
            "scaled",
            "Scaled",
        )


def _measurements(table: Table, given: list[str] | None) -> list[pl.Series]:
    columns = [table[name] for name in chosen_columns(table, given, NUMERIC_TYPES, Order.of(table).axis)]
    return [values for values in columns if values.count() and (given or is_measurement(values))]


class UnifyLabels(Operation):
    """Spell each label one way, where only case, spaces or hyphens differ. The commonest spelling wins."""

    name: ClassVar[str] = "unify-labels"

    columns: Names | None = columns_field("all text")

    def apply(self, table: Table, context: Context) -> Outcome:
        columns = []
        for name in chosen_columns(table, self.columns, ["text"]):
            usual: dict[str, str] = {}
            counts = (
                table[name].alias("label").drop_nulls().value_counts().sort("count", "label", descending=[True, False])
            )
            spellings = {label: usual.setdefault(label_key(label), label) for label in counts["label"]}
            columns.append(table[name].replace(spellings))
        return _replacing(table, columns, "respelled", "Respelled")


class DropColumns(Operation):
    """Remove columns."""

    name: ClassVar[str] = "drop-columns"

    columns: Names | None = columns_field("those without any value")

    def columns_after(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in (self.columns or [])]

    def apply(self, table: Table, context: Context) -> Outcome:
        names = self.columns or [name for name in table.names if not table[name].count()]
        if set(names) == set(table.names):
            raise InputError("columns: that would leave none.")
        return Outcome(table.to_polars().drop(names), f"Dropped {listed(names) or 'no column'}.", {"columns": names})


class Rename(Operation):
    """Rename columns."""

    name: ClassVar[str] = "rename"

    columns: dict[str, str] = Field(description="Each old name, with its new one.")

    def columns_after(self, names: list[str]) -> list[str]:
        renamed = [self.columns.get(name, name) for name in names]
        if name_columns(renamed, len(renamed))[0] != renamed:
            raise InputError("columns: the new names must be distinct, and none may be blank.")
        return renamed

    def apply(self, table: Table, context: Context) -> Outcome:
        summary = f"Renamed {listed(f'{old} to {new}' for old, new in self.columns.items())}."
        return Outcome(table.to_polars().rename(self.columns), summary)


class Filter(Operation):
    """Keep the rows that meet a condition, or that keep some rules."""

    name: ClassVar[str] = "filter"

    where: str | None = Field(default=None, description="A DuckDB condition, such as level > 0.")
    rules: dict[str, Any] | None = Field(default=None, description="A Frictionless Table Schema.")

    @model_validator(mode="after")
    def _has_a_test(self) -> Self:
        if not self.where and not checked_schema(self.rules or {}):
            raise ValueError("where: give a condition, or rules")
        return self

    def apply(self, table: Table, context: Context) -> Outcome:
        kept = ~rows_breaking(table, checked_schema(self.rules or {}))
        if self.where:
            kept &= sql.holds(table, self.where).fill_null(False).to_numpy()
        removed = int((~kept).sum())
        return Outcome(table.to_polars().filter(kept), f"Removed {counted(removed, 'row')}.", {"removed": removed})
