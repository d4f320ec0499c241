"""The measures of a whole table, each from 0 to 1, and the score that sums them up."""

from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any


def _measure(label: str, dimension: str, definition: str) -> Any:
    return field(default=None, metadata={"label": label, "dimension": dimension, "definition": definition})


@dataclass
class Measures:
    """The pages, the vocabulary and the DQV output all take their words from these fields."""

    score: float | None = _measure(
        "Quality score", "quality", "The mean of validity, cell and time completeness, uniqueness and consistency."
    )
    cell_completeness: float | None = _measure("Cells filled", "completeness", "The share of cells that have a value.")
    row_completeness: float | None = _measure("Rows complete", "completeness", "The share of rows that lack no value.")
    time_completeness: float | None = _measure(
        "Times present", "completeness", "The share of the expected times that have a row."
    )
    validity: float | None = _measure(
        "Validity", "quality", "The share of values that are neither infinite nor a suspected marker for 'missing'."
    )
    uniqueness: float | None = _measure("Uniqueness", "quality", "The share of rows that repeat no earlier row.")
    consistency: float | None = _measure("Consistency", "quality", "The share of rows that keep every rule.")
    timeliness: float | None = _measure(
        "Timeliness", "quality", "One less the age of the latest time over the time for which the data stays valid."
    )
    artificiality: float | None = _measure(
        "Artificiality", "quality", "The share of values that are marked as imputed or synthetic."
    )
    accuracy: float | None = _measure("Accuracy", "quality", "The share of values that agree with a reference table.")

    def add_score(self) -> None:
        parts = (self.validity, self.cell_completeness, self.time_completeness, self.uniqueness, self.consistency)
        known = [part for part in parts if part is not None]
        self.score = fmean(known) if known else None


DESCRIPTIONS = {measure.name: dict(measure.metadata) for measure in fields(Measures)}
