"""Following faces through the frames of a video."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import cv2
import numpy as np

from fairline.anonymisation.media.boxes import Boxes, Pixels
from fairline.anonymisation.media.faces import EVERY_TURN, faces_by_turn, likely, merged

_FULL_SEARCH_EVERY = 8
_CARRIED_SECONDS = Fraction(1, 2)
_HALVED_FROM = 700
_SMALL_FACE = 32


def faces_by_frame(frames: Iterable[Pixels]) -> Iterator[Boxes]:
    """Every frame is searched. An occasional full search tells which turns, and how much detail, the next ones need."""
    turns, halve = {0}, False
    for number, frame in enumerate(frames):
        if number % _FULL_SEARCH_EVERY:
            yield _quick_search(frame, turns, halve=halve)
            continue
        seen = faces_by_turn(frame, EVERY_TURN)
        faces = merged(seen.values())
        # A face shows faintly in the wrong turns too. Only the turn that shows it best needs following.
        turns = {0} | {turn for turn, boxes in seen.items() if len(likely(_among(boxes, faces)))}
        sizes = (likely(faces)[:, 2:4] - likely(faces)[:, :2]).max(axis=1)
        halve = min(frame.shape[:2]) >= _HALVED_FROM and not (sizes < _SMALL_FACE).any()
        yield faces


def _quick_search(frame: Pixels, turns: Iterable[int], *, halve: bool) -> Boxes:
    if not halve:
        return merged(faces_by_turn(frame, turns).values())
    half = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return merged(boxes * [2, 2, 2, 2, 1] for boxes in faces_by_turn(half, turns).values())


def carried(sightings: Sequence[Boxes], rate: Fraction) -> Iterator[Boxes]:
    """For each frame, its own faces and those of the frames around it, so that a missed face stays covered."""
    reach = max(_FULL_SEARCH_EVERY, round(rate * _CARRIED_SECONDS))
    for number, own in enumerate(sightings):
        boxes = own
        for distance in range(1, reach + 1):
            for other in (number - distance, number + distance):
                if 0 <= other < len(sightings):
                    boxes = np.vstack([boxes, _grown(_missing(sightings[other], boxes), distance / reach)])
        yield boxes


def _among(boxes: Boxes, others: Boxes) -> Boxes:
    return boxes.compress((boxes[:, None] == others[None]).all(axis=2).any(axis=1), axis=0)


def _missing(boxes: Boxes, present: Boxes) -> Boxes:
    """Those of which no present box takes in three quarters."""
    starts = np.maximum(boxes[:, None, :2], present[None, :, :2])
    ends = np.minimum(boxes[:, None, 2:4], present[None, :, 2:4])
    shared = (ends - starts).clip(min=0).prod(axis=2).max(axis=1, initial=0)
    return boxes.compress(shared < 0.75 * (boxes[:, 2:4] - boxes[:, :2]).prod(axis=1), axis=0)


def _grown(boxes: Boxes, staleness: float) -> Boxes:
    """The longer ago a face was seen, the further it may have moved."""
    growth = (boxes[:, 2:4] - boxes[:, :2]) * staleness / 4
    return np.column_stack([boxes[:, :2] - growth, boxes[:, 2:4] + growth, boxes[:, 4]])
