"""The text of a PDF, and its properties, comments and form fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pypdf import PageObject, PdfReader

from fairline.anonymisation.documents.fields import Unseen, filled
from fairline.anonymisation.documents.package import parse, text_of
from fairline.errors import InputError
from fairline.tables.limits import check_limit

_MAX_PAGES = 5_000
_ABOUT_THE_SOFTWARE = {"/Producer", "/Creator", "/CreationDate", "/ModDate", "/Trapped", "/PTEX.Fullbanner"}
# More drawing than a blank page with a rule or a frame on it needs.
_BLANK_PAGE_BYTES = 500


def text(path: Path, *, partial: bool) -> str:
    with _opened(path) as reader:
        if not partial and reader.attachments:
            raise InputError("The PDF holds attached files, which cannot be checked.")
        pages = [page.extract_text() if partial else _page_text(page, n) for n, page in enumerate(reader.pages, 1)]
        return "\n".join([*pages, *(note.text for note in _notes(reader) if not note.personal)])


def unseen(path: Path) -> list[Unseen]:
    with _opened(path) as reader:
        return [*_properties(reader), *_notes(reader)]


@contextmanager
def _opened(path: Path) -> Iterator[PdfReader]:
    try:
        with path.open("rb") as file:
            reader = PdfReader(file)
            check_limit(len(reader.pages), _MAX_PAGES, "the pages in a PDF")
            yield reader
    except InputError:
        raise
    except Exception as error:  # pypdf meets damage with errors of every kind
        raise InputError("The PDF is damaged, too large when unpacked, or protected by a password.") from error


def _page_text(page: PageObject, number: int) -> str:
    if len(page.images):
        raise InputError(f"Page {number} of the PDF is scanned or holds pictures, which cannot be checked.")
    if any(note.get("/Subtype") == "/FileAttachment" for note in _annotations(page)):
        raise InputError(f"Page {number} of the PDF holds an attached file, which cannot be checked.")
    words = page.extract_text()
    if not words.strip() and (drawing := page.get_contents()) and len(drawing.get_data()) > _BLANK_PAGE_BYTES:
        raise InputError(f"Page {number} of the PDF is drawn and has no text that can be checked.")
    return words


def _properties(reader: PdfReader) -> Iterator[Unseen]:
    properties: Any = reader.metadata or {}
    yield from filled("document properties (author)", _entry(properties, "/Author"), personal=True)
    for key in sorted(properties.keys() - _ABOUT_THE_SOFTWARE - {"/Author"}):
        yield from filled("document properties", _entry(properties, key))
    if "/Metadata" in (catalogue := reader.root_object):
        stream: Any = catalogue["/Metadata"]
        xmp = parse(stream.get_data().strip(b"\0 \r\n"))
        for element in xmp.iter("{*}creator", "{*}contributor", "{*}Author"):
            yield from filled("document properties (author)", text_of(element), personal=True)
        for element in xmp.iter("{*}title", "{*}description", "{*}subject", "{*}rights", "{*}Keywords"):
            yield from filled("document properties", text_of(element))


def _notes(reader: PdfReader) -> Iterator[Unseen]:
    for page in reader.pages:
        for note in _annotations(page):
            if note.get("/Subtype") != "/Widget":  # there, /T is the name of a form field
                yield from filled("comments (author)", _entry(note, "/T"), personal=True)
            yield from filled("comments", _entry(note, "/Contents"))
            if "/A" in note:
                yield from filled("links", _entry(note["/A"], "/URI"))
    for field in (reader.get_fields() or {}).values():
        yield from filled("form fields", _entry(field, "/V"))


def _annotations(page: PageObject) -> list[Any]:
    return [note.get_object() for note in page.annotations or ()]


def _entry(dictionary: Any, key: str) -> str:
    # Indexing follows a reference to another object, and `get` does not.
    return str(dictionary[key]) if key in dictionary else ""
