"""Anonymised copies of a picture, a video, a text, or a folder of them."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from fairline.anonymisation.files import anonymise_file
from fairline.anonymisation.media import Style, is_media, is_video
from fairline.anonymisation.media.kinds import suffix
from fairline.anonymisation.media.threads import in_parallel
from fairline.anonymisation.scan import is_plain_text
from fairline.errors import InputError
from fairline.tables.drafts import draft_of

_SAME_FORMAT = {".jpeg": ".jpg", ".tiff": ".tif", ".m4v": ".mp4"}


class Covering(BaseModel):
    model_config = ConfigDict(extra="forbid")

    style: Style = "pixelate"
    keep_sound: bool = False


@dataclass
class Copies:
    files: dict[str, str] = field(default_factory=dict)
    """What was done to each."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of these has no copy."""


def copy_file(source: Path, target: Path, covering: Covering) -> Copies:
    if not source.is_file():
        raise InputError(f"Cannot read {source}: there is no such file.")
    if target.exists() and target.samefile(source):
        raise InputError("The copy would replace the original. Give it another name.")
    if is_media(source.name) and _format(target) != _format(source):
        raise InputError(f"The copy keeps the original's format, so its name must end in {source.suffix}.")
    return Copies({source.name: _write(source, target, covering)})


def copy_folder(source: Path, names: list[str], target: Path, covering: Covering) -> Copies:
    """A file that cannot be anonymised is left out, so that the new folder holds nothing untreated."""
    if target.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(target.resolve()):
        raise InputError("Neither folder may be inside the other.")
    done, skipped = {}, {}

    def copy(name: str) -> None:
        try:
            done[name] = _write(source / name, target / name, covering, make_folders=True)
        except InputError as error:
            skipped[name] = str(error)

    # The name model and the video codecs have threads of their own.
    pictures = {name for name in names if is_media(name) and not is_video(name)}
    in_parallel(copy, sorted(pictures))
    for name in (name for name in names if name not in pictures):
        copy(name)
    if not done:
        reason = f"{min(skipped)}: {skipped[min(skipped)]}" if skipped else "It has no files."
        raise InputError(f"Nothing in {source} could be anonymised. {reason}")
    return Copies(dict(sorted(done.items())), dict(sorted(skipped.items())))


def _format(path: Path) -> str:
    return _SAME_FORMAT.get(suffix(path.name), suffix(path.name))


def _write(source: Path, target: Path, covering: Covering, *, make_folders: bool = False) -> str:
    if not (is_media(source.name) or is_plain_text(source.name)):
        raise InputError("It is not a picture, a video or a text. Anonymise a table by itself.")
    try:
        if make_folders:
            target.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(target) as draft:
            return anonymise_file(source, source.name, draft, style=covering.style, keep_sound=covering.keep_sound)
    except OSError as error:
        raise InputError(f"Cannot copy {source} to {target}: {error.strerror or error}.") from error
