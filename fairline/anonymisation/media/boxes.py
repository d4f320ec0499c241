"""The boxes around faces."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
Boxes = NDArray[np.float64]
"""A row for each face: left, top, right, bottom, confidence."""
Detector = Callable[[Pixels], Boxes]

LEAST_CONFIDENCE = 0.3


def distinct(boxes: Boxes, overlap: float) -> Boxes:
    """The most confident of those that overlap by more than this share of their union."""
    rectangles = np.column_stack([boxes[:, :2], boxes[:, 2:4] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), boxes[:, 4].tolist(), LEAST_CONFIDENCE, overlap)
    return boxes.take(np.asarray(kept, dtype=int), axis=0)


def from_rectangles(rectangles: Pixels, confidences: Pixels) -> Boxes:
    boxes = np.column_stack([rectangles, confidences]).astype(np.float64)
    boxes[:, 2:4] += boxes[:, :2]
    return boxes


def as_rectangles(boxes: Boxes, picture: Pixels) -> list[list[int]]:
    """Left, top, width and height in whole pixels, cut to the picture."""
    height, width = picture.shape[:2]
    corners = boxes[:, :4].round().clip(0, [width, height] * 2).astype(int).tolist()
    return [[left, top, right - left, bottom - top] for left, top, right, bottom in corners]
