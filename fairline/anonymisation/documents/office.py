"""Where workbooks and Word files keep what is not in their cells or pages. One list serves finding and stripping."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from fairline.anonymisation.documents.fields import Unseen, filled
from fairline.anonymisation.documents.package import Element, local_name, opened, parse, serialised, text_of


@dataclass(frozen=True)
class Place:
    parts: str
    tags: str
    where: str = ""
    """Empty for what only points at something that is stripped, and has to go with it."""
    personal: bool = False
    attribute: str = ""
    """Holds the value, if the element's text does not."""
    matching: str = ""
    replacement: str | None = None
    """The attribute's new value, where the element has to stay."""

    def found_in(self, root: Element) -> Iterator[tuple[Element, str]]:
        for element in root.iter(*(f"{{*}}{tag}" for tag in self.tags.split())):
            if not self.attribute:
                yield element, text_of(element)
            elif (key := self._key(element)) and re.match(self.matching, value := element.get(key, "")):
                yield element, value

    def clear(self, element: Element) -> None:
        if self.replacement is None:
            _remove(element)
        else:
            element.set(self._key(element), self.replacement)

    def _key(self, element: Element) -> str:
        return next((str(key) for key in element.attrib if local_name(key) == self.attribute), "")


_PROPERTIES, _PROPERTY_PARTS = "document properties", r"docProps/\w+\.xml|meta\.xml"
_CUSTOM_XML = r"customXml/item\d+\.xml"
_CELL_COMMENTS = r"xl/(comments[^.]*|threadedComments/[^/]+)\.xml"
_WORD, _ODS = r"word/.+\.xml", r"content\.xml"
_THUMBNAIL = r"/?(docProps/thumbnail\.|Thumbnails/)"
_PRIVATE_LINK = r"mailto:|tel:|file:"
_PLACES = (
    Place(_PROPERTY_PARTS, "creator initial-creator", f"{_PROPERTIES} (author)", personal=True),
    Place(_PROPERTY_PARTS, "lastModifiedBy printed-by", f"{_PROPERTIES} (last used by)", personal=True),
    Place(_PROPERTY_PARTS, "Manager", f"{_PROPERTIES} (manager)", personal=True),
    Place(_PROPERTY_PARTS, "title subject description keywords keyword category contentStatus identifier", _PROPERTIES),
    Place(_PROPERTY_PARTS, "Company HyperlinkBase HLinks property user-defined", _PROPERTIES),
    Place(_CUSTOM_XML, "DisplayName", f"{_PROPERTIES} (shared with)", personal=True),
    Place(_CUSTOM_XML, "Abstract CompanyAddress CompanyPhone CompanyFax CompanyEmail", _PROPERTIES),
    Place(r"xl/workbook\.xml", "absPath", f"{_PROPERTIES} (folder)", attribute="url", replacement=""),
    Place(r"xl/workbook\.xml", "fileSharing", f"{_PROPERTIES} (reserved by)", personal=True, attribute="userName"),
    Place(_CELL_COMMENTS, "author", "comments (author)", personal=True),
    Place(_CELL_COMMENTS, "comment threadedComment", "comments"),
    Place(r"xl/persons/[^/]+\.xml", "person", "comments (author)", personal=True, attribute="displayName"),
    Place(r"xl/drawings/[^/]+\.xml", "txBody", "text boxes"),
    Place(_ODS, "creator", "comments (author)", personal=True),
    Place(_ODS, "annotation", "comments"),
    Place(_ODS, "tracked-changes", "tracked changes"),
    Place(_WORD, "*", "comments and changes (author)", personal=True, attribute="author", replacement="Author"),
    Place(_WORD, "comment", "comments"),
    Place(_WORD, "del moveFrom", "tracked changes"),
    Place(_WORD, "docPr cNvPr", "descriptions of shapes", attribute="descr", replacement=""),
    Place(_WORD, "commentRangeStart commentRangeEnd commentReference commentEx commentId commentExtensible person"),
    Place(r".*\.rels", "Relationship", "links", attribute="Target", matching=_PRIVATE_LINK, replacement="about:"),
    Place(_WORD, "fldSimple", "links", attribute="instr", matching=f".*({_PRIVATE_LINK})", replacement=""),
    Place(_WORD, "hyperlink", "links", attribute="tooltip", replacement=""),
    Place(_ODS, "a", "links", attribute="href", matching=_PRIVATE_LINK, replacement="about:"),
    Place(r"_rels/\.rels", "Relationship", attribute="Target", matching=_THUMBNAIL),
    Place(r"\[Content_Types]\.xml", "Override", attribute="PartName", matching=_THUMBNAIL),
    Place(r"META-INF/manifest\.xml", "file-entry", attribute="full-path", matching=_THUMBNAIL),
)
# The cells of an ods share a part with its comments. This saves parsing them where there are none.
_ODS_SIGNS = re.compile(rb"annotation|tracked-changes|href=")


def unseen(path: Path) -> Iterator[Unseen]:
    with opened(path) as archive:
        for part in archive.infolist():
            places = [place for place in _places_in(part) if place.where]
            if places and (root := _searchable(archive, part)) is not None:
                for place in places:
                    for _, value in place.found_in(root):
                        if value != place.replacement:
                            yield from filled(place.where, value, personal=place.personal)


def strip(path: Path, target: Path, edit: Callable[[str, Element], None] | None = None) -> None:
    """`edit` may change each stripped part further, and is told its name."""
    with opened(path) as archive, ZipFile(target, "w") as copy:
        for part in archive.infolist():
            if re.match(_THUMBNAIL, part.filename):
                continue
            entry = ZipInfo(part.filename)
            entry.compress_type, entry.file_size = part.compress_type, part.file_size
            if (places := _places_in(part)) and (root := _searchable(archive, part)) is not None:
                _clear(root, places)
                if edit:
                    edit(part.filename, root)
                copy.writestr(entry, serialised(root))
            else:
                with archive.open(part) as source, copy.open(entry, "w") as destination:
                    shutil.copyfileobj(source, destination)


def _places_in(part: ZipInfo) -> list[Place]:
    return [place for place in _PLACES if re.fullmatch(place.parts, part.filename, re.IGNORECASE)]


def _searchable(archive: ZipFile, part: ZipInfo) -> Element | None:
    xml = archive.read(part)
    if not xml or (re.fullmatch(_ODS, part.filename) and not _ODS_SIGNS.search(xml)):
        return None
    return parse(xml)


def _clear(root: Element, places: list[Place]) -> None:
    for place in places:
        for element, _ in list(place.found_in(root)):
            place.clear(element)


def _remove(element: Element) -> None:
    """lxml would take the text that follows the element along with it."""
    parent, before = element.getparent(), element.getprevious()
    if parent is None:
        return
    if before is not None:
        before.tail = (before.tail or "") + (element.tail or "")
    else:
        parent.text = (parent.text or "") + (element.tail or "")
    parent.remove(element)
