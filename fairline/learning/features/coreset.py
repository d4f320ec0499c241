"""A small share of the rows that stands for all of them."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from fairline.learning.features.encoding import Encoder, Matrix
from fairline.learning.features.target import Target, Task, task_field
from fairline.phrases import counted
from fairline.tables.operation import Context, Names, Operation, Outcome, columns_field
from fairline.tables.table import Floats, Rows, Table, sample_rows

_LEAST_SPREAD = 0.3  # so that a rare label is not blown up


class Coreset(Operation):
    """Keep a small share of the rows, chosen to stand for all of them in training."""

    name: ClassVar[str] = "coreset"

    share: float = Field(default=0.1, gt=0, le=1, description="The share of rows to keep.")
    target: str | None = Field(default=None, description="The column to predict. Rows that lack it are left out.")
    columns: Names | None = columns_field("all but free text")
    task: Task = task_field()

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"target": [] if self.target is None else [self.target], "columns": self.columns or []}

    def apply(self, table: Table, context: Context) -> Outcome:
        target = None if self.target is None else Target.of(table[self.target], self.task)
        encoder = Encoder(table, [name for name in self.columns or table.names if name != self.target]).required()
        rows = target.known if target else np.arange(table.rows)
        points, doubts, groups = encoder(table.take(rows, encoder.names)), np.zeros(len(rows)), [np.arange(len(rows))]
        if target:
            target = target.at(rows)
            points, doubts = _as_a_model_sees(points, target, context)
            groups = target.members() if target.classes else groups
        counts = _shared_out(round(self.share * len(rows)), np.array([len(group) for group in groups]))
        rng, chosen, done = np.random.default_rng(context.seed), [], 0
        for group, count in zip(groups, counts, strict=True):
            for block, wanted in _blocks(points, rng.permutation(group), count, context.by_effort(250, 500, 2_000)):
                context.progress(done / len(rows))
                chosen.append(block[_herded(points[block], doubts[block], wanted)])
                done += len(block)
        kept = np.sort(rows[np.concatenate(chosen)])
        summary = f"Kept {len(kept):,} of {counted(table.rows, 'row')} as a coreset."
        report = {"kept_rows": len(kept), "rows_without_target": table.rows - len(rows), "columns": encoder.names}
        return Outcome(table.take(kept), summary, report)


def _as_a_model_sees(points: Matrix, target: Target, context: Context) -> tuple[Matrix, Floats]:
    """The rows, with each column scaled by its importance and with the prediction beside them; and doubts about them.

    A doubt, from 0 to 1, is how far a row's quantity is from the predicted one. Of two like rows, the less noisy wins.
    """
    from sklearn.linear_model import Ridge

    some, trees = sample_rows(len(points), context.by_effort(5_000, 20_000, 100_000)), context.by_effort(15, 30, 100)
    forest = target.at(some).forest(points[some], trees, context.seed)
    spread = points[some].std(axis=0).clip(_LEAST_SPREAD)
    weighted = points * (np.sqrt(forest.feature_importances_) / spread).astype(np.float32)
    if target.classes:
        own = forest.predict_proba(points)[np.arange(len(points)), target.values.astype(int)]
        return np.column_stack([weighted, 2 * own.astype(np.float32)]), np.zeros(len(points))
    # A forest alone flattens trends, and the rows that agree with it would then teach flattened ones.
    trend = Ridge(solver="svd").fit(points[some], target.values[some]).predict(points)
    rest = Target(target.values - trend, classes=False).at(some)
    expected = trend + rest.forest(points[some], trees, context.seed).predict(points)
    errors = (target.values - expected) ** 2
    return np.column_stack([weighted, expected.astype(np.float32)]), errors / (errors + errors.mean() + 1e-12)


def _shared_out(total: int, sizes: Rows) -> Rows:
    """In proportion to the sizes, with at least one each."""
    exact = total * sizes / sizes.sum()
    counts: Rows = exact.astype(np.int64).clip(1)
    counts[np.argsort(counts - exact, kind="stable")[: max(0, total - counts.sum())]] += 1
    while counts.sum() > max(total, len(sizes)):
        counts[counts.argmax()] -= 1
    return counts


def _blocks(points: Matrix, rows: Rows, count: int, most: int) -> Iterator[tuple[Rows, int]]:
    """Parts of at most `most` similar rows, each with its share of `count`. This keeps the time near linear."""
    if len(rows) <= most or count == 1:
        yield rows[:most], count  # rows come shuffled, so these are a sample
        return
    widest = points[rows[:most]].var(axis=0).argmax()
    cut = len(rows) * (count // 2) // count
    lower = np.zeros(len(rows), bool)
    lower[np.argpartition(points[rows, widest], cut)[:cut]] = True
    yield from _blocks(points, rows[lower], count // 2, most)
    yield from _blocks(points, rows[~lower], count - count // 2, most)


def _herded(points: Matrix, doubts: Floats, count: int) -> Rows:
    """Kernel herding: take next the row that is most like all the rows, and least like those already taken."""
    points = points - points.mean(axis=0)
    squares = (points**2).sum(axis=1)
    distances = (squares[:, None] + squares - 2 * points @ points.T).clip(0)
    likeness = np.exp(distances / -(distances.mean() + 1e-12))
    typical, taken, chosen = likeness.mean(axis=1), doubts.copy(), np.empty(count, np.int64)
    for number in range(count):
        chosen[number] = row = ((number + 1) * typical - taken).argmax()
        taken += likeness[row]
        taken[row] = np.inf
    return chosen
