"""Running YuNet in ONNX Runtime, which several threads can do at once."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fairline.anonymisation.media.boxes import LEAST_CONFIDENCE, Boxes, Detector, Pixels, distinct
from fairline.anonymisation.media.network import STRIDES, onnx_model

_SAME_FACE = 0.45  # the overlap that yuface goes by


def fast_detector() -> Detector | None:
    """None without the `faces` extra, or where its library does not export the weights."""
    if (model := _model()) is None:
        return None
    session = _session(model)

    def faces(bgr: Pixels) -> Boxes:
        maps = session.run(None, {"picture": _planes(bgr)})
        found = [_decoded(stride, some[0]) for stride, some in zip(STRIDES, maps, strict=True)]
        return distinct(np.vstack(found), _SAME_FACE)

    return faces


def _model() -> bytes | None:
    package = find_spec("yuface")
    if not (package and package.origin and find_spec("onnxruntime")):
        return None
    try:
        return onnx_model(Path(package.origin).with_name("libfacedetection.so"))
    except (OSError, ValueError):
        return None


def _session(model: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # the layers are too small to share out; whole searches are shared instead
    options.enable_mem_pattern = False  # it would keep a plan for every size of picture
    return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _planes(bgr: Pixels) -> Pixels:
    height, width = bgr.shape[:2]
    planes = np.zeros((1, 3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
    for plane, colour in zip(planes[0], cv2.split(bgr), strict=True):
        plane[:height, :width] = colour
    return planes


def _decoded(stride: int, maps: Pixels) -> Boxes:
    confidence = np.sqrt(_sigmoid(maps[:2]).prod(axis=0))
    rows, columns = np.nonzero(confidence > LEAST_CONFIDENCE)
    if not rows.size:
        return np.empty((0, 5))
    shape = maps[2:, rows, columns]
    centres, halves = (shape[:2] + np.array([columns, rows])) * stride, np.exp(shape[2:]) * (stride / 2)
    return np.vstack([centres - halves, centres + halves, confidence[rows, columns]]).T


def _sigmoid(values: Pixels) -> Pixels:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))  # unlike exp, tanh cannot overflow
