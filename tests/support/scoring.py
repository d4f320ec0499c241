"""Scoring the curation operations on public data. The tests and the benchmarks share this."""

import json

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, roc_auc_score

import fairline
from tests.support.needs import public_data


def outlier_sets():
    frames = {path.stem: pl.read_parquet(path) for path in sorted(public_data("outliers").glob("*.parquet"))}
    return {name: (frame.drop("label"), frame["label"].to_numpy()) for name, frame in frames.items()}


def outlier_quality(**settings):
    """Mean ROC AUC and mean F1."""
    found = [(fairline.apply(frame, "outliers", **settings).table, truth) for frame, truth in outlier_sets().values()]
    pairs = [
        (roc_auc_score(truth, table["outlier_score"]), f1_score(truth, table["outlier"])) for table, truth in found
    ]
    return tuple(np.mean(pairs, axis=0))


def nab_score(**settings):
    """The Numenta Anomaly Benchmark's standard profile, of the marked rows, with no threshold tuned afterwards."""
    windows, total = json.loads(public_data("anomalies/windows.json").read_text()), 0.0
    for name, spans in windows.items():
        table = fairline.apply(public_data(f"anomalies/{name}"), "outliers", **settings).table
        times = table["timestamp"].to_numpy()
        bounds = [
            np.flatnonzero((times >= np.datetime64(start)) & (times <= np.datetime64(end)))[[0, -1]]
            for start, end in spans
        ]
        marks = np.flatnonzero(table["outlier"])
        total += _nab_file(marks[marks >= min(0.15 * table.rows, 750)], bounds)
    count = sum(map(len, windows.values()))
    return 100 * (total + count) / (2 * count)


def _nab_file(marks, windows):
    def sigmoid(position):
        return 2 / (1 + np.exp(5 * position)) - 1 if position <= 3 else -1

    score = 0.0
    for start, end in windows:
        inside = marks[(marks >= start) & (marks <= end)]
        score += sigmoid(-(end - inside[0] + 1) / (end - start + 1)) / sigmoid(-1) if len(inside) else -1
    for mark in (mark for mark in marks if not any(start <= mark <= end for start, end in windows)):
        passed = [(start, end) for start, end in windows if end < mark]
        score += 0.11 * (sigmoid((mark - passed[-1][1]) / (passed[-1][1] - passed[-1][0])) if passed else -1)
    return score


def pairwise_f1(groups, entities):
    def pairs(*columns):
        sizes = (
            pl.DataFrame({str(i): column for i, column in enumerate(columns)})
            .drop_nulls()
            .group_by(pl.all())
            .len()["len"]
        )
        return int((sizes.cast(pl.Int64) * (sizes - 1) // 2).sum())

    return 2 * pairs(groups, entities) / (pairs(groups) + pairs(entities))


def duplicate_quality(name, **settings):
    frame = fairline.read(public_data(f"duplicates/{name}.csv")).to_polars()
    return pairwise_f1(
        fairline.apply(frame.drop("entity"), "deduplicate", **settings).table["duplicate_group"], frame["entity"]
    )


def sensor_table(name):
    """Footfall has each street's total, and its two directions. With those, a hidden total is a mere sum."""
    if name == "Air Quality":
        return fairline.read(public_data("sensors/AirQualityUCI.csv"), missing=-200).to_polars()
    frame = fairline.read(public_data("sensors/pedestrian-count-dcc-2022.csv")).to_polars()
    return frame.select("Time", *(column for column in frame.columns[1::3] if frame[column].n_unique() > 2))


def imputation_error(frame, block, seed=0, **settings):
    """With a fifth of each column hidden, in blocks of so many rows: the RMSE in standard deviations.

    First as the mean over the columns, then over all hidden cells at once.
    """
    rng, names = np.random.default_rng(seed), frame.select(pl.selectors.numeric()).columns
    hidden = np.repeat(rng.random((frame.height // block + 1, len(names))) < 0.2, block, axis=0)[: frame.height]
    holed = frame.with_columns(
        frame[name].set(pl.Series(mask), None) for name, mask in zip(names, hidden.T, strict=True)
    )
    truth, filled = (
        some.select(names).to_numpy().astype(float)
        for some in (frame, fairline.apply(holed, "impute", **settings).table.to_polars())
    )
    squares = np.where(hidden, ((filled - truth) / np.nanstd(truth, axis=0)) ** 2, np.nan)
    return float(np.sqrt(np.nanmean(squares, axis=0)).mean()), float(np.sqrt(np.nanmean(squares)))
