"""Following faces through the frames of a video."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from fairline.anonymisation.media.faces import EVERY_TURN, count_likely, faces_by_turn, merged
from fairline.anonymisation.media.yunet import Boxes, Pixels

_FULL_SEARCH_EVERY = 6
_CARRIED_SECONDS = Fraction(1, 2)


def faces_by_frame(frames: Iterable[Pixels]) -> Iterator[Boxes]:
    """Every frame is searched upright and in any turn that lately showed a face. Every sixth is searched in all."""
    turns = {0}
    for number, frame in enumerate(frames):
        full = number % _FULL_SEARCH_EVERY == 0
        seen = faces_by_turn(frame, EVERY_TURN if full else turns)
        faces = merged(seen.values())
        if full:
            # A face shows faintly in the wrong turns too. Only the turn that shows it best needs following.
            turns = {0} | {turn for turn, boxes in seen.items() if count_likely(_among(boxes, faces))}
        yield faces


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
    return boxes[(boxes[:, None] == others[None]).all(axis=2).any(axis=1)]


def _missing(boxes: Boxes, present: Boxes) -> Boxes:
    """Those of which no present box takes in three quarters."""
    starts = np.maximum(boxes[:, None, :2], present[None, :, :2])
    ends = np.minimum(boxes[:, None, 2:4], present[None, :, 2:4])
    shared = (ends - starts).clip(min=0).prod(axis=2).max(axis=1, initial=0)
    missing: Boxes = boxes[shared < 0.75 * (boxes[:, 2:4] - boxes[:, :2]).prod(axis=1)]
    return missing


def _grown(boxes: Boxes, staleness: float) -> Boxes:
    """The longer ago a face was seen, the further it may have moved."""
    growth = (boxes[:, 2:4] - boxes[:, :2]) * staleness / 4
    return np.column_stack([boxes[:, :2] - growth, boxes[:, 2:4] + growth, boxes[:, 4]])
