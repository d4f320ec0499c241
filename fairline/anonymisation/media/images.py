"""Pictures, including those with several frames or pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from fairline.anonymisation.media.boxes import Pixels, as_rectangles
from fairline.anonymisation.media.covering import cover_boxes
from fairline.anonymisation.media.faces import count_likely, find_faces, likely
from fairline.anonymisation.media.kinds import IMAGE_SUFFIXES, Sighting, Style
from fairline.anonymisation.media.metadata import identifying_fields
from fairline.errors import InputError
from fairline.tables.limits import LimitError, check_limit

_MAX_PIXELS = 80_000_000
_DEEP_MODES = {"I", "F", "I;16", "I;16L", "I;16B"}
_KEPT_MODES = {"L", "LA", "RGB", "RGBA", *_DEEP_MODES}
_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 92},
    "WEBP": {"quality": 92},
    "AVIF": {"quality": 85},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def inspect(path: Path) -> Sighting:
    fields, boxes = [], []
    with _opened(path) as image:
        for frame in _frames(image):
            fields += identifying_fields(frame)
            bgr = _as_bgr(_upright(frame))
            boxes.append(as_rectangles(likely(find_faces(bgr)), bgr))
    most = max(boxes, key=len)
    return Sighting(len(most), list(dict.fromkeys(fields)), most)


def cover(path: Path, target: Path, style: Style) -> int:
    faces, frames, durations = 0, [], []
    with _opened(path) as image:
        for frame in _frames(image):
            upright = _upright(frame)
            boxes, pixels = find_faces(_as_bgr(upright)), np.array(upright)
            cover_boxes(pixels, boxes, style)
            # Built from bare pixels, so that no metadata can come along.
            frames.append(Image.fromarray(pixels))
            durations.append(frame.info.get("duration", 0))
            faces = max(faces, count_likely(boxes))
            if image.format == "MPO":  # a JPEG, followed by previews and depth maps of itself
                break
        kind = "JPEG" if image.format == "MPO" else str(image.format)
        animation = {"save_all": True, "append_images": frames[1:], "duration": durations}
        if "loop" in image.info:
            animation["loop"] = image.info["loop"]
    frames[0].save(target, kind, **_SAVING.get(kind, {}), **(animation if len(frames) > 1 else {}))
    return faces


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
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


def _frames(image: Image.Image) -> Iterator[Image.Image]:
    pixels = 0
    for frame in ImageSequence.Iterator(image):
        pixels += frame.width * frame.height
        check_limit(pixels, _MAX_PIXELS, "the pixels in a picture")
        frame.load()  # a PNG may keep metadata after its pixels
        yield frame


def _upright(frame: Image.Image) -> Image.Image:
    """As a viewer shows it. The copy will have no orientation tag to do that."""
    upright = ImageOps.exif_transpose(frame)
    if upright.mode in _DEEP_MODES or (upright.mode in _KEPT_MODES and "transparency" not in upright.info):
        return upright
    return upright.convert("RGBA" if upright.has_transparency_data else "RGB")


def _as_bgr(image: Image.Image) -> Pixels:
    if image.mode not in _DEEP_MODES:
        return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)
    # Pillow would clip these to white.
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    grey = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
    return np.dstack([grey.astype(np.uint8)] * 3)
