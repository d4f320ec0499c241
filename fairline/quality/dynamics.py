"""How one column moves in time: stationarity, seasonality, trend and entropy."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairline.tables.table import Floats

LEAST_POINTS = 24
_LEAST_PEAK = 0.2


@dataclass
class Dynamics:
    adf: float | None  # the augmented Dickey–Fuller statistic: the lower, the surer the series is stationary
    stationary: bool | None
    period: int | None  # in steps
    seasonal_strength: float | None
    trend_strength: float | None
    entropy: float  # of the spectrum: 0 for a pure wave, near 1 for noise


def measure_dynamics(values: Floats) -> Dynamics | None:
    """Of evenly spaced values. Gaps are bridged by straight lines."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < LEAST_POINTS or np.ptp(values[known]) == 0:
        return None
    series = np.interp(np.arange(known[0], known[-1] + 1), known, values[known] / np.abs(values[known]).max())
    series = (series - series.mean()) / series.std()
    statistic, observations = dickey_fuller(series)
    period = find_period(series)
    seasonal, trend = strengths(series, period) if period else (None, None)
    stationary = None if statistic is None else statistic < _critical_value(observations)
    return Dynamics(statistic, stationary, period, seasonal, trend, spectral_entropy(series))


def default_lags(points: int) -> int:
    """Schwert's rule."""
    return min(int(12 * (points / 100) ** 0.25), points // 4)


def dickey_fuller(series: Floats) -> tuple[float | None, int]:
    """The statistic of the regression with a constant, and the number of observations in it."""
    lags = default_lags(len(series))
    windows = sliding_window_view(np.diff(series), lags + 1)
    target = windows[:, -1]
    design = np.column_stack([series[lags:-1], windows[:, :-1], np.ones(len(target))])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    weights = inverse @ (design.T @ target)
    variance = ((target - design @ weights) ** 2).sum() / (len(target) - design.shape[1])
    error = np.sqrt(variance * max(0, inverse[0, 0]))  # rounding can take a zero below zero
    return (float(weights[0] / error) if variance > 1e-14 and error > 0 else None), len(target)


def _critical_value(observations: int) -> float:
    """At the 5% level, from MacKinnon's (2010) response surface."""
    return -2.86154 - 2.8903 / observations - 4.234 / observations**2 - 40.04 / observations**3


def _autocorrelation(series: Floats) -> Floats:
    spectrum = np.abs(np.fft.rfft(series - series.mean(), 1 << (2 * len(series)).bit_length())) ** 2
    found = np.fft.irfft(spectrum)[: len(series) // 3]
    return found / max(found[0], 1e-300)


def find_period(series: Floats) -> int | None:
    """The shortest lag at which the series clearly repeats itself."""
    steps = np.arange(len(series))
    # Differences remove any trend but drown a slow season in noise; then a straight trend is removed instead.
    return _first_peak(np.diff(series)) or _first_peak(series - np.polyval(np.polyfit(steps, series, 1), steps))


def _first_peak(series: Floats) -> int | None:
    if series.std() < 1e-9:
        return None
    curve = _autocorrelation(series)
    least = max(_LEAST_PEAK, 3.5 / np.sqrt(len(series)))
    lags = np.arange(2, (len(curve) - 1) // 2)
    lags = lags[(curve[lags] > curve[lags - 1]) & (curve[lags] >= curve[lags + 1]) & (curve[lags] > least)]
    # A season sinks in between and comes back a second time; a chance swing of a slow series does not.
    # Differenced noise sinks at lag 1 by itself, so lag 3 must bear that dip out.
    dips = np.minimum.accumulate(np.concatenate([[1, curve[min(3, len(curve) - 1)]], curve[2:]]))[lags]
    lags = lags[(curve[lags] - dips > 1.5 * least) & (curve[2 * lags] > 0.6 * curve[lags]) & (dips < 0.5 * curve[lags])]
    if not len(lags):
        return None
    near = lags[curve[lags] >= 0.7 * curve[lags].max()]
    near = near[near < 1.3 * near[0] + 1]
    period = int(near[curve[near].argmax()])
    # A broad peak is hard to place. The one several periods on divides that error by their number.
    cycles = min(4, (len(curve) - 1) // (period + 1))
    around = np.arange(cycles * (period - 1), cycles * (period + 1) + 1)
    return max(2, round(around[curve[around].argmax()] / cycles)) if period > 12 else period


def decompose(series: Floats, period: int) -> tuple[Floats, Floats, Floats]:
    """Trend, season and remainder by moving averages, without the half period at each end."""
    weights = np.convolve(np.ones(period), np.ones(2 - period % 2))
    trend = np.convolve(series, weights / weights.sum(), "valid")
    detrended = series[period // 2 :][: len(trend)] - trend
    phases = np.arange(len(trend)) % period
    pattern = np.bincount(phases, detrended) / np.bincount(phases)
    season = (pattern - pattern.mean())[phases]
    return trend, season, detrended - season


def strengths(series: Floats, period: int) -> tuple[float, float]:
    """Of the season and the trend, from 0 to 1 (Wang, Smith and Hyndman, 2006)."""
    trend, season, rest = decompose(series, period)
    seasonal, trending = (max(0.0, float(1 - rest.var() / max((part + rest).var(), 1e-12))) for part in (season, trend))
    return seasonal, trending


def spectral_entropy(series: Floats) -> float:
    power = np.abs(np.fft.rfft(series - series.mean()))[1:] ** 2
    shares = power[power > 0] / power.sum()
    return float(-(shares * np.log(shares)).sum() / np.log(len(power)))
