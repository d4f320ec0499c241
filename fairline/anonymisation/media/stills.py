"""A picture's first frame, for work other than anonymising, under the same limits and list of formats."""

import struct
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from fairline.anonymisation.media.decoding import as_bgr, as_viewed, frames_of, open_picture
from fairline.errors import InputError


@dataclass
class Still:
    upright: Image.Image
    format: str
    mode: str
    orientation: int

    def rgb(self) -> Image.Image:
        return self.upright if self.upright.mode == "RGB" else Image.fromarray(as_bgr(self.upright)[..., ::-1])


def read_still(path: Path) -> Still:
    try:
        with open_picture(path) as image:
            frame = next(frames_of(image))
            orientation = frame.getexif().get(ExifTags.Base.Orientation)
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            return Still(as_viewed(frame), kind, frame.mode, int(orientation or 1) if orientation in range(9) else 1)
    except struct.error as error:
        raise InputError("The picture's EXIF is damaged.") from error
