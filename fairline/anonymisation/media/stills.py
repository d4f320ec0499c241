"""A picture's first frame, for work other than anonymising, under the same limits and list of formats."""

import struct
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from fairline.anonymisation.media import images
from fairline.errors import InputError


@dataclass
class Still:
    upright: Image.Image
    format: str
    mode: str
    orientation: int

    def rgb(self) -> Image.Image:
        return self.upright if self.upright.mode == "RGB" else Image.fromarray(images._as_bgr(self.upright)[..., ::-1])


def read_still(path: Path) -> Still:
    try:
        with images._opened(path) as image:
            frame = next(images._frames(image))
            orientation = frame.getexif().get(ExifTags.Base.Orientation)
            kind = "JPEG" if image.format == "MPO" else str(image.format)
            return Still(
                images._upright(frame), kind, frame.mode, int(orientation or 1) if orientation in range(9) else 1
            )
    except struct.error as error:
        raise InputError("The picture's EXIF is damaged.") from error
