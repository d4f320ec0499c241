"""Reading a collection: every picture is decoded once, and then its labels are found."""

import hashlib
from io import BytesIO
from pathlib import Path

from PIL import Image

from fairline.anonymisation.media.stills import read_still
from fairline.anonymisation.media.threads import in_parallel
from fairline.errors import InputError
from fairline.learning.images import coco, yolo
from fairline.learning.images.archives import Files, opened
from fairline.learning.images.collection import Collection, Picture
from fairline.learning.images.duplicates import look_of, sketch_of
from fairline.learning.images.splits import from_folders
from fairline.tables.reading.labels import PICTURE_SUFFIXES, suffix_of

_THUMBNAIL = (256, 256)


def read_collection(path: Path, *, thumbnails: bool = False) -> Collection:
    with opened(path) as files:
        return read_files(files, thumbnails=thumbnails)


def read_files(files: Files, *, thumbnails: bool = False) -> Collection:
    names = [name for name in files if suffix_of(name) in PICTURE_SUFFIXES]
    pictures = in_parallel(lambda name: _picture(name, files[name], thumbnail=thumbnails), names)
    return yolo.read(files, pictures) or coco.read(files, pictures) or from_folders(pictures)


def checksum_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _picture(name: str, path: Path, *, thumbnail: bool) -> Picture:
    picture = Picture(name, checksum_of(path))
    try:
        still = read_still(path)
    except InputError as error:
        picture.error = str(error)
        return picture
    picture.width, picture.height = still.upright.size
    picture.format, picture.mode, picture.orientation = still.format, still.mode, still.orientation
    small = still.rgb()
    small.thumbnail(_THUMBNAIL, Image.Resampling.BILINEAR)
    picture.look, picture.sketch = look_of(small), sketch_of(small)
    if thumbnail:
        picture.thumbnail = encoded(small, "JPEG", quality=75)
    return picture


def encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    """From bare pixels, so that no metadata can come along."""
    Image.frombytes(image.mode, image.size, image.tobytes()).save(content := BytesIO(), kind, **options)
    return content.getvalue()
