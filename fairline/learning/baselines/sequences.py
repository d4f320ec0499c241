"""Networks that read a window: GRU, LSTM and a denoising autoencoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.optim.adam import adam

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.lesson import Lesson
from fairline.learning.baselines.parts import Part
from fairline.learning.baselines.ranges import checked_parameters
from fairline.learning.threads import one_torch_thread
from fairline.plain import Json

_STEPS = 16  # a long window is read several rows at a step, which keeps a recurrent network quick
_ADAM: Json = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}


def train_network(family: str, lesson: Lesson) -> Iterator[Part]:
    problem, given = lesson.problem, lesson.parameters
    settings = {"family": family, "units": given["units"], "outputs": lesson.classes or 1, "link": lesson.link}
    with _own_state(lesson.search.seed):
        network = _build(settings, problem.inputs)
    weights = list(network.parameters())
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    for epoch, batches in enumerate(lesson.batches(min(128, len(lesson.rows) // 8 + 1), 8192)):
        with _own_state(lesson.search.seed + epoch):
            for rows in batches:
                loss = _loss(network, lesson, Inputs(problem.inputs.cells, problem.inputs.windows)[rows], rows)
                gradients = [gradient.clamp(-1, 1) for gradient in torch.autograd.grad(loss, weights)]
                with torch.no_grad():
                    adam(weights, gradients, means, squares, [], counts, lr=given["learning_rate"], **_ADAM)
                if lesson.late():
                    break
        yield Part("network", {name: value.numpy().copy() for name, value in network.state_dict().items()}, settings)


def predict_network(part: Part, inputs: Inputs) -> Matrix:
    with _own_state(0), torch.no_grad():
        network = _build(part.settings, inputs)
        network.load_state_dict({name: torch.tensor(value) for name, value in part.arrays.items()})
        pieces = [
            _forward(network, *_tensors(inputs[start : start + 2048]), inputs.now)[0].numpy()
            for start in range(0, len(inputs), 2048)
        ]
    return np.concatenate(pieces).astype(float)


@contextmanager
def _own_state(seed: int) -> Iterator[None]:
    with one_torch_thread(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _stride(window: int) -> int:
    return -(-window // _STEPS)


def _build(settings: Json, inputs: Inputs) -> Any:
    family = settings["family"]
    units = checked_parameters(family, {"units": settings["units"]})["units"]
    assert inputs.windows is not None
    _, window, channels = inputs.windows.shape
    if family == "autoencoder":
        size = window * channels
        layers = {
            "encoder": nn.Sequential(nn.Linear(size, 4 * units), nn.ReLU(), nn.Linear(4 * units, 2 * units)),
            "decoder": nn.Sequential(nn.ReLU(), nn.Linear(2 * units, size)),
        }
    else:
        recurrent = nn.GRU if family == "gru" else nn.LSTM
        layers = {"reader": recurrent(channels * _stride(window), units, batch_first=True, bidirectional=True)}
    head = [
        nn.Linear(2 * units + inputs.cells.shape[1], 2 * units),
        nn.ReLU(),
        nn.Linear(2 * units, settings["outputs"]),
    ]
    return nn.ModuleDict(layers | {"head": nn.Sequential(*head)})


def _tensors(inputs: Inputs) -> tuple[Any, Any]:
    return torch.tensor(inputs.cells).asinh(), torch.tensor(np.array(inputs.windows)).asinh()


def _forward(network: Any, cells: Any, windows: Any, now: int, dropout: float = 0) -> tuple[Any, Any]:
    """The prediction, and the code of the window that it was made from."""
    if "encoder" in network:
        code = network["encoder"](functional.dropout(windows.flatten(1), dropout))
    else:
        stride = _stride(windows.shape[1])
        padding = -windows.shape[1] % stride
        steps = functional.pad(windows, (0, 0, padding, 0)).reshape(len(windows), -1, stride * windows.shape[2])
        code = functional.dropout(network["reader"](steps)[0][:, (now + padding) // stride], dropout)
    return network["head"](torch.cat([code, cells], dim=1)), code


def _loss(network: Any, lesson: Lesson, inputs: Inputs, rows: Matrix) -> Any:
    cells, windows = _tensors(inputs)
    outputs, code = _forward(network, cells, windows, lesson.problem.inputs.now, lesson.parameters["dropout"])
    truth = torch.tensor(lesson.problem.truth[rows])
    if lesson.classes:
        loss = functional.cross_entropy(outputs, truth.long())
    else:
        measure = functional.l1_loss if lesson.parameters["loss"] == "absolute" else functional.mse_loss
        loss = measure(outputs[:, 0], truth.float())
    if "decoder" in network:  # it must also restore the window from which values were dropped
        loss = loss + functional.mse_loss(network["decoder"](code), windows.flatten(1))
    return loss
