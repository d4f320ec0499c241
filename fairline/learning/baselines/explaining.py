"""What a model's predictions owe to each column and each stretch of the window, and which columns leak."""

import time
from collections.abc import Callable

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.problem import Problem
from fairline.learning.baselines.windows import stretches
from fairline.phrases import quoted
from fairline.plain import Json
from fairline.tables.table import sample_rows

Predict = Callable[[Inputs], Matrix]
Groups = tuple[Matrix, Matrix]  # the group of each cell, and of each position and channel of the window

_ORDERS = 8
_MOST_ROWS = 200
_LEAK = 0.98  # the share of the target's variance that one column explains


def column_importances(problem: Problem, predict: Predict, deadline: float) -> list[Json]:
    encoder = problem.encoder
    names = list(encoder.places)
    of_cells = np.repeat(np.arange(len(names)), [column.width for column in encoder.columns])
    of_channels = np.array([names.index(name) for name in encoder.channels], int)
    values = _mean_shap(problem, predict, (of_cells, of_channels[None, :]), deadline)
    return [{"column": names[at], "value": values[at]} for at in np.argsort(-values, kind="stable")]


def window_importances(problem: Problem, predict: Predict, deadline: float) -> list[Json]:
    """`start` and `end` count rows from the predicted one, and are negative before it."""
    encoder = problem.encoder
    if not encoder.channels:
        return []
    before = [(1 - far, -near) for near, far in reversed(stretches(encoder.now))]
    spans = [*before, (0, 0), *((near, far - 1) for near, far in stretches(encoder.window - 1 - encoder.now))]
    of_positions = np.repeat(np.arange(len(spans)), [end - start + 1 for start, end in spans])
    of_cells = np.full(problem.inputs.cells.shape[1], len(before))
    values = _mean_shap(problem, predict, (of_cells, of_positions[:, None]), deadline)
    return [{"start": start, "end": end, "value": value} for (start, end), value in zip(spans, values, strict=True)]


def shap_values(predict: Predict, rows: Inputs, background: Inputs, groups: Groups, rng: np.random.Generator) -> Matrix:
    """Rows × groups × outputs, for one random order each: the groups turn from the background's to the row's."""
    of_cells, of_windows = groups
    count = max(of_cells.max(), of_windows.max(initial=0)) + 1
    turns = rng.permuted(np.tile(np.arange(count), (len(rows), 1)), axis=1)
    turned = turns[:, None, :] < np.arange(count + 1)[None, :, None]
    cells = np.where(turned[:, :, of_cells], rows.cells[:, None], background.cells[:, None])
    mixed = Inputs(cells.reshape(-1, cells.shape[2]), now=rows.now)
    if rows.windows is not None and background.windows is not None:
        windows = np.where(turned[:, :, of_windows], rows.windows[:, None], background.windows[:, None])
        mixed.windows = windows.reshape(-1, *windows.shape[2:])
    gains = np.diff(predict(mixed).reshape(len(rows), count + 1, -1), axis=1)
    return np.take_along_axis(gains, turns[:, :, None], axis=1)


def _mean_shap(problem: Problem, predict: Predict, groups: Groups, deadline: float) -> Matrix:
    """Mean absolute SHAP values over as many held-out rows as there is time for."""
    rng, inputs = np.random.default_rng(0), problem.inputs
    at_once = int(np.clip(100 // (groups[0].max() + 2), 1, 8))
    rows, sizes = rng.permutation(problem.held_out)[:_MOST_ROWS], []
    for start in range(0, len(rows), at_once):
        repeated = np.repeat(rows[start : start + at_once], _ORDERS)
        background = inputs[rng.choice(problem.training, len(repeated))]
        values = shap_values(predict, inputs[repeated], background, groups, rng)
        sizes.append(np.abs(values.reshape(-1, _ORDERS, *values.shape[1:]).mean(axis=1)).mean(axis=2))
        if time.perf_counter() > deadline:
            break
    return np.asarray(np.concatenate(sizes).mean(axis=0))


def leaks(problem: Problem, deadline: float) -> list[str]:
    """Warnings of columns that all but give the target away, judged on training rows."""
    rows = problem.training[sample_rows(len(problem.training), 3000)]
    truth, cells = problem.truth[rows], problem.inputs.cells[rows]
    # By rank, so that neither a long tail nor a change of scale hides a copy.
    ranks = np.searchsorted(np.sort(truth), truth)[:, None]
    wanted = np.eye(len(problem.target.classes))[truth] if problem.target.classes else ranks
    variance, found = wanted[1::2].var(axis=0).sum(), list[str]()
    for name, place in problem.encoder.places.items():
        if time.perf_counter() > deadline:
            return [*found, "There was no time to check every column for leaks."]
        model = DecisionTreeRegressor(max_leaf_nodes=128, random_state=0).fit(cells[::2, place], wanted[::2])
        errors = model.predict(cells[1::2, place]).reshape(-1, wanted.shape[1]) - wanted[1::2]
        if np.square(errors).mean(axis=0).sum() < (1 - _LEAK) * variance:
            found.append(f"{quoted(name)} alone predicts the target almost perfectly. It may leak the answer.")
    return found
