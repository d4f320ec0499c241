import json
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import fairline
from fairline.errors import InputError
from fairline.learning.synthetic import report
from fairline.tables.operation import Context
from fairline.tables.table import Table
from fairline.toolkit.operations import make_operation

TABLE_METHODS = ["trees", "copula", "mixture", "neural"]


def synthesise(frame, seed=0, secret=b"key", **parameters):
    return make_operation("synthesise", parameters).apply(Table(frame), Context("frugal", seed, secret=secret))


def staff(rows=800):
    rng = np.random.default_rng(0)
    age = rng.integers(20, 65, rows)
    pay = (age * 900 + rng.normal(0, 5_000, rows)).round(-1)
    return pl.DataFrame(
        {
            "age": age,
            "pay": pay.astype(int),
            "height": pl.Series(rng.normal(1.7, 0.1, rows).round(2)).set(pl.Series(rng.random(rows) < 0.2), None),
            "joined": [date(2020, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 900, rows)],
            "fee": [Decimal(int(cents)) / 100 for cents in rng.integers(100, 9_000, rows)],
            "remote": rng.random(rows) < 0.3,
            "grade": np.where(pay + rng.normal(0, 4_000, rows) > 40_000, "senior", "junior"),
        }
    )


def weather(rows=1_500, seed=0):
    rng, drift = np.random.default_rng(seed), np.zeros(rows)
    for row in range(1, rows):
        drift[row] = 0.9 * drift[row - 1] + rng.normal()
    warmth = 10 + 4 * np.sin(np.arange(rows) * np.pi / 12) + drift
    return pl.DataFrame(
        {
            "time": [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(rows)],
            "warmth": warmth.round(2),
            "ozone": np.exp(warmth / 6 + rng.normal(0, 0.2, rows)).round(2),
        }
    )


def memory(values, lag):
    return values.to_pandas().autocorr(lag)


@pytest.mark.parametrize("method", TABLE_METHODS)
def test_a_twin_keeps_the_form_and_the_relations_and_copies_no_row(method):
    real = staff()
    outcome = synthesise(real, method=method)
    made = outcome.frame
    assert (made.schema, made.height, outcome.made_up_cells) == (real.schema, 800, 800 * 7)
    for name in ("age", "pay", "height", "joined", "fee"):
        assert made[name].drop_nulls().is_between(real[name].min(), real[name].max()).all()
    assert (made["pay"] % 10 == 0).all()
    assert all(round(height, 2) == height for height in made["height"].drop_nulls())
    assert made["height"].null_count() == pytest.approx(real["height"].null_count(), abs=50)
    assert made.drop("height").null_count().sum_horizontal().item() == 0
    assert set(made["grade"]) == {"junior", "senior"}
    assert made.select(pl.corr("age", "pay")).item() > 0.7
    assert made.join(real, on=real.columns, how="semi", nulls_equal=True).is_empty()
    found = outcome.report
    assert (found["method"], found["left_out"], found["privacy"]["copies"]) == (method, [], 0)
    assert min(found["fidelity"][name] for name in ("marginals", "correlations", "pca")) > 0.85
    assert (found["utility"]["target"], found["utility"]["metric"]) == ("grade", "roc_auc")
    assert found["utility"]["synthetic"] > found["utility"]["real"] - 0.06
    assert found["privacy"]["distance_ratio"] > 0.85


def test_identifiers_keys_prose_and_rare_values_never_come_out():
    rows = range(800)
    real = staff().with_columns(
        pay=pl.when(pl.int_range(800) == 7).then(987_654_320).otherwise("pay"),
        team=pl.Series(["Falconry"] * 4 + ["Sales", "Stores"] * 398),
        contact=pl.Series([f"person{row % 8}@example.org" for row in rows]),
        surname=pl.Series(["Abara", "Lindqvist"] * 400),
        remark=pl.Series([f"was seen at gate {row % 40} again" for row in rows]),
        badge=pl.Series([f"B{row}" for row in rows]),
        number=pl.Series(rows),
        household_id=pl.Series([7 * (row // 8) for row in rows]),
    )
    outcome = synthesise(real, rows=3_000, leave_out="remote")
    assert outcome.report["left_out"] == ["remote", "contact", "surname", "remark", "badge", "number", "household_id"]
    assert set(outcome.frame["team"]) == {"Sales", "Stores"}
    assert outcome.frame["pay"].max() < 100_000
    told = json.dumps(outcome.report) + outcome.summary
    assert not any(value in told for value in ("Falconry", "Sales", "senior", "Abara", "example.org", "987654320"))


def test_the_seed_alone_does_not_reproduce_a_twin():
    real = staff(100)
    first = synthesise(real).frame
    assert first.equals(synthesise(real).frame)
    assert not first.equals(synthesise(real, secret=b"other").frame)
    assert not first.equals(synthesise(real, seed=1).frame)
    assert not synthesise(real, secret=b"").frame.equals(synthesise(real, secret=b"").frame)


def test_the_report_tells_copies_and_unrelated_columns():
    real = staff()
    learnt, holdout = real[:600], real[600:]
    assert report.copied(learnt, real).all()
    assert report.distance_ratio(report.Synthesis(learnt, learnt, holdout)) == 0
    apart = pl.DataFrame([values.shuffle(seed) for seed, values in enumerate(learnt)])
    unrelated = report.Synthesis(apart, learnt, holdout)
    assert report.fidelity(unrelated)["marginals"] == pytest.approx(1)
    assert report.fidelity(unrelated)["correlations"] < 0.6
    scores = report.utility(unrelated, "pay")
    assert (scores["metric"], scores["real"] > 0.7, scores["synthetic"] < 0.2) == ("r2", True, True)


def test_a_series_keeps_its_memory_its_season_and_its_outages():
    real = weather().with_columns(ozone=pl.when(pl.int_range(1_500) % 300 < 30).then(-200.0).otherwise("ozone"))
    outcome = synthesise(real)
    made = outcome.frame
    assert outcome.report["method"] == "series"
    assert list(outcome.report["fidelity"]["autocorrelation"]) == ["lag_1", "lag_24"]
    assert made["time"].equals(real["time"])
    for name in ("warmth", "ozone"):
        for lag in (1, 24):
            assert memory(made[name], lag) == pytest.approx(memory(real[name], lag), abs=0.1)
    assert (made["ozone"] == -200).mean() == pytest.approx(0.1, abs=0.04)
    assert made["ozone"].filter(made["ozone"] != -200).min() > 0
    hourly = made.group_by(pl.col("time").dt.hour()).agg(pl.mean("warmth")).sort("warmth")
    assert hourly["time"][-1] in (5, 6, 7)
    # Its weather is its own: beyond the season, it says nothing of the real hour.
    swings = [frame["warmth"].diff(24).drop_nulls() for frame in (real, made)]
    assert abs(np.corrcoef(swings)[0, 1]) < 0.3


@pytest.mark.parametrize("shape", [lambda level: level, lambda level: np.exp(level / 20)], ids=["steady", "growing"])
def test_a_smooth_series_with_a_trend_keeps_the_size_of_its_steps(shape):
    hours, noise = np.arange(900), np.random.default_rng(0).normal(0, 0.1, 900)
    levels = shape(hours / 20 + 2 * np.sin(hours / 8.3) + noise)
    real = weather(900).select("time", level=pl.Series(levels.round(3)).scatter(range(200, 215), None))
    assert synthesise(real).frame["level"].diff().std() == pytest.approx(real["level"].diff().std(), rel=0.2)


@pytest.mark.parametrize("rows", [1, 2_000])
def test_each_series_keeps_its_own_level(rows):
    north, south = weather(300), weather(300, seed=1).with_columns(pl.col("warmth") + 50)
    real = pl.concat([north.with_columns(site=pl.lit("north")), south.with_columns(site=pl.lit("south"))])
    made = synthesise(real, rows=rows).frame
    assert (made.schema, made.height) == (real.schema, rows)
    assert ((made["warmth"] > 35) == (made["site"] == "south")).all()
    assert not made.select("site", "time").is_duplicated().any()


@pytest.mark.parametrize(
    "axis",
    [
        {"month": [f"{2000 + month // 12}-{month % 12 + 1:02}" for month in range(120)]},
        {"year": [2000 + month // 12 for month in range(120)], "month": [month % 12 + 1 for month in range(120)]},
        {"year": range(1900, 2020)},
        {"day": pl.Series(np.busday_offset("2024-01-01", np.arange(120)))},
        {"at": weather(120)["time"].dt.replace_time_zone("Europe/Oslo")},
    ],
)
def test_times_are_spelt_as_the_real_ones(axis):
    real = pl.DataFrame(axis).hstack(weather(120).drop("time"))
    assert synthesise(real).frame.select(list(axis)).equals(real.select(list(axis)))


def test_sorted_rows_are_no_series():
    assert synthesise(staff().drop("joined").sort("pay")).report["method"] == "trees"


def test_a_recipe_counts_every_cell_as_made_up():
    assert fairline.apply(staff(100), "synthesise", rows=30).table.artificial_cells == 30 * 7


@pytest.mark.parametrize(
    ("frame", "parameters", "words"),
    [
        (staff(10), {}, "needs 20 rows"),
        (staff(200).select("remote", "grade"), {}, "would equal real ones"),
        (pl.DataFrame({"surname": ["Abara"] * 30}), {}, "No column is left"),
        (staff(30), {"method": "series"}, "series needs 50 rows"),
        (staff(30), {"rows": 10**9}, "rows: at most"),
        (staff(30), {"rows": 0}, "rows:"),
        (staff(30), {"target": "pay", "leave_out": "pay"}, "is not learnt"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(frame, parameters, words):
    with pytest.raises(InputError, match=words):
        synthesise(frame, **parameters)
