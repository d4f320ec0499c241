"""YuNet as an ONNX model, from the weights in its makers' package `yuface`, whose own code runs it slowly."""

import ctypes
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fairline.anonymisation.media.onnx_graph import Graph

STRIDES = (8, 16, 32)
_FILTER_COUNT = 53
# Where each part starts in the library's table of filters. A unit takes two, and a part has one for each stride.
_BACKBONE, _NECK, _CLASS, _BOX, _OBJECT = 1, 23, 29, 35, 41


class _Filter(ctypes.Structure):
    """ConvInfoStruct, of facedetectcnn.h."""

    _fields_ = (
        ("inputs", ctypes.c_int),
        ("outputs", ctypes.c_int),
        ("depthwise", ctypes.c_bool),
        ("pointwise", ctypes.c_bool),
        ("relu", ctypes.c_bool),
        ("weights", ctypes.POINTER(ctypes.c_float)),
        ("biases", ctypes.POINTER(ctypes.c_float)),
    )


def onnx_model(library: Path) -> bytes:
    """Takes BGR planes whose sides are multiples of 32. Gives six maps for each stride: class, object, and box."""
    layers = _Layers(library)
    features = layers.neck(layers.backbone(layers.graph.input("picture", [1, 3, "height", "width"])))
    return layers.graph.model([layers.head(feature, level) for level, feature in enumerate(features)])


class _Layers:
    def __init__(self, library: Path) -> None:
        self.graph = Graph()
        self._filters = (_Filter * _FILTER_COUNT).in_dll(ctypes.CDLL(str(library)), "param_pConvInfo")

    def backbone(self, picture: str) -> list[str]:
        value = self.unit(self.graph.node("Relu", self._convolved(picture, [0], stride=2)), _BACKBONE)
        number, stages = _BACKBONE + 2, []
        for units in (4, 2, 2, 2):
            value = self.graph.node("MaxPool", value, kernel_shape=[2, 2], strides=[2, 2])
            for _ in range(units):
                value, number = self.unit(value, number), number + 2
            stages.append(value)
        return stages[1:]

    def neck(self, stages: list[str]) -> list[str]:
        twice = self.graph.constant(np.array([1, 1, 2, 2], np.float32))
        features = [self.unit(stages[2], _NECK + 4)]
        for level in (1, 0):
            coarser = self.graph.node("Resize", features[0], "", twice, mode="nearest")
            features.insert(0, self.unit(self.graph.node("Add", stages[level], coarser), _NECK + 2 * level))
        return features

    def head(self, value: str, level: int) -> str:
        """The three heads side by side in one unit, since the runtime pads each to as many as 16 channels."""
        numbers = [start + 2 * level for start in (_CLASS, _OBJECT, _BOX)]
        return self._convolved(self._convolved(value, numbers), [number + 1 for number in numbers])

    def unit(self, value: str, number: int) -> str:
        return self.graph.node("Relu", self._convolved(self._convolved(value, [number]), [number + 1]))

    def _convolved(self, value: str, numbers: list[int], stride: int = 1) -> str:
        filters = [self._filters[number] for number in numbers]
        kernel = np.concatenate([_kernel(one, first=numbers == [0]) for one in filters])
        biases = np.concatenate([np.ctypeslib.as_array(one.biases, [one.outputs]) for one in filters])
        side = kernel.shape[-1]
        return self.graph.node(
            "Conv",
            value,
            self.graph.constant(kernel),
            self.graph.constant(biases),
            kernel_shape=[side] * 2,
            pads=[side // 2] * 4,
            strides=[stride] * 2,
            group=len(kernel) if filters[0].depthwise else 1,
        )


def _kernel(one: _Filter, *, first: bool) -> NDArray[np.float32]:
    if one.depthwise:
        return np.ctypeslib.as_array(one.weights, [9, one.outputs]).T.reshape(-1, 1, 3, 3)
    weights = np.ctypeslib.as_array(one.weights, [one.outputs, one.inputs])
    # The library stores its first 3×3 filter as a 1×1 over 27 values, padded to 32.
    return weights[:, :27].reshape(-1, 3, 3, 3).transpose(0, 3, 1, 2) if first else weights[..., None, None]
