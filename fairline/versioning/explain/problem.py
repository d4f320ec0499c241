"""What a search for a formula works with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairline.tables.sql import identifier
from fairline.tables.table import NUMERIC_TYPES, Floats, Mask, Rows, Table, as_floats

SEARCH_ROWS = 1_000
MOST_INPUTS = 60
_MOST_GROUPS = 1_000
_RELATIVE_ERROR = 1e-9


@dataclass(frozen=True)
class Formula:
    sql: str
    kind: str
    words: str = ""  # for people, where the SQL would not do


@dataclass(frozen=True, eq=False)
class Term:
    """A number that SQL can compute for each old row, and its values in the sample."""

    sql: str
    values: Floats
    column: str | None = None  # if it is simply that column


@dataclass
class Source:
    """The old table, and the sampled rows of it that the search sees."""

    table: Table
    rows: Rows

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.table.take(self.rows)

    def term(self, name: str) -> Term:
        return Term(identifier(name), as_floats(self.sample[name]), name)

    @cached_property
    def numbers(self) -> list[Term]:
        terms = map(self.term, self.table.names_of(*NUMERIC_TYPES)[: 10 * MOST_INPUTS])
        return [term for term in terms if np.fmax.reduce(term.values) > np.fmin.reduce(term.values)]

    @cached_property
    def groups(self) -> list[str]:
        """The columns whose values repeat enough to divide the rows into groups, the coarsest first."""
        names = self.table.names_of("text", "boolean", "date", "integer")[:MOST_INPUTS]
        sizes = {name: self.sample[name].n_unique() for name in names}
        limit = min(_MOST_GROUPS, len(self.rows) // 2)
        grouping = [name for name in names if 1 < sizes[name] <= limit]
        return sorted(grouping, key=lambda name: (self.table.types[name] == "integer", sizes[name]))[:10]


@dataclass
class Target:
    """The column to explain, in the sampled rows."""

    name: str
    series: pl.Series
    own: str | None = None  # the old column that it rewrites

    @cached_property
    def values(self) -> Floats:
        return as_floats(self.series) if self.is_numeric else np.full(len(self.series), np.nan)

    @property
    def is_numeric(self) -> bool:
        return self.series.dtype.is_numeric() or self.series.dtype == pl.Boolean

    @cached_property
    def decimals(self) -> int | None:
        """How many it was rounded to, or None if it has all the digits of a double."""
        known = self.values[~np.isnan(self.values)]
        digits = np.log10(np.abs(known).max() + 1) if len(known) else 0
        return next((d for d in range(int(min(11, 13 - digits))) if (known.round(d) == known).all()), None)

    @cached_property
    def slack(self) -> Floats:
        """How far a formula may be off in each row, before it is rounded as the column was."""
        rounding = 0 if self.decimals is None else 0.5 * 10.0**-self.decimals
        return rounding + exactness(self.values)

    def fit(self, guess: Floats) -> float:
        """The share of the sampled values that a guess reproduces."""
        known = ~np.isnan(self.values)
        with np.errstate(all="ignore"):
            return float((np.abs(guess - self.values) <= self.slack)[known].mean())


def exactness(values: Floats) -> Floats:
    """The error that floating-point arithmetic alone can leave."""
    sizes = np.nan_to_num(np.abs(values))
    return np.asarray(_RELATIVE_ERROR * sizes + 1e-12 * (np.median(sizes) if len(sizes) else 0))


def codes_of(values: pl.Series) -> Rows:
    """Small whole numbers that are equal where the values are. Missing is a value too."""
    return np.unique(values.hash().to_numpy(), return_inverse=True)[1]


def entropy_bits(codes: Rows | Mask) -> float:
    """What it takes to write the values down. A formula is believed only if it is far shorter than that."""
    counts = np.bincount(codes)
    counts = counts[counts > 0]
    return float(-(counts * np.log2(counts / len(codes))).sum())


def number(value: float) -> str:
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e15 else repr(float(value))


def wrapped(sql: str) -> str:
    """In brackets, unless it is a single name or call."""
    depth, quote, bare = 0, "", ""
    for character in sql:
        if quote or character in "\"'":
            quote = "" if character == quote else quote or character
        elif character in "()":
            depth += 1 if character == "(" else -1
        elif depth == 0:
            bare += character
    return f"({sql})" if " " in bare else sql
