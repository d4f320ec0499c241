"""Held-out scores: disaggregation in quick mode, then five tables against FLAML with 10 s and one thread each."""

import json
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn import metrics

import fairline
from benchmarks.harness import FOLDER, Peer, Row, duration, run_command
from benchmarks.learning_tables import Task, tasks
from fairline.learning.baselines import Search, fit_baseline
from fairline.tables.table import Table
from tests.support.needs import DATA

FLAML = Peer("flaml", ("flaml[automl]==2.8.0", "pyarrow"))
SECONDS = 10


def run() -> Iterator[Row]:
    for module in ("lightgbm", "optuna"):  # neither side is charged for its imports
        import_module(module)
    yield from energy()
    yield from map(against_flaml, tasks())


def energy() -> Iterator[Row]:
    table = fairline.read(DATA / "energy/ukdale_house2_2013-07.csv")
    for appliance in ("Dishwasher", "Kettle"):
        report = fit_baseline(table, Search(target=appliance, features=["Aggregate"])).report
        classic = next(line for line in report["leaderboard"] if line["model"] == "combinatorial")
        yield _row(appliance, report) | {"Peer": f"{classic['score']:.4g} (combinatorial optimisation)"}


def against_flaml(task: Task) -> Row:
    kind = "classification" if task.classes else "regression"
    found = fit_baseline(Table(task.frame), Search(target=task.target, task=kind, mode="auto", seconds=SECONDS))
    metric, held_out = found.report["metric"], task.frame[found.held_out]
    training = task.frame.filter(~pl.int_range(pl.len()).is_in(found.held_out.tolist()))
    with TemporaryDirectory() as folder:
        paths = [Path(folder, "training"), Path(folder, "held-out")]
        for frame, path in zip((training, held_out), paths, strict=True):
            frame.write_parquet(path)
        script = [FLAML.program("python"), FOLDER / "peers/run_flaml.py", *paths, task.target, metric, SECONDS]
        theirs = json.loads(run_command(["env", "OMP_NUM_THREADS=1", *script]).output.splitlines()[-1])
    truth = held_out[task.target].to_numpy()
    assert np.isclose(_score(metric, truth, found.outputs), found.report["score"], rtol=1e-3)
    score = _score(metric, truth, np.array(theirs["outputs"]))
    return _row(task.name, found.report) | {"Peer": f"{score:.4g} (FLAML, {duration(theirs['seconds'])})"}


def _score(metric: str, truth: np.ndarray, outputs: np.ndarray) -> float:
    if metric == "log_loss":
        return metrics.log_loss(truth, outputs / outputs.sum(axis=1, keepdims=True))
    return (metrics.mean_absolute_error if metric == "mae" else metrics.roc_auc_score)(truth, outputs[:, -1])


def _row(name: str, report: dict) -> Row:
    return {
        "Table": name,
        "Metric": report["metric"],
        "Trivial": f"{report['trivial']:.4g}",
        "Fairline": f"{report['score']:.4g} ({report['model']}, {duration(report['seconds'])})",
    }
