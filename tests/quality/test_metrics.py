"""Each metric against an independent computation."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import signal, stats
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tools import add_constant
from statsmodels.tsa.seasonal import seasonal_decompose
from statsmodels.tsa.stattools import adfuller

import fairline
from fairline.quality.dynamics import default_lags
from tests.support.samples import readings

approx = pytest.approx


def rng():
    return np.random.default_rng(1)


def column(values):
    return fairline.profile(pl.DataFrame({"x": values}))["columns"][0]


def hourly(values):
    times = [datetime(2024, 1, 1) + timedelta(hours=i) for i in range(len(values))]
    return fairline.profile(pl.DataFrame({"at": times, "x": values}))["series"][0]["dynamics"]


@pytest.mark.parametrize(
    "values", [rng().gamma(2, 3, 70_000), rng().integers(-50, 1000, 999), 1e6 + rng().normal(size=50)]
)
def test_quantiles_moments_and_histogram(values):
    found = column([*values.tolist(), None])
    spread = found["distribution"]
    assert (found["missing"], found["distinct"], found["negatives"]) == (1, len(set(values)), (values < 0).sum())
    assert list(spread["quantiles"].values()) == approx(np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]))
    assert [spread[name] for name in ("min", "max", "mean", "std", "skewness", "kurtosis")] == approx(
        [
            values.min(),
            values.max(),
            values.mean(),
            values.std(),
            stats.skew(values),
            stats.kurtosis(values, fisher=False),
        ]
    )
    assert spread["mean_absolute_deviation"] == approx(np.abs(values - values.mean()).mean())
    assert spread["histogram"]["counts"] == np.histogram(values, spread["histogram"]["edges"])[0].tolist()


@pytest.mark.parametrize(
    "labels", [["a", "bb", "cccc", "d"], [1, 2, 3, 4], [date(2024, 1, day) for day in (1, 2, 3, 4)]]
)
def test_imbalance_and_unalikeability(labels):
    counts = [60, 30, 9, 1]
    values = [label for label, count in zip(labels, counts, strict=True) for _ in range(count)]
    found = column(values)
    assert [entry["count"] for entry in found["frequent"]] == counts
    assert found["balance"] == approx(
        {
            "imbalance_ratio": 60,
            "entropy": stats.entropy(counts, base=4),
            "lrid": stats.power_divergence(counts, lambda_="log-likelihood").statistic,
            "unalikeability": np.mean([a != b for a in values for b in values]),
        }
    )


def test_text_lengths_and_frequencies_also_where_nearly_all_differ():
    values = [f"é{i}" for i in range(150_000)] + ["again"] * 3 + [None]
    found, lengths = column(values), pd.Series(values).str.len()
    assert (found["distinct"], found["frequent"][0]) == (150_001, {"value": "again", "count": 3})
    assert [found["lengths"][name] for name in ("min", "max", "mean")] == approx(
        [lengths.min(), lengths.max(), lengths.mean()]
    )


@pytest.mark.parametrize(
    "values", [[1.0, float("inf"), None], [1e308, -1e308, 0.0], [2**63 - 1, -(2**63), 0], [None], [5] * 40]
)
def test_extreme_columns_still_give_a_profile(values):
    found = fairline.profile(pl.DataFrame({"x": values, "y": range(len(values))}))
    assert found["columns"][0]["distinct"] == len(set(values) - {None})


def test_completeness_duplicates_and_the_score():
    days = [date(2024, 1, day) for day in (1, 2, 3, 3, 6)]
    found = fairline.profile(pl.DataFrame({"day": days, "a": [1, None, 3, 3, None], "b": ["x", None, "z", "z", "w"]}))
    quality = found["quality"]
    assert [quality[f"{part}_completeness"] for part in ("cell", "row", "time")] == approx([12 / 15, 3 / 5, 4 / 6])
    assert (found["duplicates"], quality["uniqueness"]) == (1, 0.8)
    assert quality["score"] == approx((1 + 12 / 15 + 4 / 6 + 0.8) / 4)


def test_duplicates_agree_with_pandas():
    frame = pd.DataFrame(rng().integers(3, size=(5000, 9))).replace(2, np.nan)
    assert fairline.profile(frame)["duplicates"] == frame.duplicated().sum() > 0


def test_correlation_uses_every_pair_of_values():
    frame = readings().drop("time").to_pandas().mask(rng().random((400, 6)) < 0.2)
    found = fairline.profile(frame)["correlation"]
    assert np.array(found["matrix"]) == approx(frame.corr().to_numpy(), abs=1e-4)
    assert found["mean_absolute"] == approx(frame.corr().abs().to_numpy()[np.triu_indices(6, 1)].mean())


def test_variance_inflation():
    frame = readings().drop("time")
    expected = [variance_inflation_factor(add_constant(frame.to_numpy()), i + 1) for i in range(6)]
    assert list(fairline.profile(frame)["correlation"]["vif"].values()) == approx(expected)


def test_class_overlap_is_fishers_ratio():
    labels = rng().integers(3, size=300)
    telling = labels * 2 + rng().normal(size=300)
    frame = pl.DataFrame({"kind": labels.astype(str), "noise": rng().random(300), "telling": telling})
    ratio = stats.f_oneway(*(telling[labels == k] for k in range(3))).statistic * 2 / 297
    assert fairline.profile(frame)["class_overlap"] == [
        {"column": "kind", "overlap": approx(1 / (1 + ratio)), "best_separated_by": "telling"}
    ]


@pytest.mark.parametrize(
    ("values", "stationary"), [(rng().normal(size=500), True), (rng().normal(size=500).cumsum(), False)]
)
def test_stationarity(values, stationary):
    statistic, _, _, _, critical = tuple(adfuller(values, maxlag=default_lags(500), autolag=None, result_object=False))
    found = hourly(values)
    assert found["adf"] == approx(statistic)
    assert found["stationary"] == (statistic < critical["5%"]) == stationary
    assert found["period"] is None


@pytest.mark.parametrize("noise", [0.1, 0.2, 0.3, 0.4])
def test_noise_on_a_slow_season_is_no_period_of_its_own(noise):
    steps = np.arange(1500)
    values = 3 * np.sin(2 * np.pi * steps / 52) + steps / 50 + rng().normal(0, noise, 1500)
    assert hourly(values)["period"] == 52
    assert hourly(steps % 2 + rng().normal(0, noise, 1500))["period"] == 2


@pytest.mark.parametrize("period", [7, 24, 168])
def test_seasonality(period):
    steps = np.arange(1500)
    values = 3 * np.sin(2 * np.pi * steps / period) + steps / 200 + rng().normal(0, 0.5, 1500)
    found = hourly(values)
    parts = seasonal_decompose(values, period=period)
    assert found["period"] == period
    assert found["seasonal_strength"] == approx(1 - np.nanvar(parts.resid) / np.nanvar(parts.seasonal + parts.resid))
    assert found["trend_strength"] == approx(1 - np.nanvar(parts.resid) / np.nanvar(parts.trend + parts.resid))


def test_spectral_entropy():
    values = rng().normal(size=501).cumsum()
    assert hourly(values)["entropy"] == approx(stats.entropy(signal.periodogram(values)[1][1:], base=250))


def test_time_completeness_of_the_worked_example():
    """A reading every ten minutes, and 110 of a day's 144."""
    kept = [slot for slot in range(144) if not (20 <= slot < 50 or 100 <= slot < 104)]
    time = fairline.profile(
        pl.DataFrame({"at": [datetime(2024, 1, 1) + timedelta(minutes=10 * k) for k in kept[::-1]]})
    )["time"]
    assert (time["step"], time["gaps"], time["missing"]) == ("10 minutes", 2, 34)
    assert (time["completeness"], time["regularity"]) == approx((110 / 144, 107 / 109))
    assert time["mean_step_seconds"] == approx(143 * 600 / 109)
    assert time["largest_gaps"][0]["after"] == "2024-01-01T03:10:00"


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (pd.date_range("2020-01-01", periods=30, freq="MS"), "1 month"),
        (pd.date_range("2020-01-31", periods=30, freq="QE"), "3 months"),
        (pd.date_range("2020-01-01", periods=30, freq="B"), "1 working day"),
        (pd.date_range("2020-03-28", periods=60, freq="h", tz="Europe/Dublin"), "1 hour"),
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%Y-%m"), "1 month"),
        (pd.Index(range(1990, 2020)), "1 year"),
    ],
)
def test_calendars_make_no_false_gaps(times, step):
    time = fairline.profile(pd.DataFrame({"year": times.delete(10)}))["time"]
    assert (time["step"], time["gaps"], time["missing"]) == (step, 1, 1)


def test_each_series_of_a_long_table_has_its_own_step_and_gaps():
    frames = {
        "north": readings(100),
        "south": readings(100)[::2],
        "west": pl.concat([readings(100)[:40], readings(100)[50:]]),
    }
    long = pl.concat([frame.with_columns(site=pl.lit(site)) for site, frame in frames.items()]).sort("time")
    time = fairline.profile(long)["time"]
    assert time["series_columns"] == ["site"]
    assert [(one["name"], one["step"], one["missing"]) for one in time["series"]] == [
        ("west", "1 hour", 10),
        ("north", "1 hour", 0),
        ("south", "2 hours", 0),
    ]


def test_events_have_no_gaps():
    moments = pl.Series(np.datetime64("2024-01-01", "ms") + rng().exponential(1e6, 500).cumsum().astype(int))
    found = fairline.profile(pl.DataFrame({"at": moments}))
    assert (found["quality"]["time_completeness"], found["findings"]) == (None, [])


def test_timeliness():
    frame = readings(24 * 100 + 1, start=datetime.now() - timedelta(days=125))
    assert fairline.profile(frame)["quality"]["timeliness"] == approx(0.75, abs=0.01)
    assert fairline.profile(frame, valid_days=50)["quality"]["timeliness"] == approx(0.5, abs=0.02)


def test_artificiality():
    frame = pl.DataFrame(
        {"a": [1, 2, 3, 4], "b": [1, 2, 3, 4], "a_imputed": [1, 0, 0, 0], "synthetic": [False] * 3 + [True]}
    )
    assert fairline.profile(frame)["quality"]["artificiality"] == 3 / 8


def test_accuracy_against_a_reference():
    truth = pl.DataFrame({"id": [1, 2, 3, 4], "level": [1.0, 2.0, 3.0, 4.0], "site": list("abcd")})
    observed = pl.DataFrame({"id": [4, 3, 2, 1], "level": [4.0, 3.1, 2.5, None], "site": list("dcbx")})
    found = fairline.profile(observed, reference=truth, tolerance=0.1)
    assert found["quality"]["accuracy"] == 5 / 7
    assert found["accuracy"]["columns"][0]["mean_absolute_error"] == approx(0.2)


def test_figures_from_a_sample_say_so():
    assert fairline.profile(readings())["approximations"] == []
    assert "random 50,000 rows" in fairline.profile(readings(60_000))["approximations"][0]


LEVELS = rng().normal(10, 8, 200).round(1).tolist()


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        (LEVELS, []),
        ([*LEVELS, -9999.0], ["missing_marker"]),
        ([*LEVELS, *[-200.0] * 5], ["missing_marker"]),
        ([*range(1, 90), *[-1] * 5], ["missing_marker"]),
        ([*range(100), 99], []),
        ([*range(-1, 9)] * 10, []),
        ([*LEVELS, float("inf")], ["infinite"]),
        ([*LEVELS, *[None] * 300], ["missing_values"]),
        ([None] * 5, ["empty_column"]),
        (["New York", "new york", "Oslo"], ["spelling_variants"]),
        (["a"] * 9, ["constant"]),
    ],
)
def test_findings(values, kinds):
    findings = fairline.profile(pl.DataFrame({"n": range(len(values)), "x": values}))["findings"]
    assert [finding["kind"] for finding in findings if finding["kind"] != "correlated"] == kinds


@pytest.mark.parametrize(("every", "parts"), [("1d", 3), ("1h", 4), ("15m", 5)])
def test_a_time_that_is_spread_over_columns(every, parts):
    times = pl.datetime_range(datetime(2024, 1, 25), datetime(2024, 3, 5), every, eager=True)
    whole = pl.DataFrame(
        {part: getattr(times.dt, part)() for part in ("year", "month", "day", "hour", "minute")[:parts]}
    )
    gappy = whole.with_columns(x=rng().normal(size=len(times))).filter(pl.int_range(len(times)) != 7)
    found = fairline.profile(gappy)["time"]
    assert (found["columns"], found["series_count"], found["missing"]) == (whole.columns, 1, 1)
    monthly = fairline.apply(gappy, "resample", every="1mo").table.select(["month", "day"])
    assert monthly.rows() == [(1, 1), (2, 1), (3, 1)]


def test_a_day_that_does_not_exist_has_no_time():
    frame = pl.DataFrame({"year": 2023, "month": 2, "day": range(1, 32), "x": rng().normal(size=31)})
    assert fairline.profile(frame)["time"]["end"].startswith("2023-02-28")


@pytest.mark.parametrize("order", ["time", "sensor"])
def test_sensors_that_never_share_a_time_are_still_told_apart(order):
    times = [datetime(2024, 1, 1) + timedelta(hours=hour, seconds=lag) for hour in range(48) for lag in (0, 7)]
    frame = pl.DataFrame({"time": times, "sensor": ["a", "b"] * 48, "temp": [10.0, 4.0] * 48}).sort(order, "time")
    found = fairline.profile(frame)["time"]
    assert (found["series_columns"], found["step"], found["missing"]) == (["sensor"], "1 hour", 0)
    assert fairline.apply(frame, "resample").table["temp"].to_list() == [10, 10, 4, 4]
