"""synthesise with each method, scored here and not by its own report. Times are CPU times, with the report."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import fairline
from benchmarks.harness import Row, duration
from fairline.tables.operation import Context
from fairline.tables.table import Table
from fairline.toolkit.operations import make_operation
from tests.support.needs import public_data
from tests.support.samples import readings

METHODS = ("auto", "trees", "copula", "mixture", "neural", "series")
SEEDS = (0, 1, 2)
SIZES = (1_000, 10**6)
TARGET = "salary-class"
MARKER = -200


def run() -> Iterator[Row]:
    for method in METHODS:
        yield {"Method": method} | adult(method) | air_quality(method) | timed(method)


def _twin(frame: pl.DataFrame, method: str, seed: int = 0) -> pl.DataFrame:
    context = Context(seed=seed, secret=b"benchmark")
    return make_operation("synthesise", {"method": method}).apply(Table(frame), context).frame


def _seeds(method: str) -> tuple[int, ...]:
    return SEEDS if method == "auto" else SEEDS[:1]


def adult(method: str) -> Row:
    """A fifth of the rows never reaches the operation. The worst seed counts."""
    whole, found = pl.read_csv(public_data("people/adult.csv")), []
    for seed in _seeds(method):
        shuffled = whole.sample(fraction=1, shuffle=True, seed=seed)
        test, train = shuffled[: whole.height // 5], shuffled[whole.height // 5 :]
        made = _twin(train, method, seed)
        real, ours = _auc(train, test), _auc(made, test)
        copies = made.join(train, on=train.columns, how="semi", nulls_equal=True).height
        found.append((real - ours, ours, real, _distance(made, train) / _distance(test, train), copies))
    _, ours, real, *_ = max(found)
    return {
        "Adult: ROC AUC (real rows)": f"{ours:.3f} ({real:.3f})",
        "Distance ratio": f"{min(one[3] for one in found):.2f}",
        "Copies": str(sum(one[4] for one in found)),
    }


def _coded(frame: pl.DataFrame, like: pl.DataFrame) -> Any:
    columns = []
    for real in like:
        own = frame[real.name]
        if real.dtype == pl.String:
            columns += [own.eq_missing(label) for label in real.drop_nulls().unique().sort()]
        else:
            columns.append((own - real.mean()) / real.std())
    return np.column_stack(columns).astype(np.float32)


def _auc(train: pl.DataFrame, test: pl.DataFrame) -> float:
    like = train.drop(TARGET)
    model = HistGradientBoostingClassifier(random_state=0).fit(_coded(train, like), train[TARGET].to_numpy())
    return float(roc_auc_score(test[TARGET].to_numpy(), model.predict_proba(_coded(test, like))[:, 1]))


def _distance(rows: pl.DataFrame, train: pl.DataFrame) -> float:
    nearest = NearestNeighbors(n_neighbors=1).fit(_coded(train, train))
    return float(np.median(nearest.kneighbors(_coded(rows.sample(4_000, seed=0), train))[0]))


def air_quality(method: str) -> Row:
    """The largest change in autocorrelation over the 13 columns, with -200 read as missing and as a number."""
    raw = fairline.read(public_data("sensors/AirQualityUCI.csv")).to_polars()
    names = raw.select(pl.selectors.numeric()).columns
    cleaned = raw.with_columns(pl.col(names).replace(MARKER, None))
    row = {}
    for label, real in (("Air Quality: lag 1, lag 24", cleaned), ("With -200 left in", raw)):
        twins = [_twin(real, method, seed) for seed in _seeds(method)]
        changes = (
            max(abs(_memory(real[name], lag) - _memory(made[name], lag)) for name in names for made in twins)
            for lag in (1, 24)
        )
        row[label] = ", ".join(f"{change:.3f}" for change in changes)
    return row


def _memory(values: pl.Series, lag: int) -> float:
    return float(values.cast(pl.Float64).to_pandas().autocorr(lag))


def timed(method: str) -> Row:
    row = {}
    for rows in SIZES:
        frame = readings(rows)
        started = time.process_time()
        _twin(frame, method)
        row[f"{rows:,} rows"] = duration(time.process_time() - started)
    return row
