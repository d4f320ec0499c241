"""Keeping the columns that tell most."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.learning.features.encoding import Encoder, Matrix, codes_of
from fairline.learning.features.target import Target, Task, task_field
from fairline.learning.numbers import as_numbers
from fairline.phrases import counted
from fairline.tables.operation import Context, Names, Operation, Outcome, columns_field
from fairline.tables.table import Floats, Rows, Table, sample_rows

_DROPPED_EACH_ROUND = 0.2
_MOST_BINS = 16


class SelectFeatures(Operation):
    """Keep the columns that say most about a target, or drop those that repeat others."""

    name: ClassVar[str] = "select-features"

    target: str | None = Field(default=None, description="The column to predict. Only correlation works without one.")
    method: Literal["correlation", "information-gain", "recursive-elimination"] = Field(
        default="correlation", description="Correlation is linear. Elimination also sees columns that act together."
    )
    count: int | None = Field(
        default=None, ge=1, description="The most columns to keep. By default half, but no limit for correlation."
    )
    threshold: float = Field(
        default=0.95, gt=0, le=1, description="For correlation: drop a column that follows a kept one this closely."
    )
    columns: Names | None = columns_field("all but the target")
    keep: Names | None = Field(default=None, description="Columns that stay in any case.")
    task: Task = task_field()

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.target is None and (self.method != "correlation" or self.count):
            raise ValueError("target: ranking columns needs one")
        return self

    def named_columns(self) -> dict[str, Sequence[str]]:
        target = [] if self.target is None else [self.target]
        return {"target": target, "columns": self.columns or [], "keep": self.keep or []}

    def columns_after(self, names: list[str]) -> list[str]:
        staying = [self.target, *(self.keep or [])]
        return [name for name in names if name in staying or name not in (self.columns or names)]

    def apply(self, table: Table, context: Context) -> Outcome:
        staying = self.columns_after(table.names)
        candidates = [name for name in table.names if name not in staying]
        target = None if self.target is None else Target.of(table[self.target], self.task)
        rows = target.known if target else np.arange(table.rows)
        rows = rows[sample_rows(len(rows), context.by_effort(5_000, 20_000, 100_000))]
        sample = table.take(rows, candidates)
        encoder = Encoder(Table(sample), candidates).required()
        scores, best = self._ranked(sample, encoder, target and target.at(rows), context)
        kept = [encoder.names[place] for place in best]
        report = {
            "kept": kept,
            "dropped": [name for name in candidates if name not in kept],
            "unusable": [name for name in candidates if name not in encoder.names],
            "scores": dict(zip(encoder.names, scores.round(4).tolist(), strict=True)) if target else {},
        }
        summary = f"Kept {len(kept):,} of {counted(len(candidates), 'column')} by {self.method}."
        return Outcome(table.select(name for name in table.names if name in staying or name in kept), summary, report)

    def _ranked(
        self, sample: pl.DataFrame, encoder: Encoder, target: Target | None, context: Context
    ) -> tuple[Floats, list[int]]:
        """Every column's score, and the places of those to keep, best first."""
        if target is None or self.method == "correlation":
            scores, best = _without_repeats(encoder(sample), encoder.owners, target, self.threshold)
            return scores, best[: self.count]
        count = self.count or -(-len(encoder.names) // 2)
        if self.method == "recursive-elimination":
            return _eliminated(encoder(sample), encoder.owners, target, count, context)
        outcomes = target.values.astype(int) if target.classes else _binned(pl.Series(target.values))
        scores = np.array([_information_gain(_binned(sample[name]), outcomes) for name in encoder.names])
        return scores, np.argsort(-scores, kind="stable")[:count].tolist()


def _without_repeats(matrix: Matrix, owners: Rows, target: Target | None, threshold: float) -> tuple[Floats, list[int]]:
    count = owners[-1] + 1
    blocks = np.split(matrix, np.flatnonzero(np.diff(owners)) + 1, axis=1)
    if target:
        values = target.values[:, None]
        blocks.append(np.asarray(values == np.unique(values) if target.classes else values, np.float32))
    follows = _correlations(blocks)
    scores = follows[-1, :count] if target else np.zeros(count)
    kept: list[int] = []
    for place in np.argsort(-scores.round(6), kind="stable").tolist():
        if not (follows[place, kept] >= threshold - 1e-6).any():
            kept.append(place)
    return scores, kept


def _correlations(blocks: list[Matrix]) -> Floats:
    """How closely each column follows each other one: the root of the share of it that the other explains.

    For two quantities that is Pearson's correlation, for a quantity and labels the correlation ratio, and for two
    columns of labels a one-sided Cramér's V.
    """
    from scipy.linalg import orth

    bases = [orth(block - block.mean(axis=0, dtype=float), rcond=1e-6) for block in blocks]
    widths, joined = np.array([basis.shape[1] for basis in bases]), np.hstack(bases)
    belongs = np.repeat(np.eye(len(bases)), widths, axis=1)
    shares: Floats = belongs @ (joined.T @ joined) ** 2 @ belongs.T / widths.clip(1)[:, None]
    return np.sqrt(shares)


def _binned(column: pl.Series) -> Rows:
    """Labels as they are, and quantities by quantile. Missing values have a bin of their own."""
    bins = int(np.clip(len(column) ** (1 / 3), 2, _MOST_BINS))
    if column.dtype == pl.String or column.n_unique() <= bins:
        return codes_of(column) + 1
    values = as_numbers(column)
    edges = np.unique(np.nanquantile(values, np.linspace(0, 1, bins + 1)[1:-1]))
    # A value on an edge gets its own bin, so a column that is mostly zero keeps the rest apart.
    places = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return np.where(np.isnan(values), 0, places + 1)


def _information_gain(bins: Rows, outcomes: Rows) -> float:
    """In bits, less what chance alone gives, which would favour columns with many labels."""
    from sklearn.metrics import mutual_info_score

    chance = mutual_info_score(bins, np.random.default_rng(0).permutation(outcomes))
    return float(max(0, mutual_info_score(bins, outcomes) - chance) / np.log(2))


def _eliminated(matrix: Matrix, owners: Rows, target: Target, count: int, context: Context) -> tuple[Floats, list[int]]:
    """A column's score is its importance in the last forest that had it."""
    left, scores = np.unique(owners), np.zeros(owners[-1] + 1)
    while True:
        context.progress(1 - len(left) / len(scores))
        used = np.isin(owners, left)
        forest = target.forest(matrix[:, used], context.by_effort(15, 30, 100), context.seed)
        scores[left] = np.bincount(owners[used], forest.feature_importances_)[left]
        left = left[np.argsort(-scores[left], kind="stable")]
        if len(left) <= count:
            return scores, left.tolist()
        left = left[: max(count, int(len(left) * (1 - _DROPPED_EACH_ROUND)))]
