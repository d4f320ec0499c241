"""A quasi-identifier's values in order, and the words for a stretch of them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.tables.table import Floats, Mask, Rows

ANYTHING = "*"
_MOST_LISTED = 6


def ranks(values: pl.Series) -> Rows:
    """Each value's place among the distinct ones, from 0, with blanks last."""
    places = values.rank("dense").cast(pl.Int64) - 1
    return places.fill_null(values.drop_nulls().n_unique()).to_numpy()


class Scale:
    """Numbers and dates, which become ranges, and categories, which become lists."""

    def __init__(self, values: pl.Series) -> None:
        self.values = values.fill_nan(None) if values.dtype.is_float() else values
        self.codes = ranks(self.values)
        self.known = self.values.drop_nulls().unique().sort()

    def width(self, low: Rows, high: Rows) -> Floats:
        """The share of the distinct values that each stretch of codes covers, from 0 for one to 1 for all."""
        return (high - low) / max(len(self.known) - (not self.values.has_nulls()), 1)

    def may_cut(self, low: Rows, high: Rows, before: Rows, after: Rows) -> Mask:
        """Whether each stretch may be cut between these neighbours."""
        differing: Mask = before != after
        return differing

    def generalised(self, groups: Rows) -> tuple[pl.Series, float]:
        """One value for each group's rows, and the average width of these."""
        code = pl.col("code")
        stretches = (
            pl.DataFrame({"group": groups, "code": self.codes})
            .group_by("group")
            .agg(low=code.min(), high=code.max(), last_known=code.filter(code < len(self.known)).max())
            .sort("group")
        )
        low, high = stretches["low"].to_numpy(), stretches["high"].to_numpy()
        if (low == high).all():
            return self.values, 0.0
        labels = self._labels(stretches, groups)
        return labels.gather(groups).alias(self.values.name), float(self._lost(low, high)[groups].mean())

    def _lost(self, low: Rows, high: Rows) -> Floats:
        return self.width(low, high)

    def _labels(self, stretches: pl.DataFrame, groups: Rows) -> pl.Series:
        words = spelt(self.known).extend_constant(None, 1)
        first, last = words.gather(stretches["low"]), words.gather(stretches["last_known"])
        labels = first.zip_with(first.eq_missing(last), first + " to " + last)
        if self.values.dtype in (pl.String, pl.Boolean):
            labels = self._lists(words, groups).fill_null(labels)
        return (labels + " or blank").zip_with(stretches["high"] == len(self.known), labels)

    def _lists(self, words: pl.Series, groups: Rows) -> pl.Series:
        """Each group's categories, where they are few enough to read."""
        pairs = pl.DataFrame({"group": groups, "code": self.codes}).unique().sort("group", "code")
        worded = pairs.with_columns(word=words.gather(pairs["code"]))
        lists = worded.group_by("group", maintain_order=True).agg(pl.col("word").drop_nulls())
        readable = pl.col("word").list.len().is_between(1, _MOST_LISTED)
        return lists.select(pl.when(readable).then(pl.col("word").list.join(" or "))).to_series()


class Hierarchy(Scale):
    """Values that become the narrowest of the user's wider terms that covers their group."""

    def __init__(self, values: pl.Series, paths: Sequence[Sequence[str]]) -> None:
        super().__init__(values)
        chosen: list[tuple[str | None, ...]] = list(_paths_from_top(self.known, paths))
        if self.values.has_nulls():
            chosen.append((ANYTHING, None))
        depth = max(map(len, chosen))
        padded = [path + path[-1:] * (depth - len(path)) for path in chosen]
        order = sorted(range(len(padded)), key=lambda code: (padded[code][-1] is None, padded[code]))
        self.codes = np.argsort(order)[self.codes]
        self.terms = np.array([padded[code] for code in order], dtype=object)
        # Values in one branch are neighbours, so a branch is a run of equal numbers in its level's column.
        forks = np.logical_or.accumulate(self.terms[1:] != self.terms[:-1], axis=1)
        self.branches = np.vstack([np.zeros(depth, np.int64), forks.cumsum(axis=0)])

    def _shared_level(self, low: Rows, high: Rows) -> Rows:
        levels: Rows = (self.branches[low] == self.branches[high]).sum(axis=1) - 1
        return levels

    def may_cut(self, low: Rows, high: Rows, before: Rows, after: Rows) -> Mask:
        between_branches: Mask = self._shared_level(before, after) == self._shared_level(low, high)
        return super().may_cut(low, high, before, after) & between_branches

    def _lost(self, low: Rows, high: Rows) -> Floats:
        sizes = np.column_stack([np.bincount(level)[level] for level in self.branches.T])
        return self.width(np.ones_like(low), sizes[low, self._shared_level(low, high)])

    def _labels(self, stretches: pl.DataFrame, groups: Rows) -> pl.Series:
        low, high = stretches["low"].to_numpy(), stretches["high"].to_numpy()
        return pl.Series(self.terms[low, self._shared_level(low, high)].tolist(), dtype=pl.String)


def spelt(values: pl.Series) -> pl.Series:
    words = values.cast(pl.String)
    return words if values.dtype == pl.String else words.str.replace(r"\.0+$", "")


def _paths_from_top(known: pl.Series, paths: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    wider: dict[str, Sequence[str]] = {}
    for value, *terms in paths:
        word = value.removesuffix(".0") if known.dtype.is_numeric() else value
        if wider.setdefault(word, terms) != terms:
            raise InputError(f"hierarchies: {quoted(known.name)} has two different rows for {quoted(value)}.")
    words = spelt(known).to_list()
    if lacking := [word for word in words if word not in wider]:
        raise InputError(f"hierarchies: {quoted(known.name)} has no row for {quoted(lacking[0])}.")
    return [(ANYTHING, *(term for term in reversed(wider[word]) if term != ANYTHING), word) for word in words]
