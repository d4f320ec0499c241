"""The three experiments of González-Cebrián et al. (2022), ten times each. It also draws docs/figures."""

from collections import Counter
from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import fairline
from benchmarks.harness import FOLDER, Row
from tests.support.experiments import EXPECTED, EXPERIMENTS, changed
from tests.support.needs import DATA

REPETITIONS = 10
TABLES = {"air-quality": "Air Quality", "footfall": "Footfall"}
CASES = sorted(
    {*EXPECTED, *(("cells imputed", share) for share in (0.6, 0.8)), ("rows removed", 0.8)},
    key=lambda case: (list(EXPERIMENTS).index(case[0]), case[1]),
)

Results = dict[tuple[str, float | None], list[dict]]


def run() -> Iterator[Row]:
    results = {title: _measure(name) for name, title in TABLES.items()}
    _draw(results)
    for case in CASES:
        row = {"Change": f"{case[1]:.0%} of {case[0]}" if case[1] else case[0]}
        for title, found in results.items():
            labels = Counter(f"{one['bump']} {one['relation']}" for one in found[case])
            means = [
                np.mean([one["similarity"][model]["overall"] for one in found[case]])
                for model in ("pca", "autoencoder")
            ]
            row[title] = ", ".join(f"{label} ×{count}" for label, count in labels.most_common())
            row[f"{title}: PCA, autoencoder"] = f"{means[0]:.3f}, {means[1]:.3f}"
        yield row


def _measure(name: str) -> Results:
    old = fairline.read(DATA / "paper" / f"{name}.csv").to_polars()
    return {
        (experiment, level): [
            fairline.compare(old, changed(old, EXPERIMENTS[experiment], level, seed)) for seed in range(REPETITIONS)
        ]
        for experiment, level in CASES
    }


def _draw(results: dict[str, Results]) -> None:
    panels = ["cells imputed", "rows removed", "columns in log(1 + x)", None]
    figure, axes = plt.subplots(len(results), len(panels), figsize=(14, 6.5), sharey=True, layout="constrained")
    for row, (title, found) in zip(axes, results.items(), strict=True):
        row[0].set(ylabel=f"{title}: similarity", ylim=(0, 1.03))
        for plot, experiment in zip(row, panels, strict=True):
            cases = [case for case in CASES if (case[0] == experiment if experiment else case[1] is None)]
            _panel(
                plot,
                [f"{case[1]:.0%}" if case[1] else case[0].replace(" ", "\n") for case in cases],
                [found[case] for case in cases],
            )
            plot.set_title(f"Share of {experiment}" if experiment else "Whole-table transformations", fontsize=10)
        row[0].legend(fontsize=7, ncols=2, loc="lower left")
    (FOLDER.parent / "docs/figures").mkdir(exist_ok=True)
    figure.savefig(FOLDER.parent / "docs/figures/paper.png", dpi=90)


def _panel(plot: plt.Axes, labels: list[str], repetitions: list[list[dict]]) -> None:
    """Each component's mean, with its 95% interval over the repetitions."""
    for model, name, style in (("pca", "PCA", "-o"), ("autoencoder", "Autoencoder", "--s")):
        values = np.array([[one["similarity"][model]["components"] for one in some] for some in repetitions], float)
        errors = stats.t.ppf(0.975, REPETITIONS - 1) * stats.sem(values, axis=1)
        for i in range(values.shape[2]):
            look = style if labels[0].endswith("%") else style[-1]
            plot.errorbar(
                labels,
                values[:, :, i].mean(axis=1),
                errors[:, i],
                fmt=look,
                color=f"C{i}",
                ms=3,
                capsize=2,
                label=f"{name} {i + 1}",
            )
