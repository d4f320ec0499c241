"""Telling an image collection by its file names, so that its label files are not taken for tables."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from fairline.tables.limits import MAX_JSON_DOCUMENT_BYTES

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"}
LABEL_SUFFIXES = {".txt", ".json"}
_LABEL_WORDS = re.compile(r"label|annot|coco|instances|classes|train|val|test|readme|licen[cs]e", re.IGNORECASE)
_COMPANIONS = {".yaml", ".yml", ".names", ".xml", ".md", ""}
_PICTURES_PER_OTHER_FILE = 4
# A class and fractions of the picture: too few digits before each point for a number that identifies anyone.
_YOLO_LINE = re.compile(r"\s*\d{1,4}(\s+-?\d(\.\d+)?(e-?\d+)?){4,}\s*")


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_hidden(name: str) -> bool:
    return any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in PurePosixPath(name).parts)


def names_a_collection(names: Iterable[str]) -> bool:
    """A few figures beside some tables do not make one."""
    shown = [name for name in names if not is_hidden(name)]
    stems = [PurePosixPath(name).stem for name in shown if suffix_of(name) in PICTURE_SUFFIXES]
    known = set(stems)
    others = sum(not _belongs(name, known) for name in shown)
    return len(stems) >= max(2, _PICTURES_PER_OTHER_FILE * others)


def _belongs(name: str, stems: set[str]) -> bool:
    if suffix_of(name) in LABEL_SUFFIXES:
        return PurePosixPath(name).stem in stems or bool(_LABEL_WORDS.search(name))
    return suffix_of(name) in PICTURE_SUFFIXES or suffix_of(name) in _COMPANIONS


def is_yolo_line(line: str) -> bool:
    return bool(_YOLO_LINE.fullmatch(line))


def words_of_labels(path: Path, file_names: Collection[str]) -> str | None:
    """A label file without its coordinates, which would pass for telephone numbers. None if it is something else."""
    if path.stat().st_size > MAX_JSON_DOCUMENT_BYTES:
        return None
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".txt":
            lines: Iterable[str] = (line for line in text.splitlines() if not is_yolo_line(line))
        elif isinstance(document := json.loads(text), dict) and {"images", "annotations"} <= document.keys():
            lines = dict.fromkeys(_texts(document))
        else:
            return None
        # The members' names are scanned anyway.
        return "\n".join(line for line in lines if line.rpartition("/")[2] not in file_names).strip()
    except (ValueError, RecursionError):
        return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part)
    elif isinstance(value, dict):
        for key, part in value.items():
            yield key
            if key != "segmentation":  # a mask is packed into letters
                yield from _texts(part)
