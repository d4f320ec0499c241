"""Fitted models as plain arrays, and the arithmetic that predicts from them."""

from dataclasses import dataclass, field

import numpy as np

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.plain import Json

Arrays = dict[str, Matrix]


@dataclass
class Part:
    kind: str  # trees, layers, states or network
    arrays: Arrays
    settings: Json = field(default_factory=dict)

    def predict(self, inputs: Inputs) -> Matrix:
        scores, link = _KINDS[self.kind](self, inputs), self.settings.get("link")
        if link == "gate":
            return np.where(scores[:, :1] > 0, scores[:, 1:], self.settings["off"])
        return _softmax(scores) if link == "softmax" else scores


def joined_trees(trees: list[Arrays], link: str, sums: Matrix) -> Part:
    """Trees whose leaves are added up; `sums` says to which output each one adds.

    A tree has `feature`, `threshold`, `left`, `right` (-1 at a leaf) and `value`.
    """
    roots = np.cumsum([0, *(len(tree["left"]) for tree in trees[:-1])])
    arrays = {name: np.concatenate([tree[name] for tree in trees]) for name in ("feature", "threshold", "value")}
    for side in ("left", "right"):
        moved = [np.where(tree[side] < 0, -1, tree[side] + root) for tree, root in zip(trees, roots, strict=True)]
        arrays[side] = np.concatenate(moved).astype(np.int32)
    return Part(
        "trees", arrays | {"roots": roots, "sums": sums, "feature": arrays["feature"].astype(np.int32)}, {"link": link}
    )


def _trees(part: Part, inputs: Inputs) -> Matrix:
    flat, arrays = inputs.flat, part.arrays
    feature, threshold, left, right = (arrays[name] for name in ("feature", "threshold", "left", "right"))
    total = np.zeros((len(flat), len(np.unique(arrays["sums"])), arrays["value"].shape[1]))
    for root, output in zip(arrays["roots"], arrays["sums"], strict=True):
        nodes = np.full(len(flat), root)
        rows = np.flatnonzero(left[nodes] >= 0)
        while len(rows):
            at = nodes[rows]
            nodes[rows] = children = np.where(flat[rows, feature[at]] <= threshold[at], left[at], right[at])
            if (children <= at).any():
                raise ValueError("a tree has a loop")
            rows = rows[left[children] >= 0]
        total[:, output] += arrays["value"][nodes]
    return total.reshape(len(flat), -1)


def scaled(inputs: Inputs, scaling: str) -> Matrix:
    """The inputs are standardised already. Squashing also draws in their long tails."""
    return np.arcsinh(inputs.flat) if scaling == "squashed" else inputs.flat


def _layers(part: Part, inputs: Inputs) -> Matrix:
    values = scaled(inputs, part.settings["scaling"])
    for layer in range(len(part.arrays) // 2):
        values = np.maximum(values, 0) if layer else values
        values = values @ part.arrays[f"weight{layer}"] + part.arrays[f"bias{layer}"]
    return values.astype(float)


def _states(part: Part, inputs: Inputs) -> Matrix:
    """The appliance's power in the combination of states whose sum is nearest to the aggregate."""
    sums = part.arrays["sums"]
    nearest = np.searchsorted((sums[1:] + sums[:-1]) / 2, inputs.cells[:, part.settings["place"]])
    return np.asarray(part.arrays["powers"][nearest, None])


def _network(part: Part, inputs: Inputs) -> Matrix:
    from fairline.learning.baselines.sequences import predict_network

    return predict_network(part, inputs)


def _softmax(scores: Matrix) -> Matrix:
    if scores.shape[1] == 1:  # the log odds of the second of two classes
        scores = np.hstack([np.zeros_like(scores), scores])
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


_KINDS = {"trees": _trees, "layers": _layers, "states": _states, "network": _network}
