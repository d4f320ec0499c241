"""The text of documents, and what a file carries that its reader does not show."""

from pathlib import Path

from fairline.anonymisation.documents.fields import Unseen
from fairline.errors import InputError

__all__ = ["Unseen", "can_strip", "document_text", "is_word", "strip_unseen", "unchecked_parts", "unseen"]

_OFFICE_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".docx")


def document_text(path: Path, name: str, *, partial: bool = False) -> str | None:
    """All the text of a PDF or Word file, or None for any other kind.

    Raises where text alone would miss something, unless a `partial` result will do.
    """
    if name.lower().endswith(".pdf"):
        from fairline.anonymisation.documents import pdf

        return pdf.text(path, partial=partial)
    if is_word(name):
        from fairline.anonymisation.documents import word

        return word.text(path, partial=partial)
    return None


def unseen(path: Path, name: str) -> list[Unseen]:
    """Properties, comments and the like. Hidden sheets are not here: they are read as tables, like any other sheet."""
    if name.lower().endswith(".pdf"):
        from fairline.anonymisation.documents import pdf

        return list(dict.fromkeys(pdf.unseen(path)))
    if can_strip(name):
        from fairline.anonymisation.documents import office

        return list(dict.fromkeys(office.unseen(path)))
    return []


def unchecked_parts(path: Path, name: str) -> list[str]:
    """In words, what an office file holds that is neither read nor stripped, such as pictures and macros."""
    if not can_strip(name):
        return []
    from fairline.anonymisation.documents import package

    with package.opened(path) as archive:
        return package.opaque_parts(archive)


def is_word(name: str) -> bool:
    return name.lower().endswith(".docx")


def can_strip(name: str) -> bool:
    return name.lower().endswith(_OFFICE_SUFFIXES)


def strip_unseen(path: Path, name: str, target: Path) -> None:
    """Write the same workbook or Word file without anything that `unseen` lists."""
    if not can_strip(name):
        raise InputError(f"Properties and comments can be removed only from {', '.join(_OFFICE_SUFFIXES)} files.")
    from fairline.anonymisation.documents import office

    office.strip(path, target)
