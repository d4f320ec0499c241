"""Random changes to a picture. Only those are used under which a tight box stays tight, and none cuts an object."""

import math
from random import Random

import numpy as np
from PIL import Image, ImageEnhance

from fairline.learning.images.collection import Box
from fairline.learning.images.geometry import ORIENTATIONS, moved

_LEAST_KEPT = 0.75  # of each side
_LIGHT = 0.2
_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_270,
    8: Image.Transpose.ROTATE_90,
}


def varied(
    image: Image.Image, boxes: list[Box], random: Random, *, flip: bool, turn: bool
) -> tuple[Image.Image, list[Box]]:
    image, boxes = _zoomed(image, boxes, random)
    for orientation in (random.choice([1, 2]) if flip else 1, random.choice([1, 3, 6, 8]) if turn else 1):
        if orientation != 1:
            image = image.transpose(_TRANSPOSITIONS[orientation])
            boxes = [moved(box, ORIENTATIONS[orientation]) for box in boxes]
    if image.mode in ("L", "LA", "RGB", "RGBA"):  # deeper pixels are usually measurements
        for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast):
            image = enhancer(image).enhance(random.uniform(1 - _LIGHT, 1 + _LIGHT))
    return image, boxes


def _zoomed(image: Image.Image, boxes: list[Box], random: Random) -> tuple[Image.Image, list[Box]]:
    """A window of the picture's own shape that holds every box, enlarged to the picture's size."""
    left, top = (min((box.edges[i] for box in boxes), default=math.inf) for i in (0, 1))
    right, bottom = (max((box.edges[i] for box in boxes), default=-math.inf) for i in (2, 3))
    kept = random.uniform(max(_LEAST_KEPT, right - left, bottom - top), 1)
    x = random.uniform(max(0, right - kept), min(left, 1 - kept))
    y = random.uniform(max(0, bottom - kept), min(top, 1 - kept))
    window = np.clip([x, y, x + kept, y + kept], 0, 1) * (image.size * 2)
    if image.mode.startswith("I;16"):
        image = Image.fromarray(np.asarray(image, dtype=np.uint16))  # Pillow resizes only the native byte order
    zoomed = image.resize(image.size, Image.Resampling.BILINEAR, box=tuple(window))
    return zoomed, [moved(box, lambda a, b: (_share(a - x, kept), _share(b - y, kept))) for box in boxes]


def _share(part: float, whole: float) -> float:
    return min(1.0, max(0.0, part / whole))
