"""A collection's profile: what it holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from PIL import Image

from fairline.learning.images.collection import SPLITS, Collection, Fault, Picture, class_counts
from fairline.learning.images.duplicates import alike_groups
from fairline.phrases import counted, listed, quoted
from fairline.plain import Json, plain
from fairline.tables.reading.labels import suffix_of

_RARE = 0.1
_SIDE_RATIO = 4
_SHAPE_RATIO = 3
_IMBALANCE = 3
_EXAMPLES = 3
# The worst first: each kind's severity, its heading, and what it counts.
_KINDS = {
    "corrupt": ("problem", "Cannot be read", "image"),
    "split_leak": ("problem", "Also in another split", "image"),
    "broken_label": ("problem", "Broken", "label"),
    "orphan_label": ("warning", "Without a picture", "label"),
    "near_duplicate": ("warning", "Repeated within a split", "image"),
    "odd_size": ("warning", "Of an odd size", "image"),
    "odd_format": ("warning", "In an odd format", "image"),
    "unlabelled": ("note", "Without labels", "image"),
    "rotated": ("note", "Turned by an EXIF tag, which some loaders ignore", "image"),
}


@dataclass
class Finding:
    kind: str
    severity: str
    message: str
    files: list[Json]  # each with its `name` and a `detail`


def profile_collection(collection: Collection) -> Json:
    pictures, readable = collection.pictures, collection.readable
    splits = Counter(picture.split for picture in pictures)
    counts = {split: class_counts(one for one in readable if one.split == split) for split in SPLITS if splits[split]}
    total = class_counts(readable)
    return {
        "layout": collection.layout,
        "images": len(pictures),
        "boxes": sum(len(picture.boxes) for picture in pictures),
        "splits": {split: splits[split] for split in counts},
        "classes": [
            {"name": name, "count": total[name], "splits": {split: some[name] for split, some in counts.items()}}
            for name in collection.classes
        ],
        "formats": dict(Counter(picture.format for picture in readable).most_common()),
        "median_size": list(_median_size(readable)) if readable else None,
        "findings": plain(_findings(collection)),
    }


def _findings(collection: Collection) -> list[Finding]:
    readable = collection.readable
    faults = [Fault("corrupt", picture.name, picture.error) for picture in collection.pictures if picture.error]
    faults += [*collection.faults, *_repeats(readable), *_odd_sizes(readable), *_odd_formats(readable)]
    faults += [Fault("rotated", picture.name) for picture in readable if picture.orientation != 1]
    if collection.layout == "folders" and collection.classes:
        faults += [Fault("unlabelled", picture.name) for picture in readable if not picture.label]
    found = [_finding(kind, some) for kind in _KINDS if (some := [fault for fault in faults if fault.kind == kind])]
    return sorted([*found, *_imbalance(collection)], key=lambda one: (one.severity == "note", one.severity))


def _finding(kind: str, faults: list[Fault]) -> Finding:
    severity, heading, noun = _KINDS[kind]
    examples = listed(dict.fromkeys(fault.file for fault in faults), _EXAMPLES)
    files = [{"name": fault.file, "detail": fault.detail} for fault in faults]
    return Finding(kind, severity, f"{heading}: {counted(len(faults), noun)} ({examples}).", files)


def _repeats(pictures: list[Picture]) -> Iterator[Fault]:
    for group in alike_groups(pictures):
        firsts: dict[str, Picture] = {}
        for picture in group:
            if (first := firsts.setdefault(picture.split, picture)) is not picture:
                yield Fault("near_duplicate", picture.name, _likeness(picture, first))
        for picture in group:
            if other := next((first for split, first in firsts.items() if split != picture.split), None):
                yield Fault("split_leak", picture.name, _likeness(picture, other))


def _likeness(picture: Picture, other: Picture) -> str:
    conflict = ", but of another class" * (set(picture.labels) != set(other.labels))
    return f"{'the same as' if picture.sha256 == other.sha256 else 'like'} {other.name}{conflict}"


def _median_size(pictures: list[Picture]) -> tuple[int, int]:
    return round(median(one.width for one in pictures)), round(median(one.height for one in pictures))


def _odd_sizes(pictures: list[Picture]) -> Iterator[Fault]:
    """Upright and landscape count as one size."""
    if not pictures:
        return
    sides = [(min(one.width, one.height), max(one.width, one.height)) for one in pictures]
    usual, count = Counter(sides).most_common(1)[0]
    uniform = len(sides) - count <= _RARE * len(sides)
    length, shape = median(long for _, long in sides), median(long / short for short, long in sides)
    for picture, (short, long) in zip(pictures, sides, strict=True):
        far = not 1 / _SIDE_RATIO <= long / length <= _SIDE_RATIO or long / short > _SHAPE_RATIO * shape
        if far or (uniform and (short, long) != usual):
            yield Fault("odd_size", picture.name, f"{picture.width} × {picture.height}")


def _odd_formats(pictures: list[Picture]) -> Iterator[Fault]:
    formats, modes = Counter(one.format for one in pictures), Counter(one.mode for one in pictures)
    promised = Image.registered_extensions()
    for picture in pictures:
        if promised.get(suffix_of(picture.name)) != picture.format:
            yield Fault("odd_format", picture.name, f"it is {picture.format}, whatever its name says")
        elif formats[picture.format] < _RARE * len(pictures):
            yield Fault("odd_format", picture.name, f"few others are {picture.format}")
        elif modes[picture.mode] < _RARE * len(pictures):
            yield Fault("odd_format", picture.name, f"few others have the colour mode {picture.mode}")


def _imbalance(collection: Collection) -> Iterator[Finding]:
    if not (counts := class_counts(collection.training)):
        return
    largest, most = counts.most_common(1)[0]
    if rare := [name for name, count in reversed(counts.most_common()) if count * _IMBALANCE <= most]:
        amount = counted(most, *(("image",) if collection.layout == "folders" else ("box", "boxes")))
        others = listed(f"{quoted(name)} {counts[name]:,}" for name in rare)
        yield Finding("class_imbalance", "warning", f"For training, {quoted(largest)} has {amount}, but {others}.", [])
    if unseen := [name for name in class_counts(collection.readable) if name not in counts]:
        yield Finding("untrained_class", "warning", f"No training image shows {listed(map(quoted, unseen))}.", [])
