"""The text of a Word file."""

import re
from pathlib import Path

from fairline.anonymisation.documents import package
from fairline.errors import InputError

_BODY = re.compile(r"word/document\d*\.xml")
_AROUND_THE_BODY = re.compile(
    r"word/(header|footer|footnotes|endnotes|comments|glossary/document|diagrams/data|charts/chart)\d*\.xml"
)


def text(path: Path, *, partial: bool) -> str:
    with package.opened(path) as archive:
        names = archive.namelist()
        if not (body := list(filter(_BODY.fullmatch, names))):
            raise InputError("This is not a Word document.")
        if not partial and (opaque := package.opaque_parts(archive)):
            raise InputError(f"The document holds {' and '.join(opaque)}, which cannot be checked.")
        parts = [*body, *filter(_AROUND_THE_BODY.fullmatch, names)]
        return "\n".join(package.text_of(package.parse(archive.read(part))) for part in parts)


def holds_text(part: str) -> bool:
    return bool(_BODY.fullmatch(part) or _AROUND_THE_BODY.fullmatch(part))
