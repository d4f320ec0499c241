"""YOLO labels: a text file for each picture, with a line for each box or outline."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import yaml

from fairline.learning.images.archives import Files, text_of
from fairline.learning.images.collection import SPLITS, Box, Collection, Fault, Picture, class_name
from fairline.learning.images.geometry import around, checked, points_of
from fairline.learning.images.splits import split_named, split_of_path
from fairline.plain import Json
from fairline.tables.reading.labels import is_yolo_line, suffix_of

_CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")


def _label_places(picture: str) -> list[str]:
    """Under `labels` in place of the innermost `images`, and beside the picture."""
    beside = PurePosixPath(picture).with_suffix(".txt").as_posix()
    start, found, rest = f"/{beside}".rpartition("/images/")
    return [f"{start}/labels/{rest}"[1:], beside] if found else [beside]


def read(files: Files, pictures: list[Picture]) -> Collection | None:
    for picture in pictures:
        picture.label_file = next((name for name in _label_places(picture.name) if name in files), "")
    used = {picture.label_file for picture in pictures} - {""}
    if not any(_in_labels_folder(name) or _has_boxes(files, name) for name in used):
        return None
    collection = Collection("yolo", pictures)
    settings = _settings(files, collection)
    names = _class_names(files, settings)
    collection.classes = {name: number for number, name in names.items()}
    _assign_splits(files, pictures, settings)
    for picture in pictures:
        if picture.label_file:
            _read_labels(text_of(files[picture.label_file]), picture, names, collection)
        else:
            picture.copyable = False
            collection.faults.append(Fault("unlabelled", picture.name))
    for name in files:
        spare = suffix_of(name) == ".txt" and name not in used and PurePosixPath(name).name not in _CLASS_LISTS
        if spare and (_in_labels_folder(name) or _has_boxes(files, name)):
            collection.faults.append(Fault("orphan_label", name, "there is no such picture"))
    return collection


def _in_labels_folder(name: str) -> bool:
    return "labels" in PurePosixPath(name).parts


def _has_boxes(files: Files, name: str) -> bool:
    return any(map(is_yolo_line, text_of(files[name]).splitlines()))


def _settings(files: Files, collection: Collection) -> Json:
    for name in (name for name in files if suffix_of(name) in (".yaml", ".yml")):
        try:
            settings = yaml.safe_load(text_of(files[name]))
        except (yaml.YAMLError, RecursionError, ValueError):
            collection.faults.append(Fault("broken_label", name, "it is not YAML"))
        else:
            if isinstance(settings, dict) and "names" in settings:
                return settings
    return {}


def _class_names(files: Files, settings: Json) -> dict[int, str]:
    given = settings.get("names")
    if not isinstance(given, dict | list):
        lists = (name for name in files if PurePosixPath(name).name in _CLASS_LISTS or suffix_of(name) == ".names")
        given = next((text_of(files[name]).strip().splitlines() for name in lists), [])
    names: dict[int, str] = {}
    taken = set()
    for number, name in given.items() if isinstance(given, dict) else enumerate(given):
        if str(number).isdecimal() and len(str(number)) < 10:
            label = class_name(number if isinstance(name, dict | list) else name)
            names[int(number)] = f"{label} ({number})" if label in taken else label
            taken.add(label)
    return names


def _split_lists(files: Files) -> Iterator[tuple[str, str]]:
    """Files such as `train.txt`, which list a split's pictures."""
    for name in files:
        if suffix_of(name) == ".txt" and (split := split_named(PurePosixPath(name).stem)):
            yield name, split


def _entry(line: str) -> str:
    return line.strip().replace("\\", "/").lstrip("./")


def _endings(name: str) -> list[str]:
    """The longest first. Lists and settings give paths from a root of their own."""
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _assign_splits(files: Files, pictures: list[Picture], settings: Json) -> None:
    """A picture that is declared for two splits counts as held out."""
    listed: dict[str, str] = {}
    for name, split in sorted(_split_lists(files), key=lambda found: SPLITS.index(found[1])):
        listed |= {end: split for line in text_of(files[name]).splitlines() for end in _endings(_entry(line))}
    folders = {_entry(folder).rstrip("/"): split for split in SPLITS if isinstance(folder := settings.get(split), str)}
    for picture in pictures:
        by_list = (listed.get(end) for end in _endings(picture.name))
        by_settings = (split for folder, split in folders.items() if f"/{folder}/" in f"/{picture.name}")
        picture.split = split_of_path(picture.name) or next(filter(None, by_list), "") or next(by_settings, "")


def _read_labels(text: str, picture: Picture, names: dict[int, str], collection: Collection) -> None:
    for position, line in enumerate(text.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            number, box = _parsed(line, names)
        except ValueError as error:
            picture.copyable = False
            collection.faults.append(Fault("broken_label", picture.label_file, f"line {position}: {error}"))
        else:
            picture.boxes.append(box)
            collection.classes[box.label] = number


def _parsed(line: str, names: dict[int, str]) -> tuple[int, Box]:
    try:
        first, *values = map(float, line.split())
    except ValueError:
        raise ValueError("it is not all numbers") from None
    if not first.is_integer() or not 0 <= first < 10**9 or (names and first not in names):
        raise ValueError(f"there is no class {first:g}")
    label = names.get(number := int(first), str(number))
    if len(values) == 4:
        x, y, width, height = values
        return number, checked(Box(label, x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    if len(values) < 6 or len(values) % 2:
        raise ValueError("it is neither a box nor an outline")
    return number, checked(around(label, points := points_of(values), [points]))


def label_files(files: Files, collection: Collection, copies: list[tuple[Picture, Picture]]) -> dict[str, bytes]:
    """The label files of the copies, and the training lists with the copies added."""
    written = {}
    for source, copy in copies:
        name = PurePosixPath(source.label_file).with_stem(PurePosixPath(copy.name).stem).as_posix()
        written[name] = "".join(_line(box, collection) for box in copy.boxes).encode()
    for name in (name for name, split in _split_lists(files) if split == "train"):
        lines = text_of(files[name]).splitlines()
        entries = {end: line.strip() for line in lines for end in _endings(_entry(line))}
        added = [
            line.removesuffix(PurePosixPath(source.name).name) + PurePosixPath(copy.name).name
            for source, copy in copies
            if (line := next(filter(None, map(entries.get, _endings(source.name))), ""))
        ]
        if added:
            written[name] = "\n".join([*lines, *added, ""]).encode()
    return written


def _line(box: Box, collection: Collection) -> str:
    centred = [(box.left + box.right) / 2, (box.top + box.bottom) / 2, box.right - box.left, box.bottom - box.top]
    values = [value for point in box.outlines[0] for value in point] if box.outlines else centred
    return f"{collection.classes[box.label]} {' '.join(f'{value:.6f}' for value in values)}\n"
