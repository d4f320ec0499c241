"""Outliers in one series. Every score is scaled so that 1 is the threshold."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairline.quality.curation.order import seasonal_profile
from fairline.tables.operation import Context
from fairline.tables.table import Floats, Rows

LEAST_POINTS = 20
_LAGS = 12


def against_tail(sizes: Floats, independent: float) -> Floats:
    """Sizes over the largest that the series' own tail would give among so many independent values.

    The tail is extended from the 90th and 97.5th percentiles, so a spiky series needs a larger spike.
    """
    lower, upper = np.quantile(sizes, [0.9, 0.975])
    reach = upper + (upper - lower) / np.log(4) * np.log(max(0.025 * independent, 5) * 8)
    # Many gross errors would stretch that tail themselves; twenty times the typical size is unusual in any case.
    typical = np.quantile(sizes, 0.75)
    return np.asarray(sizes / max(min(reach, 20 * typical) if typical else reach, 1e-12 + 1e-9 * sizes.max()))


def _rolling_median(values: Floats, window: int) -> Floats:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(values, window | 1, mode="mirror"))


def automatic(values: Floats, seasons: list[Rows], _: Context) -> Floats:
    """Spikes against the season and the local level; and the peak of each stretch that is unusual as a whole."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    rest = values - seasonal_profile(values, seasons)
    scores = against_tail(np.abs(rest - _rolling_median(rest, 49)), len(rest))
    slow = rest - _rolling_median(rest, max(49, len(rest) // 4))
    for width in (width for width in (12, 48, 192) if len(rest) > 30 * width):
        sizes = np.abs(uniform_filter1d(slow, width))
        stretch = sizes / max(2.5 * np.quantile(sizes, 0.9), 1e-12)
        # A lone spike also lifts the mean around it, but not the median.
        peaks = (sizes == maximum_filter1d(sizes, 4 * width)) & (np.abs(_rolling_median(slow, width)) > sizes / 2)
        scores = np.maximum(scores, np.where(peaks, stretch, np.minimum(stretch, 1) / 2))
    return scores


def rolling_z(values: Floats, _: list[Rows], __: Context) -> Floats:
    offsets = np.abs(values - _rolling_median(values, 49))
    spread = np.maximum(_rolling_median(offsets, 145), 0.25 * offsets.mean() + 1e-12)
    return against_tail(offsets / spread, len(values))


def _forecast_errors(values: Floats, fit: Callable[[Floats, Floats], Callable[[Floats], Floats]]) -> Floats:
    """A spike also spoils the forecasts after it, so a value must surprise from both directions."""
    scaled = (values - values.mean()) / values.std()
    errors = []
    for run in (scaled, scaled[::-1]):
        windows = sliding_window_view(
            np.pad(run, (min(_LAGS, len(run) // 5), 0), "reflect"), min(_LAGS, len(run) // 5) + 1
        )
        some = windows[:: max(1, len(windows) // 20_000)]
        errors.append(np.abs(run - fit(some[:, :-1], some[:, -1])(windows[:, :-1])))
    return against_tail(np.minimum(errors[0], errors[1][::-1]), len(values))


def autoregressive(values: Floats, _: list[Rows], __: Context) -> Floats:
    def fit(past: Floats, following: Floats) -> Callable[[Floats], Floats]:
        weights = np.linalg.lstsq(past, following, rcond=None)[0]
        return lambda windows: windows @ weights

    return _forecast_errors(values, fit)


def lstm(values: Floats, _: list[Rows], context: Context) -> Floats:
    import torch

    def fit(past: Floats, following: Floats) -> Callable[[Floats], Floats]:
        torch.manual_seed(context.seed)
        memory, head = torch.nn.LSTM(1, 16, batch_first=True), torch.nn.Linear(16, 1)

        def forecast(windows: Floats) -> "torch.Tensor":
            return head(memory(torch.tensor(windows[:, :, None].copy(), dtype=torch.float32))[0][:, -1])[:, 0]

        optimiser = torch.optim.Adam([*memory.parameters(), *head.parameters()], lr=0.02)
        for rows in np.random.default_rng(context.seed).integers(len(past), size=(context.by_effort(50, 150, 600), 64)):
            optimiser.zero_grad()
            torch.nn.functional.huber_loss(
                forecast(past[rows]), torch.tensor(following[rows], dtype=torch.float32)
            ).backward()
            optimiser.step()
        return lambda windows: np.concatenate(
            [forecast(part).detach().numpy() for part in np.array_split(windows, len(windows) // 20_000 + 1)]
        )

    return _forecast_errors(values, fit)


METHODS = {"auto": automatic, "rolling-z": rolling_z, "autoregressive": autoregressive, "lstm": lstm}
