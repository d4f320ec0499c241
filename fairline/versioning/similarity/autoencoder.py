"""The paper's autoencoder: one rectified hidden layer on each side of a code as wide as the PCA's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fairline.tables.table import Floats
from fairline.versioning.similarity.pca import vector_correlations

Weights = list[Floats]  # each layer's matrix, then its biases

_HIDDEN = 32
_BATCH = 128
_FRESH = (300, 0.02)  # steps, and the learning rate at the first of them
_CONTINUED = (150, 0.01)
# Removing rows or taking logarithms keeps the ratio above 0.95 on the paper's tables.
_SUBSTANTIAL = 0.9
_CODE_LAYER = 2


@dataclass
class AutoencoderSimilarity:
    overall: float  # what the parent's model explains of the new table, over what the new table's own does
    components: list[float | None]
    substantial: bool


def fit(scaled: Floats, size: int) -> Weights:
    rng = np.random.default_rng(0)
    widths = [scaled.shape[1], _HIDDEN, size, _HIDDEN, scaled.shape[1]]
    layers = [
        (rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)) for inputs, outputs in pairwise(widths)
    ]
    return _train([part for layer in layers for part in layer], scaled, *_FRESH)


def checked_weights(stored: list[Any], columns: int) -> Weights:
    """Raises ValueError unless they make a model of that many columns."""
    weights = [np.array(part, float) for part in stored]
    if len(weights) != 8 or _reconstruct(weights, np.zeros((1, columns))).shape != (1, columns):
        raise ValueError("its weights do not fit its columns")
    return weights


def autoencoder_similarity(parent: Weights, scaled: Floats) -> AutoencoderSimilarity:
    """The new model starts from the parent's weights: from another start, equal data gives unlike weights."""
    own = _train(parent, scaled, *_CONTINUED)
    ratio = float(np.clip(_explained(parent, scaled) / max(_explained(own, scaled), 1e-9), 0, 1))
    return AutoencoderSimilarity(
        ratio, vector_correlations(parent[_CODE_LAYER], own[_CODE_LAYER]), ratio < _SUBSTANTIAL
    )


def _reconstruct(weights: list[Any], values: Any) -> Any:
    """For NumPy arrays and torch tensors alike."""
    hidden = (values @ weights[0] + weights[1]).clip(0)
    code = hidden @ weights[2] + weights[3]
    return (code @ weights[4] + weights[5]).clip(0) @ weights[6] + weights[7]


def _explained(weights: Weights, scaled: Floats) -> float:
    errors = _reconstruct(weights, np.nan_to_num(scaled)) - scaled
    return float(1 - np.nansum(errors**2) / max(np.nansum(scaled**2), 1e-9))


@contextmanager
def one_thread() -> Iterator[None]:
    """On so small a model more threads only wait for each other, and on a busy machine they wait for seconds."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _train(start: Weights, scaled: Floats, steps: int, rate: float) -> Weights:
    import torch

    # The function, not the class: making any torch optimiser imports its compiler, which takes a second.
    from torch.optim.adam import adam

    weights = [torch.tensor(part, dtype=torch.float32, requires_grad=True) for part in start]
    means, squares = ([torch.zeros_like(part) for part in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    values = torch.tensor(np.nan_to_num(scaled), dtype=torch.float32)
    present = torch.tensor(~np.isnan(scaled), dtype=torch.float32)
    batches = torch.tensor(np.random.default_rng(0).integers(len(scaled), size=(steps, _BATCH)))
    with torch.enable_grad(), one_thread():
        for step, rows in enumerate(batches):
            loss = ((_reconstruct(weights, values[rows]) - values[rows]) * present[rows]).square().mean()
            gradients = list(torch.autograd.grad(loss, weights))
            with torch.no_grad():
                adam(weights, gradients, means, squares, [], counts, lr=rate * (1 - step / steps), **_ADAM)
    return [part.detach().double().numpy() for part in weights]


_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.99,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}
