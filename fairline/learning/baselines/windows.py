"""Windows over a sequence, and the figures that describe one to a model that takes only columns."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray


def windows_of(signals: NDArray[Any], window: int, now: int) -> NDArray[Any]:
    """A view, rows × positions × channels. The first and last rows stand in for those beyond the ends."""
    padded = np.pad(signals, ((now, window - 1 - now), (0, 0)), mode="edge")
    return sliding_window_view(padded, window, axis=0).transpose(0, 2, 1)


def stretches(reach: int) -> list[tuple[int, int]]:
    """Distances from a row, as half-open ranges that double in length: the near rows matter one by one."""
    edges = [0, *(2**power for power in range(11) if 2**power < reach), reach]
    return [(near + 1, far + 1) for near, far in pairwise(edges) if far > near]


def window_features(windows: NDArray[Any], now: int) -> NDArray[Any]:
    """Levels against the present one, extremes and the largest steps, ever further back and ahead."""
    by_position = windows.transpose(1, 0, 2)
    features = [*_one_side(by_position[now::-1]), *_one_side(by_position[now:])]
    if 0 < now < len(by_position) - 1:
        before, after = _edges(windows[:, now::-1, 0]), _edges(windows[:, now:, 0])
        features += [before, after, before[:, ::2] + after[:, ::2]]
    return np.hstack([by_position.mean(axis=0) - by_position[now], *features])


def _edges(levels: NDArray[Any]) -> NDArray[Any]:
    """How far off the first fall and rise are, for three sizes in standard deviations, and where they lead."""
    changes = levels[:, 1:] - levels[:, :1]
    rows, last, features = np.arange(len(changes)), changes.shape[1] - 1, []
    for size in (0.15, 0.5, 1.5):
        for passed in (changes < -size, changes > size):
            distance = np.where(passed.any(axis=1), passed.argmax(axis=1), last)
            features += [distance / changes.shape[1], changes[rows, np.minimum(distance + 1, last)]]
    return np.array(features, np.float32).T


def _one_side(levels: NDArray[Any]) -> list[NDArray[Any]]:
    levels = np.ascontiguousarray(levels)
    present, steps, features = levels[0], np.diff(levels, axis=0), []
    for near, far in stretches(len(levels) - 1):
        features.append(levels[far - 1] - present)
        if far > 2:
            within, moves = levels[1:far], steps[: far - 1]
            features += [within.min(axis=0) - present, within.max(axis=0) - present, levels[near:far].mean(axis=0)]
            features += [moves.min(axis=0), moves.max(axis=0), np.abs(moves).mean(axis=0)]
    return features
