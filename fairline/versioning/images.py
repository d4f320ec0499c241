"""Comparing two image collections by the images added, removed, changed and relabelled."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from fairline.phrases import counted, listed, quoted
from fairline.plain import Json
from fairline.versioning.labels import Bump, Relation

_SAME_LOOK_BITS = 10
_FEW_IN_COMMON = 0.05
_SMALL_CORRECTION = 0.01
_SAME_PLACE = 0.001  # of the picture's side, which allows for rounding
_NAMES_LISTED = 1000
_VERBS = {
    "added": "added",
    "removed": "removed",
    "changed": "changed",
    "relabelled": "relabelled",
    "moved": "moved to another split",
    "renamed": "renamed",
}


@dataclass(eq=False)
class ImageRef:
    name: str
    sha256: str
    look: int | None  # its perceptual hash
    split: str
    labels: list[tuple[str, tuple[float, ...]]]  # each class, with its coordinates if it has any

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def resembles(self, other: "ImageRef") -> bool:
        if self.look is None or other.look is None:
            return self.sha256 == other.sha256
        return (self.look ^ other.look).bit_count() <= _SAME_LOOK_BITS


@dataclass
class CollectionRef:
    images: list[ImageRef]
    classes: dict[str, int | None]  # with the number that the labels know each by


@dataclass
class ImageComparison:
    relation: Relation
    bump: Bump
    summary: str
    images: dict[str, int]
    classes: Json
    names: dict[str, list[str]] = field(default_factory=dict)  # the first thousand of each kind of change


def compare_collections(old: CollectionRef, new: CollectionRef, *, identical: bool = False) -> ImageComparison:
    pairs, removed, added = _pair(old.images, new.images)
    names = {
        "added": [image.name for image in added],
        "removed": [image.name for image in removed],
        "changed": [after.name for before, after in pairs if before.sha256 != after.sha256],
        "relabelled": [after.name for before, after in pairs if not _same_labels(before, after)],
        "moved": [after.name for before, after in pairs if before.split != after.split],
        "renamed": [after.name for before, after in pairs if before.stem != after.stem],
    }
    counts = {kind: len(some) for kind, some in names.items()} | {"old": len(old.images), "new": len(new.images)}
    classes = {
        "added": [name for name in new.classes if name not in old.classes],
        "removed": [name for name in old.classes if name not in new.classes],
        "renumbered": [name for name, n in old.classes.items() if len({n, new.classes.get(name)} - {None}) > 1],
    }
    if identical:
        relation, bump = Relation.IDENTICAL, Bump.NONE
    elif sum(before.resembles(after) for before, after in pairs) <= _FEW_IN_COMMON * min(counts["old"], counts["new"]):
        continues = bool(old.classes) and not classes["removed"]
        relation = Relation.CONTINUATION if continues else Relation.UNRELATED
        bump = Bump.MINOR if continues and not classes["renumbered"] else Bump.MAJOR
    else:
        relation, bump = _labels_of_related(counts, classes)
    listing = {kind: some[:_NAMES_LISTED] for kind, some in names.items()}
    return ImageComparison(relation, bump, _summary(relation, counts, classes), counts, classes, listing)


def _pair(
    old: Sequence[ImageRef], new: Sequence[ImageRef]
) -> tuple[list[tuple[ImageRef, ImageRef]], list[ImageRef], list[ImageRef]]:
    """By content before name, since a new class or split is often a new folder."""
    marks: list[Callable[[ImageRef], Hashable]] = [
        lambda image: (image.sha256, image.name),
        lambda image: (image.sha256, image.stem),
        lambda image: image.sha256,
        lambda image: PurePosixPath(image.name).with_suffix(""),
        lambda image: image.look or image,
    ]
    pairs = []
    for mark in marks:
        waiting: dict[Hashable, deque[ImageRef]] = defaultdict(deque)
        for image in old:
            waiting[mark(image)].append(image)
        pairs += [(waiting[key].popleft(), image) for image in new if waiting.get(key := mark(image))]
        paired = {image for pair in pairs for image in pair}
        old, new = ([image for image in side if image not in paired] for side in (old, new))
    return pairs, list(old), list(new)


def _same_labels(before: ImageRef, after: ImageRef) -> bool:
    return len(before.labels) == len(after.labels) and all(
        one == other
        and len(here) == len(there)
        and all(abs(a - b) <= _SAME_PLACE for a, b in zip(here, there, strict=True))
        for (one, here), (other, there) in zip(sorted(before.labels), sorted(after.labels), strict=True)
    )


def _labels_of_related(counts: dict[str, int], classes: Json) -> tuple[Relation, Bump]:
    if classes["removed"] or classes["renumbered"]:
        return Relation.REVISION, Bump.MAJOR
    corrected = counts["changed"] + counts["relabelled"]
    regrouped = classes["added"] or any(counts[kind] for kind in ("added", "removed", "moved"))
    if regrouped or corrected > _SMALL_CORRECTION * counts["old"]:
        return Relation.REVISION, Bump.MINOR
    return Relation.REVISION if corrected else Relation.ALTERNATE, Bump.PATCH


def _summary(relation: Relation, counts: dict[str, int], classes: Json) -> str:
    if relation == Relation.IDENTICAL:
        return "Nothing changed."
    opening = {
        Relation.ALTERNATE: "The same images with the same labels.",
        Relation.CONTINUATION: "Other images of the same classes.",
        Relation.UNRELATED: "Almost no images in common.",
    }
    changes = listed((f"{counted(counts[kind], 'image')} {verb}" for kind, verb in _VERBS.items() if counts[kind]), 6)
    lines = [opening.get(relation), changes and f"{changes}."]
    lines += [
        f"{verb.capitalize()} the class{'es' * (len(some) > 1)} {listed(map(quoted, some))}."
        for verb, some in classes.items()
        if some
    ]
    return " ".join(filter(None, lines))
