"""The paper's autoencoder: one rectified hidden layer on each side of a code as wide as the PCA's."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fairline.tables.table import Floats, Mask
from fairline.versioning.similarity.pca import vector_correlations

Weights = list[Floats]  # each layer's matrix, then its biases

_HIDDEN = 32
_BATCH = 128
_FRESH = (300, 0.02)  # steps, and the learning rate at the first of them
_CONTINUED = (150, 0.01)
# Removing rows or taking logarithms keeps the ratio above 0.95 on the paper's tables.
_SUBSTANTIAL = 0.9
_CODE_LAYER = 2
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99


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
    if len(weights) != 8 or _layers(weights, np.zeros((1, columns)))[-1].shape != (1, columns):
        raise ValueError("its weights do not fit its columns")
    return weights


def autoencoder_similarity(parent: Weights, scaled: Floats) -> AutoencoderSimilarity:
    """The new model starts from the parent's weights: from another start, equal data gives unlike weights."""
    own = _train(parent, scaled, *_CONTINUED)
    ratio = float(np.clip(_explained(parent, scaled) / max(_explained(own, scaled), 1e-9), 0, 1))
    return AutoencoderSimilarity(
        ratio, vector_correlations(parent[_CODE_LAYER], own[_CODE_LAYER]), ratio < _SUBSTANTIAL
    )


def _layers(weights: Weights, values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """What each layer puts out. The last is the reconstruction."""
    encoding = np.maximum(values @ weights[0] + weights[1], 0)
    code = encoding @ weights[2] + weights[3]
    decoding = np.maximum(code @ weights[4] + weights[5], 0)
    return encoding, code, decoding, decoding @ weights[6] + weights[7]


def _explained(weights: Weights, scaled: Floats) -> float:
    errors = _layers(weights, np.nan_to_num(scaled))[-1] - scaled
    return float(1 - np.nansum(errors**2) / max(np.nansum(scaled**2), 1e-9))


def gradients(weights: Weights, values: Floats, present: Mask) -> Weights:
    """Of the mean squared error, to which missing cells add nothing."""
    encoding, code, decoding, restored = _layers(weights, values)
    at_end = (restored - values) * present * (2 / values.size)
    at_decoding = at_end @ weights[6].T * (decoding > 0)
    at_code = at_decoding @ weights[4].T
    at_encoding = at_code @ weights[2].T * (encoding > 0)
    layers = (values, at_encoding), (encoding, at_code), (code, at_decoding), (decoding, at_end)
    return [part for inputs, slopes in layers for part in (inputs.T @ slopes, slopes.sum(axis=0))]


def _train(start: Weights, scaled: Floats, steps: int, rate: float) -> Weights:
    """Adam, on one flat array of which the weights are views."""
    flat = np.concatenate(start, axis=None)
    pieces = np.split(flat, np.cumsum([part.size for part in start])[:-1])
    weights = [piece.reshape(part.shape) for piece, part in zip(pieces, start, strict=True)]
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    values, present = np.nan_to_num(scaled), ~np.isnan(scaled)
    for step, rows in enumerate(np.random.default_rng(0).integers(len(scaled), size=(steps, _BATCH))):
        gradient = np.concatenate(gradients(weights, values[rows], present[rows]), axis=None)
        mean += (1 - _MEAN_DECAY) * (gradient - mean)
        square += (1 - _SQUARE_DECAY) * (gradient**2 - square)
        spread = np.sqrt(square / (1 - _SQUARE_DECAY ** (step + 1))) + 1e-8
        flat -= rate * (1 - step / steps) / (1 - _MEAN_DECAY ** (step + 1)) * mean / spread
    return weights
