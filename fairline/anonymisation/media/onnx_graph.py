"""Writing a small ONNX model. The `onnx` package would be a large dependency for these few messages."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_FLOAT, _INTEGER, _STRING, _INTEGERS = 1, 2, 3, 7
_IR_VERSION, _OPSET = 7, 13


class Graph:
    """Each method returns the name of the value that it adds. The field numbers are those of onnx.proto."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def input(self, name: str, shape: Sequence[int | str]) -> str:
        sides = b"".join(_field(1, _field(1 if isinstance(side, int) else 2, side)) for side in shape)
        self._parts.append(_field(11, _value(name, _field(2, sides))))
        return name

    def constant(self, values: NDArray[np.float32]) -> str:
        name = f"v{len(self._parts)}"
        sides = b"".join(_field(1, side) for side in values.shape)
        data = _field(2, _FLOAT) + _field(8, name) + _field(9, values.astype("<f4").tobytes())
        self._parts.append(_field(5, sides + data))
        return name

    def node(self, operator: str, *inputs: str, **attributes: int | str | list[int]) -> str:
        name = f"v{len(self._parts)}"
        wiring = b"".join(_field(1, one) for one in inputs) + _field(2, name) + _field(4, operator)
        self._parts.append(_field(1, wiring + b"".join(_field(5, _attribute(*one)) for one in attributes.items())))
        return name

    def model(self, outputs: Sequence[str]) -> bytes:
        graph = b"".join([*self._parts, _field(2, "graph"), *(_field(12, _value(name)) for name in outputs)])
        return _field(1, _IR_VERSION) + _field(7, graph) + _field(8, _field(2, _OPSET))


def _value(name: str, shape: bytes = b"") -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, _FLOAT) + shape))


def _attribute(name: str, value: int | str | list[int]) -> bytes:
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, _INTEGER)
    if isinstance(value, str):
        return _field(1, name) + _field(4, value) + _field(20, _STRING)
    return _field(1, name) + b"".join(_field(8, one) for one in value) + _field(20, _INTEGERS)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
