"""A masked autoregressive network, which gives the odds of each column's bins from the columns before it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from fairline.learning.synthetic.columns import binned
from fairline.learning.synthetic.gaussian import Draw
from fairline.learning.synthetic.trees import donors, drawing_order
from fairline.learning.threads import one_torch_thread
from fairline.tables.table import Floats, Rows

_HIDDEN = 256
_BATCH = 256
_RATE = 0.003
_STEPS_PER_CHECK = 25
_PATIENCE = 8
_FEW_BINS = 20
_CALIBRATIONS = 3
_DRAWN_AT_ONCE = 20_000


def _basis(size: int, labelled: bool) -> Floats:
    """Near bins of a number share their weights, so that the network need not learn their order from few rows."""
    if labelled or size <= _FEW_BINS:
        return np.eye(size)
    places = np.linspace(0, 1, size)
    near = np.exp(-(((places[:, None] - places) / 0.15) ** 2))
    return np.asarray(near / np.linalg.norm(near, axis=1).mean() + 0.1 * np.eye(size))


class _Network:
    def __init__(self, bins: Rows, labelled: Sequence[bool], rng: Generator) -> None:
        import torch

        sizes = bins.max(axis=0) + 1
        self._shares = [np.bincount(column) / len(column) for column in bins.T]
        self.sizes, self.starts = sizes.tolist(), np.cumsum(sizes) - sizes
        owner = np.repeat(np.arange(len(sizes)), sizes)
        last_seen = np.arange(max(_HIDDEN, len(sizes))) % max(1, len(sizes) - 1)
        masks = [owner[:, None] <= last_seen, last_seen[:, None] <= last_seen, last_seen[:, None] < owner]
        starts = [rng.normal(0, 0.03, mask.shape) for mask in masks] + [np.zeros(mask.shape[1]) for mask in masks]
        starts[-1] = np.log(np.concatenate(self._shares))
        self._masks = [torch.tensor(mask, dtype=torch.float32) for mask in masks]
        self.weights = [torch.tensor(start, dtype=torch.float32, requires_grad=True) for start in starts]
        self._basis = torch.block_diag(
            *(torch.tensor(_basis(*one)).float() for one in zip(sizes, labelled, strict=True))
        )

    def logits(self, bins: Rows) -> list[Any]:
        import torch

        first, second, last = (weight * mask for weight, mask in zip(self.weights, self._masks, strict=False))
        inputs = torch.nn.functional.embedding_bag(torch.tensor(bins + self.starts), self._basis, mode="sum")
        hidden = (inputs @ first + self.weights[3]).relu()
        hidden = hidden + (hidden @ second + self.weights[4]).relu()
        return list((hidden @ (last @ self._basis) + self.weights[5]).split(self.sizes, dim=1))

    def loss(self, bins: Rows) -> Any:
        import torch

        return sum(map(torch.nn.functional.cross_entropy, self.logits(bins), torch.tensor(bins.T)))

    def sample(self, rows: int, rng: Generator) -> Rows:
        bins = np.zeros((rows, len(self.sizes)), np.int64)
        for column, shares in enumerate(self._shares):
            odds = self.logits(bins)[column].softmax(dim=1).double().numpy() + 1e-12
            for _ in range(_CALIBRATIONS):  # training stops early, which leaves each bin's share a little off
                odds *= shares / odds.mean(axis=0)
                odds /= odds.sum(axis=1, keepdims=True)
            bins[:, column] = (np.log(odds) + rng.gumbel(size=odds.shape)).argmax(axis=1)
        return bins


def neural(
    levels: Floats, labelled: Sequence[bool], rng: Generator, steps: int, progress: Callable[[float], None]
) -> Draw:
    import torch

    order = drawing_order(levels)
    bins = np.column_stack([binned(levels[:, column]) for column in order])
    network = _Network(bins, [labelled[column] for column in order], rng)
    with torch.enable_grad(), one_torch_thread():
        _train(network, rng.permutation(bins), rng, steps, progress)

    def draw(rows: int) -> Floats:
        bounds = np.linspace(0, rows, rows // _DRAWN_AT_ONCE + 2).astype(int)
        with torch.no_grad(), one_torch_thread():
            drawn = np.vstack([network.sample(end - start, rng) for start, end in pairwise(bounds)])
        made = np.empty(drawn.shape)
        for place, column in enumerate(order):
            made[:, column] = levels[donors(bins[:, place], drawn[:, place], rng), column]
        return made

    return draw


def _train(network: _Network, bins: Rows, rng: Generator, steps: int, progress: Callable[[float], None]) -> None:
    """Keeps the weights that did best on rows set aside: beyond them, the network learns rows by heart."""
    import torch

    aside, learnt = np.split(bins, [min(len(bins) // 8, 2_000)])
    optimiser = torch.optim.Adam(network.weights, fused=True)
    best, best_step, kept = np.inf, 0, network.weights
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        optimiser.zero_grad()
        network.loss(learnt[rng.integers(len(learnt), size=_BATCH)]).backward()
        optimiser.step()
        if step % min(_STEPS_PER_CHECK, 1 + len(learnt) // _BATCH) == 0:
            progress(step / steps)
            if (loss := network.loss(aside).item()) < best:
                best, best_step, kept = loss, step, [weight.detach().clone() for weight in network.weights]
            elif step - best_step >= _PATIENCE * _STEPS_PER_CHECK:
                break
    network.weights = kept
