"""What a collection holds, whichever layout it came in."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from fairline.plain import Json
from fairline.versioning.images import CollectionRef, ImageRef

Layout = Literal["folders", "yolo", "coco"]
Point = tuple[float, float]
SPLITS = ("train", "val", "test")


@dataclass
class Box:
    """In fractions of the picture as a viewer shows it."""

    label: str
    left: float
    top: float
    right: float
    bottom: float
    outlines: list[list[Point]] = field(default_factory=list)

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom


@dataclass(eq=False)
class Picture:
    name: str
    sha256: str
    split: str = ""
    label: str = ""  # from its folder
    boxes: list[Box] = field(default_factory=list)
    width: int = 0
    height: int = 0
    format: str = ""
    mode: str = ""
    orientation: int = 1
    look: int | None = None
    error: str = ""
    label_file: str = field(default="", repr=False)
    copyable: bool = field(default=True, repr=False)  # False if a copy could not carry all of its labels
    sketch: bytes = field(default=b"", repr=False)
    thumbnail: bytes = field(default=b"", repr=False)

    @classmethod
    def from_json(cls, details: Json) -> "Picture":
        return replace(cls(**details), boxes=[Box(**box) for box in details["boxes"]])

    @property
    def labels(self) -> list[str]:
        return [self.label] if self.label else [box.label for box in self.boxes]


@dataclass
class Fault:
    kind: str
    file: str
    detail: str = ""


@dataclass
class Collection:
    layout: Layout
    pictures: list[Picture]
    classes: dict[str, int | None] = field(default_factory=dict)  # with the number that the labels know each by
    faults: list[Fault] = field(default_factory=list)  # in the labels

    @property
    def readable(self) -> list[Picture]:
        return [picture for picture in self.pictures if not picture.error]

    @property
    def training(self) -> list[Picture]:
        """Without splits, everything is for training."""
        wanted = "train" if any(picture.split for picture in self.pictures) else ""
        return [picture for picture in self.readable if picture.split == wanted]

    def reference(self) -> CollectionRef:
        return CollectionRef(list(map(_reference, self.pictures)), self.classes)


def class_counts(pictures: Iterable[Picture]) -> Counter[str]:
    """Of images for class folders, and of boxes otherwise."""
    return Counter(label for picture in pictures for label in picture.labels)


def class_name(given: object) -> str:
    return "".join(letter for letter in str(given) if letter.isprintable()).strip()[:200] or "unnamed"


def _reference(picture: Picture) -> ImageRef:
    labels: list[tuple[str, tuple[float, ...]]] = [(picture.label, ())] * bool(picture.label)
    for box in picture.boxes:
        labels.append((box.label, (*box.edges, *(v for outline in box.outlines for point in outline for v in point))))
    return ImageRef(picture.name, picture.sha256, picture.look, picture.split, labels)
