"""What every family is given to learn from, and what it hands back."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.parts import Part
from fairline.learning.baselines.problem import Problem
from fairline.learning.baselines.settings import Search
from fairline.plain import Json
from fairline.tables.table import Rows, sample_rows


@dataclass
class Fitted:
    predict: Callable[[Inputs], Matrix]
    export: Callable[[], Part]
    settled: dict[str, int] = field(default_factory=dict)  # the rounds, trees or epochs that it came to


@dataclass
class Lesson:
    problem: Problem
    search: Search
    parameters: Json
    rows: Rows
    validation: Rows | None  # with these, a fit stops when it gains no more; without, it does as it is told
    deadline: float
    pulse: Callable[[], None]  # reports progress, and may raise to cancel

    @property
    def classes(self) -> int:
        return len(self.problem.target.classes)

    @property
    def link(self) -> str:
        return "softmax" if self.classes else "identity"

    def late(self) -> bool:
        self.pulse()
        return time.perf_counter() > self.deadline

    def affordable(self, cells_a_second: int) -> Rows:
        """The rows for a step that cannot be interrupted. They depend on the budget alone, so a refit repeats."""
        most = int(cells_a_second * self.search.budget / self.problem.inputs.flat.shape[1])
        return self.rows[sample_rows(len(self.rows), max(most, 200))]

    def batches(self, size: int, most_rows: int) -> Iterator[list[Rows]]:
        """Each epoch's batches. A window is one example, so drawing them at random leaves its rows in order."""
        rng = np.random.default_rng(self.search.seed)
        while True:
            rows = rng.permutation(self.rows)[:most_rows]
            yield np.array_split(rows, max(1, len(rows) // size))

    def best_epoch(self, epochs: Iterator[Part]) -> Fitted:
        """Train a network, which yields itself after each epoch."""
        problem, rows = self.problem, self.validation
        if rows is not None:
            rows = rows[sample_rows(len(rows), 2000)]
            inputs, truth = problem.inputs[rows], problem.truth[rows]
        limit = self.parameters["epochs"] if rows is None else 100 * self.search.patience
        lowest, count = np.inf, 0
        for epoch, part in enumerate(epochs, start=1):
            loss = -epoch if rows is None else problem.target.loss(truth, part.predict(inputs))
            if loss < lowest or epoch == 1:
                lowest, count, best = loss, epoch, part
            if epoch >= min(limit, count + self.search.patience) or self.late():
                break
        return Fitted(best.predict, lambda: best, {"epochs": count})
