"""Making faces unrecognisable."""

import cv2
import numpy as np

from fairline.anonymisation.media.boxes import Boxes, Pixels
from fairline.anonymisation.media.kinds import Style

# On each side, as a share of the face's longer side: takes in the hair, ears and chin.
_MARGIN = 0.25
# A face is reduced to this many colours across, whatever its size. Blur starts from the same few.
_CELLS = 3


def cover_boxes(pixels: Pixels, boxes: Boxes, style: Style) -> None:
    for left, top, right, bottom, _ in boxes:
        margin = _MARGIN * max(right - left, bottom - top)
        region = pixels[_span(top - margin, bottom + margin), _span(left - margin, right + margin)]
        if region.size:
            region[...] = 0 if style == "mask" else _coarse(region, smooth=style == "blur")


def _span(start: float, end: float) -> slice:
    return slice(max(0, int(start)), max(0, int(end) + 1))


def _coarse(region: Pixels, *, smooth: bool) -> Pixels:
    cells = cv2.resize(region.astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    size = (region.shape[1], region.shape[0])
    return cv2.resize(cells, size, interpolation=cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST).round()
