"""Faces and identifying metadata in pictures and video."""

from pathlib import Path

from fairline.anonymisation.media.kinds import IMAGE_SUFFIXES, VIDEO_FORMATS, Sighting, Style, suffix
from fairline.errors import InputError

__all__ = ["Sighting", "Style", "cover_faces", "inspect_media", "is_media", "is_video"]


def is_media(name: str) -> bool:
    return suffix(name) in IMAGE_SUFFIXES or is_video(name)


def is_video(name: str) -> bool:
    return suffix(name) in VIDEO_FORMATS


def inspect_media(path: Path, name: str) -> Sighting:
    """Raises InputError where the file cannot be checked."""
    if is_video(name):
        _require_pyav()
        from fairline.anonymisation.media import video

        return video.inspect(path, name)
    from fairline.anonymisation.media import images

    return images.inspect(path)


def cover_faces(path: Path, name: str, target: Path, *, style: Style = "pixelate", keep_sound: bool = False) -> int:
    """Write a copy in the same format, with faces covered and no metadata. Returns the most faces in one frame."""
    if is_video(name):
        _require_pyav()
        from fairline.anonymisation.media import video

        return video.cover(path, name, target, style, keep_sound=keep_sound)
    from fairline.anonymisation.media import images

    return images.cover(path, target, style)


def _require_pyav() -> None:
    try:
        import av  # noqa: F401
    except ImportError as error:
        raise InputError("Video cannot be checked without PyAV. Install fairline[video].") from error
