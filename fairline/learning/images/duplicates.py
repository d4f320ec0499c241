"""Near-duplicates. A perceptual hash proposes a bounded number of candidates, and small sketches decide."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from PIL import Image

from fairline.learning.images.collection import Picture

_SKETCH_SIDE = 16
_BAND_BITS = 16
# Hashes at most 7 bits apart are at most 1 apart in one of their four bands.
_NEAR_BITS = 7
_PROBES = [0, *(1 << bit for bit in range(_BAND_BITS))]
_BUCKET_SIZE = 32
_LEAST_CORRELATION = 0.97
_LARGEST_DIFFERENCE = 32  # in any cell, so that a small object on the same background still tells two apart
_FLAT = 2.0


def look_of(image: Image.Image) -> int:
    """The signs of the 64 lowest frequencies, against their median."""
    grey = np.asarray(image.resize((32, 32), Image.Resampling.BOX).convert("L"), dtype=np.float32)
    low = cv2.dct(grey)[:8, :8].ravel().round(1)
    return int.from_bytes(np.packbits(low > np.median(low)).tobytes())


def sketch_of(image: Image.Image) -> bytes:
    return image.resize((_SKETCH_SIDE, _SKETCH_SIDE), Image.Resampling.BOX).tobytes()


def alike_groups(pictures: list[Picture]) -> list[list[Picture]]:
    """Only each group's first picture is indexed, so a thousand copies cost no more than a thousand strangers."""
    buckets: dict[int, deque[Picture]] = defaultdict(partial(deque, maxlen=_BUCKET_SIZE))
    groups: dict[Picture, list[Picture]] = {}
    by_bytes: dict[str, Picture] = {}
    for picture in pictures:
        first = by_bytes.get(picture.sha256) or next(_matches(picture, buckets), picture)
        by_bytes[picture.sha256] = first
        groups.setdefault(first, []).append(picture)
        if first is picture:
            for key in _bands(picture):
                buckets[key].append(picture)
    return [group for group in groups.values() if len(group) > 1]


def _bands(picture: Picture) -> list[int]:
    look, mask = picture.look or 0, (1 << _BAND_BITS) - 1
    return [band << _BAND_BITS | look >> band * _BAND_BITS & mask for band in range(64 // _BAND_BITS)]


def _matches(picture: Picture, buckets: dict[int, deque[Picture]]) -> Iterator[Picture]:
    found = (other for key in _bands(picture) for probe in _PROBES for other in buckets.get(key ^ probe, ()))
    for other in dict.fromkeys(found):
        if ((picture.look or 0) ^ (other.look or 0)).bit_count() <= _NEAR_BITS and _same_scene(picture, other):
            yield other


def _same_scene(one: Picture, other: Picture) -> bool:
    """Allowing for a change of brightness or contrast."""
    first, second = (np.frombuffer(picture.sketch, np.uint8).astype(np.float32) for picture in (one, other))
    if min(first.std(), second.std()) < _FLAT:
        return bool(np.abs(first - second).max() <= 2 * _FLAT)
    spread = (first.std() + second.std()) / 2
    first, second = ((side - side.mean()) / side.std() for side in (first, second))
    correlated = (first * second).mean() >= _LEAST_CORRELATION
    return bool(correlated and np.abs(first - second).max() * spread <= _LARGEST_DIFFERENCE)
