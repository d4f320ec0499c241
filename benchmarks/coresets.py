"""A 10% coreset against a random sample: the same learners, scored on a held-out quarter, over five seeds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

import fairline
from benchmarks.harness import Row
from benchmarks.learning_tables import Task, tasks

SEEDS = range(5)
LEARNERS = ("forest", "linear")


def run() -> Iterator[Row]:
    results = []
    for task in tasks():
        results.append(np.array([_trial(task, seed) for seed in SEEDS]))
        yield _row(f"{task.name} ({'accuracy' if task.classes else 'R²'})", results[-1])
    yield _row("Mean", np.concatenate(results))


def _row(label: str, trials: np.ndarray) -> Row:
    row = {"Table": label}
    for learner, (sample, coreset) in zip(LEARNERS, trials.T, strict=True):
        row[f"Random, {learner}"] = f"{sample.mean():.3f}"
        row[f"Coreset, {learner}"] = f"{coreset.mean():.3f} (wins {(coreset > sample).sum()} of {len(sample)})"
    return row


def _trial(task: Task, seed: int) -> list[list[float]]:
    train, test = split(task, seed)
    coreset = fairline.apply(train, "coreset", target=task.target, share=0.1, seed=seed).table.to_polars()
    return [list(scores(task, rows, test).values()) for rows in (train.sample(coreset.height, seed=seed), coreset)]


def split(task: Task, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    shuffled = task.frame[np.random.default_rng(seed).permutation(task.frame.height)]
    return shuffled[task.frame.height // 4 :], shuffled[: task.frame.height // 4]


def scores(task: Task, train: pl.DataFrame, test: pl.DataFrame, trees: int = 100) -> dict[str, float]:
    """The learners see only the rows that they are given, and share no code with the operation."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.linear_model import LogisticRegression, RidgeCV

    forest = (RandomForestClassifier if task.classes else RandomForestRegressor)(trees, random_state=0)
    linear = LogisticRegression(max_iter=1_000) if task.classes else RidgeCV()
    seen, unseen = (rows.drop(task.target).cast({pl.Date: pl.Int64}).to_pandas() for rows in (train, test))
    preparation = _preparation()
    seen, unseen = preparation.fit_transform(seen), preparation.transform(unseen)
    return {
        name: model.fit(seen, train[task.target].to_numpy()).score(unseen, test[task.target].to_numpy())
        for name, model in zip(LEARNERS, (forest, linear), strict=True)
    }


def _preparation() -> Any:
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((numbers, make_column_selector(dtype_include="number")), remainder=labels)
