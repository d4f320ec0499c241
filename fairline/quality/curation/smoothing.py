"""Filters for one series of evenly spaced values. Each finds its own strength unless it is given a window."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairline.tables.table import Floats

Filter = Callable[[Floats, int | None], Floats]

_WINDOWS = (3, 5, 7, 11, 17, 25, 37, 55, 83, 125, 187)
_TUNED_ON = 20_000


def noise_level(values: Floats) -> float:
    """The deviation of white noise. Second differences keep little of a smooth signal."""
    differences = np.abs(np.diff(values, 2))
    return float(np.median(differences) * 1.4826 or differences.mean()) / float(np.sqrt(6))


def _tuned(smooth: Callable[[Floats, int], Floats]) -> Filter:
    """A linear filter, with the window that has the least error by Stein's unbiased estimate."""

    def run(values: Floats, window: int | None) -> Floats:
        part, variance = values[:_TUNED_ON], noise_level(values) ** 2

        def risk(size: int) -> float:
            own_weight = smooth(np.eye(1, 6 * size + 1, 3 * size)[0], size)[3 * size]
            return float(((smooth(part, size) - part) ** 2).mean() + 2 * variance * own_weight)

        widest = (len(values) - 1) | 1
        return smooth(
            values,
            min(window | 1, widest) if window else min((w for w in _WINDOWS if w <= max(3, widest // 3)), key=risk),
        )

    return run


def _moving_average(values: Floats, window: int) -> Floats:
    # Odd reflection continues a slope past the ends, where a plain one would bend it.
    return np.convolve(np.pad(values, window // 2, "reflect", reflect_type="odd"), np.ones(window) / window, "valid")


def _exponential(values: Floats, window: int) -> Floats:
    from scipy.signal import lfilter

    weight = 2 / (window + 1) if window > 3 else 0.7
    return np.asarray(lfilter([weight], [1, weight - 1], values - values[0]) + values[0])


def _savitzky_golay(values: Floats, window: int) -> Floats:
    from scipy.signal import savgol_filter

    return np.asarray(savgol_filter(values, window, min(3, window - 2)))


def _kalman(values: Floats, window: int) -> Floats:
    """The smoother of a level whose slope walks at random. Its estimate solves one banded system."""
    from scipy.linalg import solveh_banded

    ones = np.ones(len(values) - 2)
    bands = (window / 4.5) ** 4 * np.array([np.convolve(ones, row) for row in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands[0] += 1
    return np.asarray(solveh_banded(bands, values, lower=True))


def wavelet(values: Floats, _: int | None) -> Floats:
    """BayesShrink, averaged over shifts so that no position is favoured."""
    import pywt

    variance, shifts = noise_level(values) ** 2, 8
    total = np.zeros(len(values))
    for shift in range(shifts):
        padded = np.pad(values, (shift, 0), "reflect")
        coarse, *details = pywt.wavedec(padded, "sym4", level=min(7, pywt.dwt_max_level(len(padded), "sym4")))
        cuts = [variance / np.sqrt(max((part**2).mean() - variance, 1e-12 * variance + 1e-300)) for part in details]
        kept = [np.sign(part) * np.maximum(np.abs(part) - cut, 0) for part, cut in zip(details, cuts, strict=True)]
        total += pywt.waverec([coarse, *kept], "sym4")[shift : shift + len(values)]
    return total / shifts


def ssa(values: Floats, window: int | None) -> Floats:
    """Singular spectrum analysis: keep the patterns that are stronger than noise alone could make."""
    size = max(2, min(window or 60, len(values) // 3))
    centred = values - values.mean()
    windows = sliding_window_view(centred[: 5 * _TUNED_ON], size)
    strengths, patterns = np.linalg.eigh(windows.T @ windows / len(windows))
    edge = 1.5 * noise_level(values) ** 2 * (1 + np.sqrt(size / len(windows))) ** 2
    total = np.zeros(len(values))
    for pattern in patterns.T[strengths > edge]:
        total += np.convolve(np.correlate(centred, pattern), pattern)
    return np.asarray(values.mean() + total / np.convolve(np.ones(len(values) - size + 1), np.ones(size)))


def _adapt(values: Any, order: int, kind: int, variance: float) -> Any:
    """Predict each value from those before it, and trust the prediction as far as it has been right."""
    smooth, weights, inverse = values.copy(), np.zeros(order), np.eye(order)
    weights[-2:] = 0.5
    surprise = 2 * variance
    for t in range(order, len(values)):
        past = values[t - order : t]
        error = values[t] - (weights * past).sum()
        surprise += 0.02 * (error * error - surprise)
        smooth[t] = values[t] - min(1.0, variance / max(surprise, 1e-300)) * error
        energy = (past * past).sum()
        if kind == 2:
            gain = (inverse * past).sum(axis=1)
            scale = 0.999 + (past * gain).sum()
            weights += gain * error / scale
            inverse = (inverse - np.outer(gain, gain) / scale) / (0.999 if np.trace(inverse) < 1e4 else 1.0)
        else:
            weights += error * past * (0.1 / (energy + 1) if kind else min(0.05 / order, 1 / (energy + 1e-9)))
    return smooth


@cache
def _compiled() -> Any:
    import numba

    return numba.njit(_adapt, cache=True)  # each step needs the one before, so NumPy cannot do it


def _adaptive(kind: int, values: Floats, window: int | None) -> Floats:
    scaled = (values - values.mean()) / values.std()
    smooth = _compiled()(scaled, min(window or 16, 64, len(values) // 2), kind, noise_level(scaled) ** 2)
    return np.asarray(smooth * values.std() + values.mean())


FILTERS: dict[str, Filter] = {
    "kalman": _tuned(_kalman),
    "moving-average": _tuned(_moving_average),
    "savitzky-golay": _tuned(_savitzky_golay),
    "wavelet": wavelet,
    "ssa": ssa,
    "exponential": _tuned(_exponential),
    **{name: partial(_adaptive, kind) for kind, name in enumerate(("lms", "nlms", "rls"))},
}
