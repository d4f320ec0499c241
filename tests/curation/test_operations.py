from datetime import date, datetime
from typing import get_args

import numpy as np
import polars as pl
import pytest
from faker import Faker
from polars.testing import assert_frame_equal

import fairline
from fairline.quality.curation.outliers.operation import Method
from fairline.quality.curation.smoothing import FILTERS
from tests.support import scoring
from tests.support.people import people
from tests.support.samples import readings

IN_TIME = ["autoregressive", "lstm", "rolling-z"]


def result(frame, operation, **parameters):
    return fairline.apply(frame, operation, **parameters).table.to_polars()


def wave(rows=2000, noise=0.0, seed=0, period=100):
    clean = 5 * np.sin(np.arange(rows) * 2 * np.pi / period) + np.arange(rows) / 500
    return readings(rows).select("time", level=clean + np.random.default_rng(seed).normal(0, noise, rows))


def gaussian(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(rng.normal(size=(rows, columns)) @ (np.eye(columns) + 0.3), orient="row")


@pytest.mark.parametrize("method", [method for method in get_args(Method) if method not in IN_TIME])
def test_every_detector_marks_a_planted_row_and_names_its_column(method):
    frame = gaussian(500, 4)
    frame[7, "column_2"] = 25
    marked = result(frame, "outliers", method=method)
    rank = (marked["outlier_score"] > marked[7, "outlier_score"]).sum()
    # The first two add up each column's rarity, so one wild cell counts no more than a merely rare one.
    assert rank < {"hbos": 150, "ecod": 150, "deep-svdd": 50}.get(method, 5)
    assert marked["outlier"].mean() < 0.25
    assert rank > 0 or marked.row(7)[-3::2] == (True, "column_2")


@pytest.mark.parametrize("method", ["auto", *IN_TIME])
def test_spikes_are_found_within_each_series_whatever_the_order_of_the_rows(method):
    low, high = wave(noise=0.2), wave(noise=0.2, seed=1).with_columns(pl.col("level") + 100)
    low[500, "level"] += 5  # within the series' range
    long = pl.concat([low.with_columns(site=pl.lit("a")), high.with_columns(site=pl.lit("b"))]).sample(
        fraction=1, shuffle=True, seed=0
    )
    marked = result(long, "outliers", method=method).filter("outlier")
    assert ("a", low[500, "time"], "level") in marked.select("site", "time", "outlier_columns").rows()
    assert marked.height < 0.0025 * long.height


@pytest.mark.parametrize(("rows", "columns"), [(300, 2), (1000, 1), (2000, 6), (1000, 30)])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_clean_gaussian_data_gets_under_one_mark_in_a_hundred(rows, columns, seed):
    assert result(gaussian(rows, columns, seed), "outliers")["outlier"].mean() < 0.01


def test_many_spikes_do_not_hide_each_other():
    frame = wave(noise=0.2).with_columns(pl.col("level") + (pl.int_range(2000) % 23 == 0) * 30)
    assert result(frame, "outliers", action="remove")["level"].max() < 12


def test_outliers_on_public_data():
    auc, f1 = scoring.outlier_quality()
    assert (auc >= 0.86, f1 >= 0.42, scoring.nab_score() >= 70) == (True, True, True)


@pytest.mark.parametrize(
    ("name", "least"), [("restaurants", 0.92), ("febrl1", 0.99), ("febrl3", 0.99), ("dblp_acm", 0.9)]
)
def test_duplicates_in_public_data(name, least):
    assert scoring.duplicate_quality(name) >= least


@pytest.mark.parametrize(
    ("parameters", "least"),
    [
        ({}, 0.98),
        ({"indexing": "full"}, 0.95),
        ({"indexing": "block", "on": "town"}, 0.75),
        ({"indexing": "sorted-neighbourhood", "on": ["surname"]}, 0.8),
        ({"rules": {"surname": 0.7, "born": 0.85, "street": 0.7}}, 0.75),
    ],
)
def test_mistyped_people_are_grouped(parameters, least):
    frame = people(600)
    groups = result(frame.drop("entity").with_row_index("id"), "deduplicate", **parameters)["duplicate_group"]
    assert scoring.pairwise_f1(groups, frame["entity"]) >= least


@pytest.mark.parametrize(
    "frame",
    [
        people(3000, repeated=0).drop("entity"),
        readings().with_columns(pl.selectors.float().round(0), site=pl.lit("north mast")),
        readings(1),
    ],
)
def test_rows_that_merely_look_alike_are_no_duplicates(frame):
    assert result(frame, "deduplicate")["duplicate_group"].count() == 0


def test_removing_duplicates_keeps_the_most_complete_row():
    frame = pl.DataFrame({"code": ["a", "b", "a", "a"], "n": [None, 2, 1, 1]})
    assert result(frame, "deduplicate", action="remove").rows() == [("a", None), ("b", 2), ("a", 1)]
    assert result(frame, "deduplicate", action="remove", columns="code").rows() == [("b", 2), ("a", 1)]


def test_too_many_pairs_are_refused():
    with pytest.raises(fairline.InputError, match="indexing: that makes"):
        result(people(7000), "deduplicate", indexing="full")


GAPPY = pl.DataFrame(
    {"day": [date(2024, 1, day) for day in (5, 1, 2, 3, 6, 9)], "x": [None, 1.0, 1.0, 4.0, 10.0, None]}
)


@pytest.mark.parametrize(
    ("method", "filled"),
    [("mean", [4, 4]), ("median", [2.5, 2.5]), ("mode", [1, 1]), ("previous", [4, 10]), ("interpolation", [8, 10])],
)
def test_simple_fillings_follow_time_and_stay_within_a_series(method, filled):
    long = pl.concat([GAPPY.with_columns(site=pl.lit("a")), GAPPY.with_columns(pl.col("x") + 100, site=pl.lit("b"))])
    assert result(long, "impute", method=method)["x"].gather([0, 5, 6, 11]).to_list() == [
        *filled,
        *(x + 100 for x in filled),
    ]


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("method", ["auto", "knn", "iterative"])
def test_imputation_beats_the_mean_keeps_what_was_observed_and_knows_its_error(method, timed):
    whole = readings(1500) if timed else readings(1500).drop("time")
    hidden = pl.Series(np.random.default_rng(0).random(1500) < 0.2)
    run = fairline.apply(whole.with_columns(whole["sensor_1"].set(hidden, None)), "impute", method=method)

    error = ((run.table["sensor_1"] - whole["sensor_1"]).filter(hidden) ** 2).mean() ** 0.5
    assert_frame_equal(run.table.to_polars().filter(~hidden), whole.filter(~hidden), check_exact=True)
    assert error < 0.35 * whole["sensor_1"].std()
    assert run.steps[0]["report"]["columns"]["sensor_1"]["expected_error"] == pytest.approx(error, rel=0.5)
    assert run.marks[0].rows.tolist() == hidden.arg_true().to_list()
    assert fairline.profile(run.table)["quality"]["artificiality"] == hidden.sum() / run.table.cells


def test_labels_are_filled_but_free_text_is_not_and_whole_numbers_stay_whole():
    frame = pl.DataFrame(
        {"kind": ["a", "a", "a", "b", None, "a"], "name": ["p", "q", "r", "s", None, "t"], "n": [1, 2, 2, 4, None, 9]}
    )
    filled = result(frame, "impute", flag=True)
    assert filled.select("kind", "name", "kind_imputed").row(4) == ("a", None, True)
    assert (filled["n"].dtype, filled["n"].null_count()) == (pl.Int64, 0)


@pytest.mark.parametrize(
    "whole",
    [
        readings(60),
        readings(60).select(pl.col("time").dt.date().alias("day"), pl.col("time").dt.time(), "sensor_0"),
        pl.DataFrame(
            {
                "month": pl.date_range(date(2020, 1, 1), date(2024, 12, 1), "1mo", eager=True).dt.month_end(),
                "x": range(60),
            }
        ),
        pl.DataFrame({"land": ["a"] * 30 + ["b"] * 30, "year": [*range(1990, 2020)] * 2, "x": range(60)}),
    ],
)
def test_missing_times_are_inserted(whole):
    filled = result(whole.filter(~pl.int_range(60).is_in([5, 6, 40])), "impute", insert_times=True)
    assert_frame_equal(filled.drop("x", "^sensor.*$", strict=False), whole.drop("x", "^sensor.*$", strict=False))
    assert filled.null_count().sum_horizontal().item() == 0


@pytest.mark.parametrize(
    ("name", "block", "most"),
    [("Air Quality", 1, 0.14), ("Air Quality", 24, 0.3), ("Footfall", 1, 0.38), ("Footfall", 24, 0.5)],
)
def test_imputation_on_the_sensor_files(name, block, most):
    assert scoring.imputation_error(scoring.sensor_table(name), block, seed=7)[0] <= most


@pytest.mark.parametrize("period", [30, 200])
@pytest.mark.parametrize("method", FILTERS)
def test_denoising_lowers_the_error_without_shifting_the_signal(method, period):
    clean, noisy = wave(period=period)["level"].to_numpy(), wave(noise=1, period=period)
    noisy[300, "level"] = None
    smooth = result(noisy.reverse(), "denoise", method=method)["level"].reverse().to_numpy()
    errors = {shift: np.nanmean((np.roll(smooth, shift) - clean)[20:-20] ** 2) for shift in range(-3, 4)}
    assert errors[0] < 0.8
    assert np.flatnonzero(np.isnan(smooth)).tolist() == [300]
    assert min(errors, key=errors.get) == 0 or method in ("exponential", "lms", "nlms", "rls")


MESSY = pl.DataFrame(
    {
        "at": [datetime(2024, 1, 1, hour) for hour in (0, 1, 2, 3)],
        "n": ["1,5", "unknown", "2,25", "100"],
        "day": ["01/02/2024", "03/04/2024", None, "05/06/2024"],
        "city": ["New York", "new-york", "New York", "Oslo"],
        "x": [1.0, 2.0, -200.0, 5.0],
        "serial": [45322, 45323, 45324, 45325],
    }
)


@pytest.mark.parametrize(
    ("operation", "parameters", "column", "values"),
    [
        ("missing", {"values": -200}, "x", [1, 2, None, 5]),
        ("missing", {"values": "unknown"}, "n", [1.5, None, 2.25, 100]),
        ("cast", {"columns": "n", "to": "number", "misfits": "blank"}, "n", [1.5, None, 2.25, 100]),
        (
            "cast",
            {"columns": "day", "to": "date", "date_order": "mdy"},
            "day",
            [date(2024, 1, 2), date(2024, 3, 4), None, date(2024, 5, 6)],
        ),
        (
            "cast",
            {"columns": "day", "to": "date", "format": "%d/%m/%Y"},
            "day",
            [date(2024, 2, 1), date(2024, 4, 3), None, date(2024, 6, 5)],
        ),
        (
            "cast",
            {"columns": "serial", "to": "date", "format": "serial"},
            "serial",
            [date(2024, 1, 31), *(date(2024, 2, d) for d in (1, 2, 3))],
        ),
        ("cast", {"columns": "x", "to": "integer"}, "x", [1, 2, -200, 5]),
        ("winsorise", {"lower": 0.3}, "x", [1, 2, 1, 5]),
        ("scale", {"method": "min-max", "columns": "serial"}, "serial", [0, 1 / 3, 2 / 3, 1]),
        ("unify-labels", {}, "city", ["New York"] * 3 + ["Oslo"]),
        ("rename", {"columns": {"x": "y"}}, "y", [1, 2, -200, 5]),
        ("filter", {"where": "x > 0 AND city <> 'Oslo'"}, "x", [1, 2]),
        ("filter", {"rules": {"fields": [{"name": "day", "constraints": {"required": True}}]}}, "x", [1, 2, 5]),
        ("resample", {"every": "2h", "how": "sum"}, "x", [3, -195]),
    ],
)
def test_everyday_steps(operation, parameters, column, values):
    assert result(MESSY, operation, **parameters)[column].to_list() == values


@pytest.mark.parametrize(
    "parameters",
    [
        {"columns": "n", "to": "number"},
        {"columns": "day", "to": "date"},
        {"columns": "city", "to": "boolean"},
        {"columns": "x", "to": "date"},
    ],
)
def test_a_cast_never_loses_or_guesses_a_value_in_silence(parameters):
    with pytest.raises(fairline.InputError, match=r"Step 1 \(cast\)"):
        result(MESSY, "cast", **parameters)


@pytest.mark.parametrize("operation", ["impute", "denoise", "winsorise", "scale", "resample"])
def test_codes_are_never_computed_with(operation):
    rng = np.random.default_rng(0)
    codes = pl.DataFrame(
        {"customer_id": rng.integers(1000, 9999, 200), "ZipCode": rng.integers(10**4, 10**5, 200) * 1.0}
    )
    frame = wave(200).hstack(codes.select(pl.when(pl.int_range(200) != 5).then(pl.all())))
    kept = frame.gather_every(24) if operation == "resample" else frame
    assert_frame_equal(result(frame, operation).select(codes.columns), kept.select(codes.columns))


def test_a_missing_code_is_filled_with_one_that_exists():
    frame = pl.DataFrame({"region_code": [10, 10, 90, None, 10, 90], "x": range(6)})
    assert result(frame, "impute")["region_code"][3] == 10
    assert result(frame, "impute", method="mean")["region_code"][3] is None


def test_marking_outliers_replaces_only_its_own_marks():
    marked = result(gaussian(100, 2), "outliers")
    assert_frame_equal(result(marked, "outliers"), marked)
    with pytest.raises(fairline.InputError, match="would overwrite “outlier”"):
        result(gaussian(100, 2).with_columns(outlier=pl.lit("checked")), "outliers")


def test_codes_with_leading_zeros_can_be_made_integers():
    assert result(pl.DataFrame({"n": ["007", "12"]}), "cast", columns="n", to="integer")["n"].to_list() == [7, 12]


def test_more_columns_than_rows_make_no_outliers():
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(60, 400)) + rng.normal(size=(60, 3)) @ rng.normal(size=(3, 400))
    genes[7] += rng.normal(0, 3, 400)
    assert result(pl.DataFrame(genes, orient="row"), "outliers")["outlier"].arg_true().to_list() == [7]


@pytest.mark.parametrize("every", ["1d", "1mo"])
def test_working_days_and_months_may_have_a_time_of_day(every):
    times = pl.datetime_range(datetime(2020, 1, 1, 16), datetime(2023, 1, 1), every, eager=True)
    whole = pl.DataFrame({"at": times.filter(times.dt.weekday() < 6) if every == "1d" else times}).with_columns(x=1.5)
    gappy = whole.filter(pl.int_range(pl.len()) != 7)
    assert fairline.profile(gappy)["time"]["missing"] == 1
    assert_frame_equal(result(gappy, "impute", insert_times=True), whole)


def test_a_year_with_a_decimal_point_can_be_made_a_date():
    cast = result(pl.DataFrame({"year": [1935.0]}), "cast", columns="year", to="date", format="%Y")
    assert cast.item() == date(1935, 1, 1)


def test_a_persons_visits_are_no_duplicates_but_a_visit_entered_twice_is():
    (fake := Faker()).seed_instance(0)
    people = pl.DataFrame([{"name": fake.name(), "town": fake.city(), "mail": fake.email()} for _ in range(200)])
    visits = people.join(pl.DataFrame({"visit": [1, 2, 3]}), how="cross")
    visits = visits.with_columns(pulse=np.random.default_rng(0).integers(50, 110, 600))
    twice = visits.head(1).with_columns(pl.col("name").str.to_uppercase())
    assert fairline.apply(pl.concat([visits, twice]), "deduplicate", action="remove").table.rows == 600
