"""Office files as what they are: zip archives of XML parts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from lxml import etree

from fairline.errors import InputError
from fairline.tables.limits import MAX_WORKBOOK_BYTES, check_limit, unpacking_allowance
from fairline.tables.reading.archives import unpacking

Element = etree._Element

# A parsed part takes about ten times its size in memory.
_MAX_PARSED_BYTES = 200_000_000
_DAMAGED = "The document is damaged or protected by a password."
_OPAQUE_PARTS = {
    "pictures": r"((xl|word)/)?media/.+|Pictures/.+",
    "embedded files": r"(xl|word)/(embeddings/.+|afchunk.*)|Object \d+",
    "macros": r".*/vbaProject\.bin|(Basic|Scripts)/.+/.+",
    "data kept for pivot tables": r"xl/(pivotCache|model)/.+",
    "data kept from linked workbooks": r"xl/externalLinks/.+",
    "earlier revisions": r"xl/revisions/.+|Versions/.+",
}
_LAYOUT = {"posOffset", "align", "pctWidth", "pctHeight"}
_OPENINGS = {"del": " ", "txbxContent": "\n"}
_ENDINGS = {"s": " ", "del": " ", "fldChar": " ", "tab": "\t", "noBreakHyphen": "-"} | dict.fromkeys(
    ("p", "br", "cr", "line-break", "creator", "date", "v", "lpwstr"), "\n"
)


@contextmanager
def opened(path: Path) -> Iterator[ZipFile]:
    try:
        with unpacking(_DAMAGED), ZipFile(path) as archive:
            # zipfile never unpacks more than a member declares, so the declared sizes can be trusted.
            allowed = min(MAX_WORKBOOK_BYTES, unpacking_allowance(path.stat().st_size))
            check_limit(sum(part.file_size for part in archive.infolist()), allowed, "this document's unpacked bytes")
            yield archive
    except etree.XMLSyntaxError as error:
        raise InputError(_DAMAGED) from error


def parse(xml: bytes) -> Element:
    check_limit(len(xml), _MAX_PARSED_BYTES, "the bytes in one part of a document")
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True))
    if root.getroottree().docinfo.internalDTD is not None and next(root.iter(etree.Entity), None) is not None:
        raise InputError("The document hides text in XML entities, which office programs never write.")
    return root


def serialised(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def opaque_parts(archive: ZipFile) -> list[str]:
    names = [part.filename for part in archive.infolist() if not part.is_dir()]
    return [what for what, parts in _OPAQUE_PARTS.items() if any(re.fullmatch(parts, name) for name in names)]


def local_name(qualified: object) -> str:
    return str(qualified).rpartition("}")[2]


def text_of(element: Element) -> str:
    """Runs are joined as they stand, since a word processor splits them in the middle of words."""
    return "".join(text for _, text in pieces_of(element))


def pieces_of(element: Element) -> Iterator[tuple[Element | None, str]]:
    """The text in reading order. A piece that is an element's own text comes with that element."""
    if (tag := local_name(element.tag)) in _LAYOUT:
        return
    if tag in _OPENINGS:
        yield None, _OPENINGS[tag]
    if element.text:
        yield element, element.text
    for child in element:
        yield from pieces_of(child)
        if child.tail:
            yield None, child.tail
    if tag in _ENDINGS:
        yield None, _ENDINGS[tag]
