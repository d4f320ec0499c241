"""Pictures, including those with several frames or pages."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fairline.anonymisation.media.boxes import as_rectangles
from fairline.anonymisation.media.covering import cover_boxes
from fairline.anonymisation.media.decoding import as_bgr, as_viewed, frames_of, open_picture
from fairline.anonymisation.media.faces import count_likely, find_faces, likely
from fairline.anonymisation.media.kinds import Sighting, Style
from fairline.anonymisation.media.metadata import identifying_fields

_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 92},
    "WEBP": {"quality": 92},
    "AVIF": {"quality": 85},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def inspect(path: Path) -> Sighting:
    fields, boxes = [], []
    with open_picture(path) as image:
        for frame in frames_of(image):
            fields += identifying_fields(frame)
            bgr = as_bgr(as_viewed(frame))
            boxes.append(as_rectangles(likely(find_faces(bgr)), bgr))
    most = max(boxes, key=len)
    return Sighting(len(most), list(dict.fromkeys(fields)), most)


def cover(path: Path, target: Path, style: Style) -> int:
    faces, frames, durations = 0, [], []
    with open_picture(path) as image:
        for frame in frames_of(image):
            upright = as_viewed(frame)
            boxes, pixels = find_faces(as_bgr(upright)), np.array(upright)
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
