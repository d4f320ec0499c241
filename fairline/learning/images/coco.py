"""COCO labels: JSON files that list pictures, categories and annotations."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import cv2
import numpy as np

from fairline.learning.images.archives import Files, text_of
from fairline.learning.images.collection import Box, Collection, Fault, Picture, class_name
from fairline.learning.images.geometry import ORIENTATIONS, checked, moved, points_of
from fairline.learning.images.splits import split_in_title, split_of_path
from fairline.phrases import quoted
from fairline.plain import Json
from fairline.tables.reading.labels import suffix_of

_TELLING = re.compile(r'"(annotations|file_name|category_id)"')


def read(files: Files, pictures: list[Picture]) -> Collection | None:
    collection, namesakes, found = Collection("coco", pictures), defaultdict(list), False
    for picture in pictures:
        picture.split = split_of_path(picture.name)
        namesakes[PurePosixPath(picture.name).name].append(picture)
    for name in (name for name in files if suffix_of(name) == ".json"):
        try:
            document = json.loads(text := text_of(files[name]))
        except (json.JSONDecodeError, RecursionError):
            if _TELLING.search(text):
                collection.faults.append(Fault("broken_label", name, "it is not valid JSON"))
                found = True
            continue
        except ValueError:  # a number of thousands of digits
            continue
        # Files of captions have no categories.
        if isinstance(document, dict) and {"images", "categories"} <= document.keys():
            _Document(name, document, collection, namesakes).read()
            found = True
    collection.faults += [Fault("unlabelled", picture.name) for picture in pictures if not picture.label_file]
    return collection if found else None


def _records(document: Json, part: str) -> list[Json]:
    given = document.get(part)
    return [record if isinstance(record, dict) else {} for record in given] if isinstance(given, list) else []


def _categories(document: Json) -> dict[str, Any]:
    """Each class's identifier."""
    found: dict[str, Any] = {}
    for category in _records(document, "categories"):
        name = class_name(category.get("name", category.get("id")))
        found[class_name(f"{name} ({category.get('id')})") if name in found else name] = category.get("id")
    return found


@dataclass
class _Document:
    name: str
    content: Json
    collection: Collection
    namesakes: dict[str, list[Picture]]
    # By identifier. None stands for an entry whose annotations are passed over.
    entries: dict[str, tuple[Picture, Json] | None] = field(default_factory=dict)

    def read(self) -> None:
        categories = _categories(self.content)
        self.collection.classes |= {name: key if isinstance(key, int) else None for name, key in categories.items()}
        for entry in _records(self.content, "images"):
            self._take_entry(entry)
        labels = {str(key): name for name, key in categories.items()}
        for position, annotation in enumerate(_records(self.content, "annotations"), start=1):
            if (key := str(annotation.get("image_id"))) not in self.entries:
                self._fault("orphan_label", f"annotation {position}: there is no image {quoted(class_name(key))}")
            elif (found := self.entries[key]) and not found[0].error:
                try:
                    found[0].boxes.append(_box(annotation, labels, *found))
                except ValueError as error:
                    found[0].copyable = False
                    self._fault("broken_label", f"annotation {position}, of {found[0].name}: {error}")

    def _fault(self, kind: str, detail: str) -> None:
        self.collection.faults.append(Fault(kind, self.name, detail))

    def _take_entry(self, entry: Json) -> None:
        key, wanted = str(entry.get("id")), str(entry.get("file_name")).replace("\\", "/")
        if key in self.entries:
            self._fault("broken_label", f"two images have the identifier {quoted(class_name(key))}")
            if earlier := self.entries[key]:
                earlier[0].copyable = False
        self.entries[key] = None
        if (picture := self._picture(wanted)) is None:
            self._fault("orphan_label", f"there is no picture {quoted(class_name(wanted))}")
            return
        split = split_in_title(self.name) or split_of_path(self.name)
        if not picture.label_file:
            picture.label_file, picture.split, self.entries[key] = self.name, picture.split or split, (picture, entry)
        elif split and picture.split and split != picture.split:
            picture.copyable = False
            self.collection.faults.append(Fault("split_leak", picture.name, f"listed for {picture.split} and {split}"))

    def _picture(self, wanted: str) -> Picture | None:
        """Splits and folders may repeat a name, so take the one that fits the path and this file best."""
        split, folder = split_in_title(self.name) or split_of_path(self.name), PurePosixPath(self.name).parent
        return max(
            (
                picture
                for picture in self.namesakes.get(wanted.rpartition("/")[2], [])
                if not split or "/" in wanted or split_of_path(picture.name) in ("", split)
            ),
            key=lambda picture: (
                f"/{picture.name}".endswith(f"/{wanted}"),
                picture.split == split,
                PurePosixPath(picture.name).is_relative_to(folder),
            ),
            default=None,
        )


def _box(annotation: Json, labels: dict[str, str], picture: Picture, entry: Json) -> Box:
    if (label := labels.get(str(annotation.get("category_id")))) is None:
        raise ValueError("there is no such category")
    size, orientation = (picture.width, picture.height), 1
    if (stated := (entry.get("width") or size[0], entry.get("height") or size[1])) != size:
        if picture.orientation < 5 or stated != size[::-1]:
            raise ValueError("the picture is not of the stated size")
        size, orientation = size[::-1], picture.orientation  # labelled as it is stored, not as it is shown
    mask = annotation.get("segmentation") or []
    if isinstance(mask, dict) or annotation.get("keypoints") or annotation.get("iscrowd"):
        picture.copyable, mask = False, []
    try:
        x, y, width, height = map(float, annotation["bbox"])
        outlines = [[(a / size[0], b / size[1]) for a, b in points_of(outline)] for outline in mask if outline]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("its box or outline is not a list of coordinates") from None
    box = Box(label, x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1], outlines)
    return moved(checked(box), ORIENTATIONS[orientation])


def label_files(files: Files, copies: list[tuple[Picture, Picture]]) -> dict[str, bytes]:
    """Each file that lists a source, with the copies added and all else as it was."""
    written = {}
    for name in dict.fromkeys(source.label_file for source, _ in copies):
        document = json.loads(text_of(files[name]))
        _extend(document, [(source, copy) for source, copy in copies if source.label_file == name])
        written[name] = json.dumps(document).encode()
    return written


def _extend(document: Json, copies: list[tuple[Picture, Picture]]) -> None:
    categories = _categories(document)
    paths = {str(entry.get("file_name")).replace("\\", "/"): entry for entry in _records(document, "images")}
    by_name = {path.rpartition("/")[2]: entry for path, entry in paths.items()}
    image_id, annotation_id = (_next_id(_records(document, part)) for part in ("images", "annotations"))
    for source, copy in copies:
        parts = source.name.split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        original = next(filter(None, map(paths.get, endings)), by_name[parts[-1]])
        file_name = str(original["file_name"]).removesuffix(parts[-1]) + PurePosixPath(copy.name).name
        entry = {"id": image_id, "file_name": file_name, "width": copy.width, "height": copy.height}
        document["images"].append(entry | {key: original[key] for key in ("license",) if key in original})
        for box in copy.boxes:
            keys = {"id": annotation_id, "image_id": image_id, "category_id": categories[box.label]}
            document["annotations"].append(keys | _in_pixels(box, copy))
            annotation_id += 1
        image_id += 1


def _next_id(records: list[Json]) -> int:
    keys = (str(record.get(key)) for record in records for key in ("id", "image_id"))
    return 1 + max((int(key) for key in keys if key.isdecimal() and len(key) < 100), default=0)


def _in_pixels(box: Box, picture: Picture) -> Json:
    size = np.array([picture.width, picture.height])
    corner, sides = np.array([box.left, box.top]) * size, np.array([box.right - box.left, box.bottom - box.top]) * size
    outlines = [np.array(outline) * size for outline in box.outlines]
    area = sum(cv2.contourArea(outline.astype(np.float32)) for outline in outlines) or sides.prod()
    return {
        "bbox": np.round([*corner, *sides], 2).tolist(),
        "area": round(float(area), 2),
        "segmentation": [outline.round(2).ravel().tolist() for outline in outlines],
        "iscrowd": 0,
    }
