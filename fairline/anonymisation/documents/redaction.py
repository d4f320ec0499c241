"""A Word file with each personal part of its text replaced by its kind, and its layout kept."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from fairline.anonymisation.documents import office, word
from fairline.anonymisation.documents.package import Element, local_name, pieces_of
from fairline.anonymisation.text.finding import Found, find_personal
from fairline.anonymisation.treatments import MOST_REDACTED
from fairline.tables.limits import check_limit

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def redact_word(path: Path, target: Path) -> None:
    """The copy also loses its unseen parts."""
    check_limit(len(word.text(path, partial=True)), MOST_REDACTED, "the characters to redact")
    office.strip(path, target, _redact_part)


def _redact_part(name: str, root: Element) -> None:
    if word.holds_text(name):
        _redact([root], model=True)
    elif name.startswith("customXml/"):  # Word fills form fields from these again when it opens the file
        _redact([element for element in root.iter("*") if not len(element)], model=False)
    for element, key, blank in _links(root):
        if _is_personal(find_personal([unquote(element.get(key, ""))], model=False)[0]):
            element.set(key, blank)


def _links(root: Element) -> Iterator[tuple[Element, str, str]]:
    """Each attribute that holds an outside address, and a valid value that leads nowhere."""
    for element in root.iter("{*}Relationship", "{*}fldSimple"):
        if element.get("TargetMode") == "External":
            yield element, "Target", "about:"
        yield from ((element, str(key), "") for key in element.attrib if local_name(key) == "instr")


def _redact(elements: list[Element], *, model: bool) -> None:
    wholes = [list(pieces_of(element)) for element in elements]
    texts = ["".join(text for _, text in pieces) for pieces in wholes]
    for pieces, text, found in zip(wholes, texts, find_personal(texts, model=model), strict=True):
        if _is_personal(found):
            _write(pieces, _by_character(text, found))


def _is_personal(found: list[Found]) -> bool:
    """As in the scan, places alone are not. A document that is copied only for its author keeps them."""
    return any(one.kind != "place" for one in found)


def _by_character(text: str, found: list[Found]) -> list[str]:
    """What each character becomes. A value may span several runs, and its label goes into the first."""
    characters = list(text)
    for one in found:
        characters[one.start : one.end] = [f"[{one.kind.upper()}]", *[""] * (one.end - one.start - 1)]
    return characters


def _write(pieces: list[tuple[Element | None, str]], characters: list[str]) -> None:
    start = 0
    for element, old in pieces:
        new = "".join(characters[start : start + len(old)])
        start += len(old)
        if element is not None and new != old:
            element.text = new
            if "wordprocessingml" in str(element.tag):  # or Word would drop a space that is now at the edge
                element.set(_SPACE, "preserve")
