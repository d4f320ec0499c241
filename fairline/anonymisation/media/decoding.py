"""From a picture's file to its pixels, within limits and only in the listed formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from fairline.anonymisation.media.boxes import Pixels
from fairline.anonymisation.media.kinds import IMAGE_SUFFIXES
from fairline.errors import InputError
from fairline.tables.limits import LimitError, check_limit

_MAX_PIXELS = 80_000_000
_DEEP_MODES = {"I", "F", "I;16", "I;16L", "I;16B"}
_KEPT_MODES = {"L", "LA", "RGB", "RGBA", *_DEEP_MODES}


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    # Pillow goes by content, and some of its other readers start outside programs.
    formats = sorted({kind for suffix, kind in Image.registered_extensions().items() if suffix in IMAGE_SUFFIXES})
    try:
        with Image.open(path, formats=formats) as image:
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise LimitError("the pixels in a picture", _MAX_PIXELS) from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError("The picture is damaged, or in a format that cannot be checked.") from error


def frames_of(image: Image.Image) -> Iterator[Image.Image]:
    pixels = 0
    for frame in ImageSequence.Iterator(image):
        pixels += frame.width * frame.height
        check_limit(pixels, _MAX_PIXELS, "the pixels in a picture")
        frame.load()  # a PNG may keep metadata after its pixels
        yield frame


def as_viewed(frame: Image.Image) -> Image.Image:
    """As a viewer shows it. The copy will have no orientation tag to do that."""
    upright = ImageOps.exif_transpose(frame)
    if upright.mode in _DEEP_MODES or (upright.mode in _KEPT_MODES and "transparency" not in upright.info):
        return upright
    return upright.convert("RGBA" if upright.has_transparency_data else "RGB")


def as_bgr(image: Image.Image) -> Pixels:
    if image.mode not in _DEEP_MODES:
        return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)
    # Pillow would clip these to white.
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    grey = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
    return np.dstack([grey.astype(np.uint8)] * 3)
