import json
import math
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from typing import get_args

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError
from scipy.signal import lfilter

from fairline.quality.online import Checks, Monitor, state
from fairline.quality.online.checks import Method
from fairline.quality.online.monitor import MAX_SENSORS

START = datetime(2024, 1, 1, tzinfo=UTC)
METHODS = get_args(Method)


def at(seconds):
    return START + timedelta(seconds=seconds)


def readings(values, step=60, seconds=None, **others):
    seconds = np.arange(len(values)) * step if seconds is None else np.array(seconds)
    times = pl.Series(((seconds + START.timestamp()) * 1e6).astype("int64")).cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame({"time": times, "v": values, **others})


def monitor_of(sensor="", columns=("v",), interval=None, **checks):
    return Monitor(Checks(**checks), "time", sensor, columns, interval)


def drifts_in(batches, **checks):
    monitor = monitor_of(**checks)
    return [drift for batch in batches for drift in monitor.observe(batch, START).drifts]


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def stationary(kind, count, step, seed):
    white = noise(count + 1000, seed)
    cycle = np.sin(2 * np.pi * (np.arange(count + 1000) * step / 86_400 + seed / 7))
    wander = lfilter([1], [1, -0.95], white)
    return {
        "white": white,
        "autocorrelated": wander,
        "daily": white + 10 * cycle,
        "daily and autocorrelated": wander + 10 * cycle,
        "coarse": np.round(wander / 10),
        "skewed": np.exp(white),
    }[kind][1000:]


def shuffled(frame, size, seed=0):
    batches = list(frame.iter_slices(size))
    return [batches[index] for index in np.random.default_rng(seed).permutation(len(batches))]


def test_checks_are_described_strict_and_light():
    assert all(field.description and not field.is_required() for field in Checks.model_fields.values())
    for bad in ({"colour": 1}, {"quantile": 1}, {"threshold": math.nan}, {"volatility_seconds": 0}, {"alpha": 2}):
        with pytest.raises(ValidationError):
            Checks(**bad)
    code = "from fairline.quality.online import Checks; import sys; assert not {'river', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("step", [60, 600, 3600])
@pytest.mark.parametrize("kind", ["white", "autocorrelated", "daily", "daily and autocorrelated", "coarse", "skewed"])
def test_stationary_data_does_not_drift(kind, step):
    columns = {f"c{seed}": stationary(kind, 4000, step, seed) for seed in range(8)}
    assert drifts_in(readings(noise(4000), step, **columns).iter_slices(1000), columns=columns) == []


@pytest.mark.parametrize(
    ("kind", "step", "shift", "within"),
    [
        ("white", 1, 4, 36),
        ("white", 60, -4, 36),
        ("white", 60, 1.5, 300),
        ("autocorrelated", 60, 30, 36),
        ("daily", 60, 12, 36),
        ("daily", 600, 3, 180),
        ("daily", 3600, 4, 36),
    ],
)
def test_a_shift_is_flagged_soon_and_once(kind, step, shift, within):
    for seed in range(4):
        values, start = stationary(kind, 5000, step, seed), 3500 + 37 * seed
        values[start:] += shift
        (drift,) = drifts_in(readings(values, step).iter_slices(700))
        assert (drift["sensor"], drift["column"]) == ("", "v")
        assert at(start * step) <= datetime.fromisoformat(drift["time"]) <= at((start + within) * step)


def test_each_shift_is_flagged_unless_drift_is_off():
    frame = readings(noise(1800) + np.repeat([0, 6, 0], 600))
    assert len(drifts_in([frame])) == 2
    assert drifts_in([frame], drift_sensitivity="off") == []
    assert len(drifts_in([readings(np.repeat([0.1, 0.2], 600))])) == 1


def test_a_daily_switch_is_flagged_on_its_first_day_only():
    hours = np.arange(6 * 1440) / 60 % 24
    drifts = drifts_in([readings(noise(len(hours)) + 10 * ((hours > 8) & (hours < 18)))])
    assert {drift["time"][:10] for drift in drifts} == {"2024-01-01"}


def test_late_batches_and_bursts_are_no_drift():
    for seed in range(4):
        assert drifts_in(shuffled(readings(stationary("daily", 6000, 60, seed)), 300, seed)) == []
    values = noise(3000) + np.repeat([0, 6], 1500)
    values[800:808] = 1e9
    batches = list(readings(values).iter_slices(300))
    batches.append(batches.pop(1))
    (drift,) = drifts_in(batches)
    assert datetime.fromisoformat(drift["time"]) > at(1500 * 60)


@pytest.mark.parametrize("method", METHODS)
def test_spikes_are_marked_and_little_else(method):
    values, spikes = stationary("daily", 1500, 60, 1), np.arange(300, 1500, 100)
    values[spikes] += 10 * (-1) ** np.arange(len(spikes))
    values[spikes[0]] = 1e200
    found = monitor_of(method=method).observe(readings(values), START).annotations
    assert found["outlier"].gather(spikes).all()
    assert found["outlier"].sum() - len(spikes) < 10
    assert found["outlier_score"].gather(spikes).min() > found["outlier_score"].quantile(0.95)
    assert monitor_of(method=method).observe(readings(noise(1000)), START).annotations["outlier"].sum() < 10


def test_a_fixed_threshold_replaces_the_quantile():
    found = monitor_of(method="absolute_deviation", threshold=2).observe(readings(noise(1000)), START).annotations
    assert found["outlier"].sum() > 20
    assert found["outlier"].equals((found["outlier_score"] >= 2).fill_null(False))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_changes_nothing(scale):
    values = noise(1200) + np.repeat([100, 106], 600)
    plain, scaled = monitor_of(), monitor_of()
    first, second = plain.observe(readings(values), START), scaled.observe(readings(values * scale), START)
    assert first.annotations["outlier"].equals(second.annotations["outlier"])
    assert first.drifts == second.drifts != []
    assert scaled.metrics()["precision"]["v"] / scale == pytest.approx(values.std())


@pytest.mark.parametrize("method", METHODS)
def test_constant_empty_and_absent_columns_are_quiet(method):
    monitor = monitor_of(columns=["v", "holes", "absent"], method=method, fill="mean")
    frame = readings([0.1] * 600, holes=[None, math.nan, math.inf, -math.inf] * 150)
    monitor.observe(frame.clear(), START)
    assert monitor.metrics()["completeness"] is None
    seen = monitor.observe(frame, START)
    assert not seen.drifts
    assert not seen.annotations["outlier"].any()
    assert seen.annotations["holes (filled)"].is_null().all()
    assert monitor.metrics()["precision"] == {"v": 0, "holes": None, "absent": None}
    json.dumps(monitor.metrics(), allow_nan=False)


def test_sensors_are_checked_apart_and_rows_keep_their_order():
    low, high = noise(600), noise(600, 1) + np.repeat([1000, 1008], 300)
    low[400] = 20
    frame = pl.concat([readings(low, id=[1] * 600), readings(high, id=[2] * 600)]).sample(1200, shuffle=True, seed=0)
    seen = monitor_of("id").observe(frame, START)
    assert [drift["sensor"] for drift in seen.drifts] == ["2"]
    assert 20.0 in frame.filter(seen.annotations["outlier"])["v"]
    assert seen.annotations["outlier"].sum() < 15


@pytest.mark.parametrize(("fill", "expected"), [("previous", 9), ("mean", 3.4), ("median", 2), ("mode", 1)])
def test_filling(fill, expected):
    frame = readings([None, 1.0, 1.0, 2.0, 4.0, 9.0, math.nan, 100.0]).reverse()
    filled = monitor_of(fill=fill).observe(frame, START).annotations["v (filled)"]
    assert filled.reverse().to_list() == [None, 1, 1, 2, 4, 9, expected, 100]


@pytest.mark.parametrize("fill", ["previous", "mean", "median", "mode"])
def test_a_late_gap_is_never_filled_from_the_future(fill):
    monitor = monitor_of(fill=fill)
    monitor.observe(readings([1.0, 50.0, 50.0], seconds=[10, 30, 40]), START)
    late = monitor.observe(readings([None, None], seconds=[0, 20]), START)
    assert late.annotations["v (filled)"].to_list() == [None, 1]


def test_the_formulas():
    monitor = monitor_of(interval=10, volatility_seconds=100, alpha=0.75)
    monitor.observe(readings([2, 4, 4, 4, 5, 5], seconds=[0, 10, 20, 30, 40, 50]), at(500))
    monitor.observe(readings([7, 9], seconds=[80, 90]), at(100))
    expected = {
        "readings": 8,
        "completeness": 0.8,  # (100 - 2 * 10) / 100
        "timeliness": pytest.approx(0.375),  # 0, then 0.25 * 0.8, then 0.75 * 0.2 + 0.25 * 0.9
        "precision": {"v": pytest.approx(2)},
        "outliers": 0,
        "interval_seconds": 10,
    }
    sensors = {"": expected | {"last_time": "2024-01-01T00:01:30+00:00"}}
    assert monitor.metrics() == expected | {"unchecked_readings": 0, "sensors": sensors}


def test_completeness_and_precision_ignore_the_order():
    kept = np.sort(np.random.default_rng(0).choice(np.arange(1, 1999), 1598, replace=False))
    seconds = np.r_[0, kept, 1999] * 60 + noise(1600)
    frame, results = readings(noise(1600, 1) + 1e6, seconds=seconds), []
    for seed in range(3):
        monitor = monitor_of()
        for batch in shuffled(frame, 70 + seed, seed):
            monitor.observe(batch, START)
        results.append(monitor.metrics())
    (completeness,) = {result["completeness"] for result in results}
    assert completeness == pytest.approx(0.8, abs=0.002)
    assert [result["precision"]["v"] for result in results] == pytest.approx([frame["v"].std(ddof=0)] * 3)


def test_sensors_over_the_limit_are_counted_but_not_checked():
    monitor = monitor_of("id")
    monitor.observe(readings(noise(MAX_SENSORS + 5), id=np.arange(MAX_SENSORS + 5)), START)
    metrics = monitor.metrics()
    assert (len(metrics["sensors"]), metrics["unchecked_readings"]) == (MAX_SENSORS, 5)


def test_readings_need_a_time():
    with pytest.raises(ValueError, match="dates or times"):
        monitor_of().observe(pl.DataFrame({"time": ["noon"], "v": [1]}), START)
    with pytest.raises(ValueError, match="interval"):
        monitor_of(interval=0)
    monitor = monitor_of()
    found = monitor.observe(pl.DataFrame({"time": [None, START.date()], "v": [1, 2]}), START).annotations
    assert (found["outlier"].to_list(), monitor.metrics()["readings"]) == ([False, False], 1)


@pytest.mark.parametrize("method", METHODS)
def test_restored_state_continues_exactly_and_stays_bounded(method):
    values = noise(1600) + np.repeat([0, 6], 800)
    values[::17] = math.nan
    steady, sizes = monitor_of(method=method, fill="median"), []
    stored = steady.dump()
    frame = readings(values)
    for batch in [frame[:3], *frame[3:].iter_slices(130)]:
        restored = Monitor.load(stored)
        expected, seen = steady.observe(batch, START), restored.observe(batch, START)
        assert seen.annotations.equals(expected.annotations)
        assert (seen.drifts, restored.metrics()) == (expected.drifts, steady.metrics())
        sizes.append(len(stored := restored.dump()))
    assert sizes[-1] < 1.1 * sizes[4]


def test_unreadable_state_is_refused(monkeypatch):
    good = monitor_of().dump()
    for bad in (b"", b"rubbish", good[:-5], good.replace(b"gaussian", b"gaussiam"), state.dump([])):
        with pytest.raises(ValueError, match="cannot be read"):
            Monitor.load(bad)
    monkeypatch.setattr(state, "river_version", "0.0.1")
    with pytest.raises(ValueError, match="another version"):
        Monitor.load(good)


def test_state_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ValueError, match="not allowed"):
        Monitor.load(state.dump(MakesFolder()))
    assert not (tmp_path / "made").exists()
