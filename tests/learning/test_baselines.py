import json
import pickle
import subprocess
import sys
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from pydantic import ValidationError
from sklearn import metrics

import fairline
from fairline.cli.main import fairline as command
from fairline.errors import InputError
from fairline.learning.baselines import Search, fit_baseline, load_model, recheck
from fairline.learning.baselines.encoding import Inputs
from fairline.learning.baselines.explaining import shap_values
from fairline.learning.baselines.problem import pose
from fairline.learning.baselines.target import energy_metrics
from fairline.tables.table import Table

SMALL = {"boosting": {"rounds": 40}, "forest": {"trees": 10}, "mlp": {"epochs": 15}, "linear": {}, "tree": {}}


def mixed(rows=400):
    rng = np.random.default_rng(0)
    size, colour = rng.normal(size=rows), rng.choice(["red", "green", "blue"], rows)
    signal = 2 * size + (colour == "red") + rng.normal(0, 0.6, rows)
    return pl.DataFrame(
        {
            "size": pl.Series(size * 1e6 + 1e9).scatter(range(0, rows, 25), None),
            "colour": pl.Series(colour).scatter(range(0, rows, 30), None),
            "noise": pl.Series(rng.normal(size=rows)).scatter([1, 2], [np.inf, np.nan]),
            "born": [date(1970, 1, 1) + timedelta(days=int(day)) for day in rng.integers(9000, size=rows)],
            "at": [time(int(hour)) for hour in rng.integers(24, size=rows)],
            "note": [f"{word} item {row}" for row, word in enumerate(rng.choice(["good", "poor"], rows))],
            "flag": rng.random(rows) < 0.5,
            "empty": pl.Series([None] * rows, dtype=pl.String),
            "amount": signal,
            "high": signal > 0,
            "grade": pl.Series(np.array(["a", "b", "c"])[np.digitize(signal, [-1, 1])]).scatter(5, "rare"),
        }
    )


def only(frame, target):
    return Table(frame.drop({"amount", "high", "grade"} - {target}))


def house(rows=1500):
    rng = np.random.default_rng(0)
    kettle, heater = (np.repeat(rng.random(rows // 5) < 0.12, 5) * watts for watts in (2000.0, 700.0))
    minutes = [datetime(2024, 1, 1) + timedelta(minutes=row) for row in range(rows)]
    return pl.DataFrame({"time": minutes, "mains": kettle + heater + rng.normal(150, 10, rows), "kettle": kettle})


def manual(target, family, parameters=None, **more):
    parameters = SMALL.get(family, {}) if parameters is None else parameters
    return Search(target=target, mode="manual", families=[family], parameters=parameters, **more)


def assert_stored_faithfully(found, table):
    assert load_model(found.model).outputs(table)[found.held_out] == pytest.approx(found.outputs, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("family", SMALL)
@pytest.mark.parametrize(("target", "metric"), [("amount", "mae"), ("high", "roc_auc"), ("grade", "log_loss")])
def test_each_family_learns_from_mixed_columns_and_is_stored_faithfully(family, target, metric):
    table = only(mixed(), target)
    found = fit_baseline(table, manual(target, family, {"depth": 3} if family == "tree" else None))
    report = json.loads(json.dumps(found.report, allow_nan=False))
    assert report["metric"] == metric
    assert (report["score"] > report["trivial"]) == report["higher_is_better"]
    assert [line["model"] for line in report["leaderboard"]] == [family, "trivial"]
    assert report["importances"][0]["column"] == "size"
    assert_stored_faithfully(found, table)
    assert load_model(found.model).predict(table).dtype == table[target].dtype
    if metric != "log_loss":
        measure = metrics.roc_auc_score if metric == "roc_auc" else metrics.mean_absolute_error
        assert report["score"] == pytest.approx(measure(table[target][found.held_out], found.outputs[:, -1]))


@pytest.mark.parametrize("family", ["boosting", "combinatorial", "gru", "lstm", "autoencoder"])
def test_an_appliance_is_told_from_the_aggregate(family):
    table = Table(house())
    found = fit_baseline(
        table, manual("kettle", family, SMALL.get(family, {"epochs": 10} if family[0] != "c" else {}), window=9)
    )
    assert found.report["task"] == "disaggregation"
    assert found.report["score"] < found.report["trivial"] / 2
    assert found.held_out.tolist() == list(range(1200, 1500))
    assert max(found.report["window_importances"], key=lambda one: one["value"])["start"] == 0
    assert_stored_faithfully(found, table)


def test_the_energy_metrics():
    found = energy_metrics(np.array([0.0, 100, 100, 0]), np.array([0.0, 80, 0, 40]), on_above=10)
    assert found == pytest.approx(
        {"accuracy": 0.5, "precision": 0.5, "recall": 0.5, "f1": 0.5}
        | {"relative_energy_error": 0.4, "nad": 0.8**0.5, "disaggregation_accuracy": 0.6}
    )


@pytest.mark.parametrize("ordered", [None, False])
@pytest.mark.parametrize("way", [1, -1])
def test_ordered_rows_are_never_shuffled(ordered, way):
    frame = house()[::way]
    problem = pose(Table(frame), Search(target="kettle", features=["mains"], ordered=ordered))
    times = frame["time"].to_numpy()[problem.source_rows]
    for earlier, later in [*problem.folds, (problem.training, problem.held_out)]:
        assert times[earlier].max() < times[later].min()
    assert problem.training[-1] + problem.encoder.window - 1 - problem.encoder.now < problem.held_out[0]


def test_a_window_finds_a_lag_and_sees_no_later_row():
    cause = np.random.default_rng(0).normal(size=600)
    past, future = (
        fit_baseline(Table(pl.DataFrame({"x": cause, "y": np.roll(cause, lag)})), manual("y", "linear", window=9))
        for lag in (2, -2)
    )
    assert past.report["score"] < 0.05 < 0.7 < future.report["score"]
    assert max(past.report["window_importances"], key=lambda one: one["value"])["start"] == -2


def test_a_table_that_runs_backwards_is_predicted_as_it_was_learnt():
    table = Table(house()[::-1])
    assert_stored_faithfully(fit_baseline(table, manual("kettle", "linear", window=5)), table)


def test_the_held_out_rows_have_no_say_in_the_search():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = np.sin(2 * x) + x + rng.normal(0, 0.2, 200)
    search = Search(target="y", ordered=True, window=1, families=["linear", "tree", "blend"], seconds=3600)
    shares = []
    honest = fit_baseline(Table(pl.DataFrame({"x": x, "y": y})), search, shares.append)
    x[160:], y[160:] = 50 * x[160:], -y[160:]
    spoilt = fit_baseline(Table(pl.DataFrame({"x": x, "y": y})), search)
    assert honest.report["best"] == spoilt.report["best"]
    assert honest.report["trials"] == 50
    assert honest.report["score"] < spoilt.report["score"]
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_recheck_repeats_the_score_and_follows_the_data():
    frame = only(mixed(), "amount").to_polars()
    members = [{"model": name, "parameters": SMALL[name], "weight": 0.5} for name in ("boosting", "mlp")]
    first = fit_baseline(Table(frame), manual("amount", "blend", {"members": members}))
    assert_stored_faithfully(first, Table(frame))
    assert recheck(Table(frame[::-1]), first.report).report["score"] == pytest.approx(first.report["score"])
    worse = frame.with_columns(pl.col("size").shuffle(0))
    assert recheck(Table(worse), first.report).report["score"] > 1.5 * first.report["score"]
    with pytest.raises(InputError, match="no column “size”"):
        recheck(Table(frame.drop("size")), first.report)


def test_rows_keep_their_side_when_others_are_added():
    frame = only(mixed(), "high").to_polars()
    before, after = (set(pose(Table(one), Search(target="high")).held_out) for one in (frame[:380], frame))
    assert len(before & after) > 0.9 * len(before)


def test_leaks_and_row_numbers_are_named():
    frame = only(mixed(), "amount").to_polars().with_columns(copy=pl.col("amount").exp(), id=pl.int_range(400))
    warnings = fit_baseline(Table(frame), manual("amount", "linear")).report["warnings"]
    assert [warning.split()[0] for warning in warnings if "leak" in warning] == ["“copy”"]
    assert "Left out, as mere row numbers: “id”." in warnings


def test_shap_values_come_near_the_exact_ones():
    def predict(inputs):
        return (inputs.cells[:, 0] * inputs.cells[:, 1] + 3 * inputs.cells[:, 2])[:, None]

    rows, background = Inputs(np.tile([2.0, 4, 1], (4000, 1))), Inputs(np.zeros((4000, 3)))
    values = shap_values(predict, rows, background, (np.arange(3), np.empty((1, 0), int)), np.random.default_rng(0))
    assert values.mean(axis=0)[:, 0] == pytest.approx([4, 4, 3], abs=0.2)


@pytest.mark.parametrize("target", ["amount", "high", "grade"])
def test_a_tiny_table_is_searched(target):
    report = fit_baseline(only(mixed(12), target), Search(target=target, seconds=1)).report
    assert any("rough" in warning for warning in report["warnings"])


def test_a_large_table_is_sampled():
    x = np.random.default_rng(0).normal(size=100_000)
    report = fit_baseline(Table(pl.DataFrame({"x": x, "y": x}).lazy()), manual("y", "linear", seconds=1)).report
    assert report["rows"] == 20_000
    assert "A sample of 20,000 of the 100,000 rows were used." in report["warnings"]


@pytest.mark.parametrize(
    "settings",
    [
        {"mode": "manual"},
        {"parameters": {"depth": 3}},
        {"features": ["y"]},
        {"ordered": False, "window": 5},
        {"mode": "manual", "families": ["tree"], "parameters": {"depth": 99}},
        {"mode": "manual", "families": ["tree"], "parameters": {"depth": "3"}},
        {"mode": "manual", "families": ["tree"], "parameters": {"height": 3}},
        {"mode": "manual", "families": ["blend"], "parameters": {"members": [{"model": "blend"}]}},
    ],
)
def test_settings_that_break_a_rule_are_refused(settings):
    with pytest.raises(ValidationError):
        Search(target="y", **settings)


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (mixed(), {"target": "absent"}, "no column"),
        (mixed(), {"target": "note"}, "classes"),
        (mixed(), {"target": "born"}, "not a column of numbers"),
        (mixed(), {"target": "amount", "families": ["gru"]}, "needs windows"),
        (mixed(), {"target": "amount", "seconds": 0}, "seconds"),
        (mixed(9), {"target": "amount"}, "at least 10 rows"),
        (mixed().with_columns(amount=1.5), {"target": "amount"}, "only one value"),
        (mixed().select("amount"), {"target": "amount"}, "no other column"),
    ],
)
def test_what_cannot_be_learnt_is_refused(frame, options, words):
    with pytest.raises(InputError, match=words):
        fairline.baseline(frame, **options)


def test_only_model_files_are_loaded():
    content = fit_baseline(only(mixed(), "high"), manual("high", "tree")).model
    for bad in (b"", pickle.dumps({"a": 1}), content[:-9], content.replace(b"baseline-1", b"baseline-9")):
        with pytest.raises(InputError, match="not a Fairline model"):
            load_model(bad)
    with pytest.raises(InputError, match="needs the column “size”"):
        load_model(content).predict(mixed().drop("size"))
    with pytest.raises(InputError, match="type"):
        load_model(content).predict(mixed().with_columns(size=pl.lit("large")))


def test_the_command_reports_and_writes_the_model(tmp_path):
    house().write_csv(path := tmp_path / "house.csv")
    arguments = ["baseline", str(path), "--target", "kettle", "--mode", "manual", "--family", "tree", "--window", "3"]
    assert "trivial" in CliRunner().invoke(command, arguments).stdout
    result = CliRunner().invoke(command, [*arguments, "--set", "depth=2", "--json", "-o", str(tmp_path / "model")])
    assert json.loads(result.stdout)["leaderboard"][0]["parameters"]["depth"] == 2
    assert len(load_model((tmp_path / "model").read_bytes()).predict(fairline.read(path))) == 1500


def test_the_settings_are_light_to_import():
    code = "import sys; from fairline.learning.baselines import Search; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
