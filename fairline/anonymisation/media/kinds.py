"""The kinds of media, and the terms that pictures and video share."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

Style = Literal["pixelate", "blur", "mask"]

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"}
VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"}


@dataclass
class Sighting:
    faces: int
    """In a video or an animation, the most in any one frame."""
    metadata: list[str]
    """In words, what else in the file can identify someone."""
    boxes: list[list[int]] = field(default_factory=list, compare=False)
    """Left, top, width and height of each of those faces, in the picture as a viewer shows it."""


def suffix(name: str) -> str:
    return PurePath(name).suffix.lower()
