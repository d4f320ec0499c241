import re
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import polars as pl
import pydantic

from fairline.phrases import counted
from fairline.quality.curation.duplicates import indexing
from fairline.quality.curation.duplicates.fields import Field
from fairline.quality.curation.duplicates.matching import groups_of, match_pairs
from fairline.quality.curation.order import Order
from fairline.tables.operation import Context, Mark, Names, Operation, Outcome, columns_field
from fairline.tables.table import Rows, Table

GROUP = "duplicate_group"
_MOST_FIELDS = 25
_ROW_NUMBER = re.compile(r"(?i)(rec(ord)?|row)?[_ ]?(id|uuid|index|no|nr)|column_1")


class Deduplicate(Operation):
    """Find rows that describe the same thing, even with typing errors."""

    name: ClassVar[str] = "deduplicate"

    method: Literal["auto", "exact", "fuzzy"] = pydantic.Field(
        "auto", description="auto is fuzzy for rows with names or other telling text, and exact for measurements."
    )
    action: Literal["mark", "remove"] = pydantic.Field(
        "mark", description=f"Marking adds {GROUP}. Removing keeps each group's most complete row."
    )
    columns: Names | None = columns_field("all; for fuzzy matching, all but row numbers")
    indexing: Literal["auto", "full", "block", "sorted-neighbourhood"] = pydantic.Field(
        "auto", description="Which pairs to compare."
    )
    on: Names | None = pydantic.Field(None, description="The columns to block or sort by.")
    window: int = pydantic.Field(5, ge=2, le=100, description="The rows in a sorted neighbourhood.")
    rules: dict[str, Annotated[float, pydantic.Field(ge=0, le=1)]] | None = pydantic.Field(
        None, description="Your own test of a match: the least similarity, from 0 to 1, for each of some columns."
    )

    @pydantic.model_validator(mode="after")
    def _has_its_keys(self) -> Self:
        if self.indexing in ("block", "sorted-neighbourhood") and not self.on:
            raise ValueError(f"on: {self.indexing} indexing needs the columns to use")
        return self

    def named_columns(self) -> dict[str, list[str]]:  # type: ignore[override]
        return {"columns": self.columns or [], "on": self.on or [], "rules": list(self.rules or {})}

    def columns_after(self, names: list[str]) -> list[str]:
        return [*names, GROUP] if self.action == "mark" else names

    def apply(self, table: Table, context: Context) -> Outcome:
        frame = table.to_polars().drop(GROUP, strict=False)
        names = self.columns or frame.columns
        first = _first_copies(frame.select(names))
        compared = self._fuzzy_columns(table, names)
        if compared:
            # Exact copies are compared once, or a thousand of them would crowd out every other candidate.
            distinct = np.flatnonzero(first == np.arange(table.rows))
            unlike = frame[distinct]
            groups = self._fuzzy_groups(unlike, compared, context)
            if not (self.rules or self.columns):
                groups = _split_by_occasion(unlike, groups)
            first = distinct[groups][np.searchsorted(distinct, first)]
        return self._outcome(frame, first, {"method": "fuzzy" if compared else "exact", "columns": compared or names})

    def _fuzzy_columns(self, table: Table, names: list[str]) -> list[str]:
        if self.method == "exact" or table.rows < 2:
            return []
        names = list(self.rules or self.columns or [name for name in names if not _numbers_the_rows(table[name])])
        asked = self.method == "fuzzy" or self.rules or self.indexing != "auto"
        return (
            names[:_MOST_FIELDS]
            if asked or (_has_telling_text(table, names) and not Order.of(table).is_regular)
            else []
        )

    def _fuzzy_groups(self, frame: pl.DataFrame, names: list[str], context: Context) -> Rows:
        fields, keys = ([Field.of(frame[name]) for name in some] for some in (names, self.on or []))
        if self.indexing == "auto":
            left, right = indexing.by_rare_words(fields, frame.height, context)
        elif self.indexing == "sorted-neighbourhood":
            left, right = indexing.sorted_neighbourhood(keys, frame.height, self.window)
        else:
            left, right = indexing.within_blocks(keys if self.indexing == "block" else [], frame.height)
        if self.rules:
            matched = np.logical_and.reduce(
                [field.similarity(left, right) >= self.rules[field.name] for field in fields]
            )
        else:
            matched = match_pairs(fields, (left, right), frame.height, context)
        return groups_of((left[matched], right[matched]), frame.height)

    def _outcome(self, frame: pl.DataFrame, first: Rows, report: dict[str, object]) -> Outcome:
        grouped = np.bincount(first, minlength=1)[first] > 1
        numbers = pl.Series(GROUP, first).set(pl.Series(~grouped), None).rank("dense").cast(pl.Int64)
        groups, spare = numbers.drop_nulls().n_unique(), int((first != np.arange(len(first))).sum())
        report |= {"groups": groups, "duplicates": spare}
        if self.action == "mark":
            summary = f"Found {counted(spare, 'duplicate')} in {counted(groups, 'group')}."
            return Outcome(frame.with_columns(numbers), summary, report, [Mark("duplicates", np.flatnonzero(grouped))])
        blanks = frame.select(pl.sum_horizontal(pl.all().is_null())).to_series().to_numpy()
        order = np.lexsort((blanks, first))
        best = np.sort(order[np.unique(first[order], return_index=True)[1]])
        return Outcome(frame[best], f"Removed {counted(spare, 'duplicate')}.", report)


def _first_copies(cells: pl.DataFrame) -> Rows:
    """For each row, the first that is exactly like it."""
    numbered = cells.with_row_index("\x01row")
    return numbered.select(pl.first().min().over(cells.columns)).to_series().to_numpy().astype(np.int64)


def _split_by_occasion(frame: pl.DataFrame, first: Rows) -> Rows:
    """A visit's number, or a year, has few values and yet differs within nearly every group. Those are no copies."""
    grouped = np.bincount(first)[first] > 1
    for values in frame if 2 * grouped.sum() > frame.height else ():
        if (values.dtype.is_integer() or values.dtype == pl.Date) and values.n_unique() <= frame.height / 10:
            both = pl.DataFrame({"group": first, "occasion": values})
            if both.filter(grouped).n_unique() >= 0.9 * grouped.sum():
                return _first_copies(both)
    return first


def _numbers_the_rows(values: pl.Series) -> bool:
    counting = values.dtype.is_integer() and len(values) > 3 and (values.diff().drop_nulls() == 1).all()
    return bool(counting or (_ROW_NUMBER.fullmatch(values.name) and values.is_unique().all()))


def _has_telling_text(table: Table, names: list[str]) -> bool:
    """Rows that only have labels and measurements can look alike without being the same."""
    texts = [table[name].head(2_000).drop_nulls() for name in names if table.types[name] == "text"]
    return any(
        values.n_unique() > 0.2 * min(table.rows, 2_000) and values.str.contains(r"\p{L}{2}").median() == 1
        for values in texts
    )
