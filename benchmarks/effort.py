"""What each effort costs and gains. It also draws docs/figures/effort.png."""

from collections.abc import Callable, Iterator
from typing import get_args

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.harness import FOLDER, Row
from fairline.meter import metered
from fairline.tables.operation import Effort
from tests.support import scoring


def _duplicates(effort: str) -> float:
    names = ("restaurants", "febrl1", "febrl3", "dblp_acm")
    return float(np.mean([scoring.duplicate_quality(name, effort=effort) for name in names]))


JOBS: dict[str, Callable[[str], float]] = {
    "Outliers, mean ROC AUC": lambda effort: scoring.outlier_quality(effort=effort)[0],
    "Duplicates, mean F1": _duplicates,
}


def run() -> Iterator[Row]:
    figure, panels = plt.subplots(1, len(JOBS), figsize=(9, 3.2), layout="constrained")
    for panel, (job, score) in zip(panels, JOBS.items(), strict=True):
        score("frugal")  # so that imports are not charged to the first effort
        row, points = {"Job": job}, []
        for effort in get_args(Effort):
            with metered() as cost:
                quality = score(effort)
            points.append((cost.joules, quality))
            panel.annotate(effort, points[-1], xytext=(0, 7), textcoords="offset points", ha="center")
            row[effort] = f"{quality:.3f} for {cost.joules:.0f} J"
        panel.plot(*zip(*points, strict=True), marker="o")
        panel.set(title=job, xlabel="Estimated energy (J)")
        panel.margins(0.2)
        yield row
    figure.savefig(FOLDER.parent / "docs/figures/effort.png", dpi=90)
