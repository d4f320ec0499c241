"""Anonymised copies of files that are not rebuilt from their tables."""

from pathlib import Path

from fairline.anonymisation.documents import can_strip, is_word, strip_unseen
from fairline.anonymisation.media import Style, cover_faces, is_media
from fairline.anonymisation.scan import is_plain_text
from fairline.anonymisation.treatments import MOST_REDACTED, redacted
from fairline.errors import InputError
from fairline.phrases import counted
from fairline.tables.reading.dialect import detect_encoding
from fairline.tables.reading.text import open_text


def anonymise_file(path: Path, name: str, target: Path, *, style: Style = "pixelate", keep_sound: bool = False) -> str:
    """Write the copy, in the same format, and say what was done."""
    if is_media(name):
        faces = cover_faces(path, name, target, style=style, keep_sound=keep_sound)
        return f"Covered {counted(faces, 'face')}, and removed the metadata."
    if is_plain_text(name):
        with open_text(path, detect_encoding(path)) as stream:
            target.write_text(redacted([stream.read(MOST_REDACTED + 1)])[0], encoding="utf-8", newline="")
        return "Replaced each personal part of the text by its kind."
    if is_word(name):
        from fairline.anonymisation.documents.redaction import redact_word  # lxml is slow to import

        redact_word(path, target)
        return "Replaced each personal part of the text by its kind, and removed the properties and comments."
    if not can_strip(name):
        raise InputError("No anonymised copy can be made of this kind of file.")
    strip_unseen(path, name, target)
    return "Removed the document's properties and comments."
