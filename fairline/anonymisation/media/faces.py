"""Finding faces of any size, whichever way up they are."""

from collections.abc import Iterable, Iterator
from itertools import product

import cv2
import numpy as np

from fairline.anonymisation.media.boxes import Boxes, Pixels, distinct
from fairline.anonymisation.media.threads import in_parallel
from fairline.anonymisation.media.yunet import detect

EVERY_TURN = (0, 1, 2, 3)
# A doubtful face is covered, which costs little, but only a likely one is counted, which holds an upload.
_LIKELY = 0.75
_TILE, _OVERLAP = 960, 160
_SHRINK = 3
_LARGEST_FACE = 300
_SMALLEST_SIDE = 64
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def find_faces(bgr: Pixels) -> Boxes:
    return merged(faces_by_turn(bgr, EVERY_TURN).values())


def faces_by_turn(bgr: Pixels, turns: Iterable[int]) -> dict[int, Boxes]:
    """What is seen with the picture given each number of quarter turns, in the unturned picture's coordinates."""
    views, turns = list(_views(bgr)), list(turns)

    def search(turn: int) -> Boxes:
        return np.vstack([_detect_turned(view, turn) * scale + corner for view, scale, corner in views])

    return dict(zip(turns, in_parallel(search, turns), strict=True))


def merged(sightings: Iterable[Boxes]) -> Boxes:
    """One box for each face: the most confident of those that nearly coincide."""
    return distinct(np.vstack([np.empty((0, 5)), *sightings]), 0.3)


def likely(boxes: Boxes) -> Boxes:
    return boxes.compress(boxes[:, 4] >= _LIKELY, axis=0)


def count_likely(boxes: Boxes) -> int:
    return len(likely(boxes))


def _views(bgr: Pixels) -> Iterator[tuple[Pixels, list[float], list[float]]]:
    """Overlapping tiles at full size, then at ever smaller sizes until the largest possible face fits the detector."""
    scale = 1
    while True:
        height, width = bgr.shape[:2]
        for top, left in product(_tile_starts(height), _tile_starts(width)):
            corner = [left * scale, top * scale] * 2
            yield bgr[top : top + _TILE, left : left + _TILE], [*[scale] * 4, 1], [*corner, 0]
        if min(height, width) <= (_LARGEST_FACE if max(height, width) <= _TILE else _OVERLAP):
            return
        bgr = cv2.resize(bgr, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA)
        scale *= _SHRINK


def _tile_starts(length: int) -> range:
    return range(0, max(1, length - _OVERLAP), _TILE - _OVERLAP)


def _detect_turned(bgr: Pixels, turn: int) -> Boxes:
    below, beside = (max(0, _SMALLEST_SIDE - side) for side in bgr.shape[:2])
    if below or beside:
        bgr = cv2.copyMakeBorder(bgr, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    turned = cv2.rotate(bgr, _ROTATIONS[turn]) if turn else bgr
    boxes = detect(turned)
    height, width = turned.shape[:2]
    for _ in range(turn):
        left, top, right, bottom, confidence = boxes.T
        boxes = np.column_stack([height - bottom, left, height - top, right, confidence])
        height, width = width, height
    return boxes
