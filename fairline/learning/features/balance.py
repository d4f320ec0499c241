"""Evening out classes."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from pydantic import Field

from fairline.learning.features.additions import check_size, flag_field, moved, with_flag, with_rows
from fairline.learning.features.encoding import Encoder, Matrix, is_free_text
from fairline.learning.features.target import Target
from fairline.learning.numbers import as_numbers
from fairline.phrases import counted
from fairline.tables.operation import Context, Names, Operation, Outcome
from fairline.tables.table import Floats, Rows, Table


class Balance(Operation):
    """Even out the classes of a target, with made-up rows for the rare ones."""

    name: ClassVar[str] = "balance"

    target: str = Field(description="The column of classes.")
    method: Literal["smote", "repeat", "undersample"] = Field(
        default="smote", description="Make rows between neighbours, copy rows, or drop rows of the common classes."
    )
    ratio: float = Field(default=1.0, gt=0, le=1, description="The least size of a class, as a share of the largest.")
    neighbours: int = Field(
        default=5, ge=1, le=100, description="How many of its nearest rows a row may be mixed with."
    )
    labels: Names | None = Field(default=None, description="Numeric columns that hold codes, which are never mixed.")
    flag: bool = flag_field()

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"target": [self.target], "labels": self.labels or []}

    def columns_after(self, names: list[str]) -> list[str]:
        return with_flag(names, self.flag and self.method != "undersample")

    def apply(self, table: Table, context: Context) -> Outcome:
        classes, rng = Target.of(table[self.target], "classes").members(), np.random.default_rng(context.seed)
        if self.method == "undersample":
            return self._undersampled(table, classes, rng)
        least = round(self.ratio * max(map(len, classes)))
        short = [(rows, least - len(rows)) for rows in classes if len(rows) < least]
        check_size(sum(wanted for _, wanted in short), len(table.names))
        if self.method == "smote" and short:
            new = self._between_neighbours(table, short, rng, context)
        else:
            new = table.take(np.concatenate([np.arange(0), *(_in_turn(rows, wanted, rng) for rows, wanted in short)]))
        summary = f"Added {counted(new.height, 'row')} to {counted(len(short), 'class', 'classes')} by {self.method}."
        if lone := sum(len(rows) == 1 for rows, _ in short):
            summary += f" {counted(lone, 'class', 'classes')} had a single row, which was copied."
        return with_rows(table, new, self.flag, summary, {"classes": len(classes), "classes_of_one_row": lone})

    def _undersampled(self, table: Table, classes: list[Rows], rng: np.random.Generator) -> Outcome:
        most = int(min(table.rows, min(map(len, classes)) / self.ratio))
        dropped = np.concatenate([rng.permutation(rows)[most:] for rows in classes])
        summary = f"Dropped {counted(len(dropped), 'row')} of the common classes."
        report = {"classes": len(classes), "dropped_rows": len(dropped)}
        return Outcome(table.take(np.delete(np.arange(table.rows), dropped)), summary, report)

    def _between_neighbours(
        self, table: Table, short: list[tuple[Rows, int]], rng: np.random.Generator, context: Context
    ) -> pl.DataFrame:
        labels = [self.target, *(self.labels or []), *table.names_of("text", "boolean")]
        encoder = Encoder(table, [name for name in table.names if name != self.target], self.labels or [])
        pairs = []
        for done, (rows, wanted) in enumerate(short):
            context.progress(done / len(short))
            matrix = encoder(table.take(rows))
            first = _in_turn(np.arange(len(rows)), wanted, rng)
            second = _neighbours_of(first, matrix, self.neighbours, context.by_effort(1_000, 4_000, 30_000), rng)
            pairs.append(rows[np.stack([first, second])])
        first, second = np.hstack(pairs)
        shares = rng.random(len(first))
        # A new row starts from the nearer of its two parents, and so has a combination of labels that exists.
        near, far = np.where(shares < 0.5, [first, second], [second, first])
        shares = np.minimum(shares, 1 - shares)
        return pl.DataFrame(
            [
                self._copied(table[name], near) if name in labels else _mixed(table[name], near, far, shares)
                for name in table.names
            ]
        )

    def _copied(self, column: pl.Series, rows: Rows) -> pl.Series:
        """A made-up row does not take a real one's name or remarks."""
        unique = column.name != self.target and column.name not in (self.labels or []) and is_free_text(column)
        return column.clear(len(rows)) if unique else column.gather(rows)


def _mixed(column: pl.Series, near: Rows, far: Rows, shares: Floats) -> pl.Series:
    numbers = as_numbers(column)
    return moved(column.gather(near), shares * numbers[far] - shares * numbers[near])


def _in_turn(rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """Each row as often as any other."""
    return np.resize(rng.permutation(rows), count)


def _neighbours_of(rows: Rows, matrix: Matrix, count: int, pool: int, rng: np.random.Generator) -> Rows:
    """One of each row's nearest. A class larger than `pool` is searched in random parts, to keep the time linear."""
    from sklearn.neighbors import NearestNeighbors

    if len(matrix) == 1 or not matrix.shape[1]:
        return rows
    parts = np.array_split(rng.permutation(len(matrix)), -(-len(matrix) // pool))
    count = min(count, len(parts[-1]) - 1)
    nearest = np.empty((len(matrix), count), np.int64)
    for part in parts:
        nearest[part] = part[NearestNeighbors(n_neighbors=count).fit(matrix[part]).kneighbors(return_distance=False)]
    return nearest[rows, rng.integers(count, size=len(rows))]
