"""Balancing the training classes. Every original picture goes into the result byte for byte."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from random import Random

from fairline.anonymisation.media.stills import read_still
from fairline.anonymisation.media.threads import in_parallel
from fairline.errors import InputError
from fairline.learning.images import coco, yolo
from fairline.learning.images.archives import Entries, Files
from fairline.learning.images.collection import Collection, Picture, class_counts
from fairline.learning.images.duplicates import alike_groups
from fairline.learning.images.operation import Augment
from fairline.learning.images.reading import encoded, read_files
from fairline.learning.images.transforms import varied
from fairline.phrases import counted, listed, quoted
from fairline.plain import Json

_BATCH = 16
_SAVING = {"JPEG": {"quality": 92}, "WEBP": {"quality": 92}, "AVIF": {"quality": 85}, "PNG": {"compress_level": 3}}


@dataclass
class Augmentation:
    files: Files
    collection: Collection
    settings: Augment
    sources: list[Picture] = field(default_factory=list)  # one for each copy
    target: int = 0

    @classmethod
    def plan(cls, files: Files, settings: Augment) -> "Augmentation":
        collection = read_files(files)
        if not (counts := class_counts(collection.training)):
            raise InputError("The collection has no labelled training images, so there are no classes to balance.")
        target = settings.target or max(counts.values())
        return cls(files, collection, settings, _choose(_usable(collection), counts, target, settings), target)

    @property
    def file_count(self) -> int:
        return len(self.files) + len(self.sources) * (2 if self.collection.layout == "yolo" else 1)

    def report(self) -> Json:
        before = class_counts(self.collection.training)
        after = before + class_counts(self.sources)
        short = [name for name in after if after[name] < self.target]
        return {"added": len(self.sources), "before": dict(before), "after": dict(after), "short": short}

    def summary(self) -> str:
        if short := self.report()["short"]:
            rest = f"Still under {self.target:,}, for lack of images to copy: {listed(map(quoted, short))}."
        else:
            rest = f"Every training class has at least {self.target:,}."
        return f"Added {counted(len(self.sources), 'training image')}. {rest}"

    def entries(self, progress: Callable[[float], None] = lambda _: None) -> Entries:
        """The result's files. Only a few copies are in memory at a time."""
        named, copies = list(zip(self.sources, self._names(), strict=True)), []
        for start in range(0, len(named), _BATCH):
            progress(start / len(named))
            batch = named[start : start + _BATCH]
            for (source, name), (copy, content) in zip(batch, in_parallel(self._copy, batch), strict=True):
                copies.append((source, copy))
                yield name, content
        writers = {
            "yolo": partial(yolo.label_files, self.files, self.collection),
            "coco": partial(coco.label_files, self.files),
        }
        labels = writers[self.collection.layout](copies) if self.collection.layout in writers else {}
        unchanged: dict[str, Path | bytes] = {**self.files}
        yield from (unchanged | labels).items()

    def _names(self) -> Iterator[str]:
        """A stem is used once in the whole collection, because labels are found by it."""
        taken = {PurePosixPath(name).stem for name in self.files}
        numbers: dict[str, Iterator[int]] = defaultdict(partial(count, 1))
        for source in self.sources:
            path = PurePosixPath(source.name)
            stem = next(free for n in numbers[path.stem] if (free := f"{path.stem}_aug{n}") not in taken)
            yield path.with_stem(stem).as_posix()

    def _copy(self, job: tuple[Picture, str]) -> tuple[Picture, bytes]:
        """The copy is upright and has no orientation tag, so every loader sees the same pixels under its boxes."""
        (source, name), settings = job, self.settings
        image, random = read_still(self.files[source.name]).upright, Random(f"{settings.seed} {name}")
        image, boxes = varied(image, source.boxes, random, flip=settings.flip, turn=settings.turn)
        copy = replace(source, name=name, boxes=boxes, width=image.width, height=image.height)
        return copy, encoded(image, source.format, **_SAVING.get(source.format, {}))


def _usable(collection: Collection) -> list[Picture]:
    """Copying a picture that is also held out would deepen the leak."""
    groups = alike_groups(collection.readable)
    leaked = {picture for group in groups if len({one.split for one in group}) > 1 for picture in group}
    return [picture for picture in collection.training if picture.copyable and picture not in leaked]


def _choose(pictures: list[Picture], before: Counter[str], target: int, settings: Augment) -> list[Picture]:
    """Again and again, the smallest class takes its least copied picture."""
    counts, uses, chosen = before.copy(), Counter[Picture](), []
    queues: dict[str, list[tuple[int, int]]] = defaultdict(list)
    pictures = Random(settings.seed).sample(pictures, len(pictures))
    for position, picture in enumerate(pictures):
        for label in dict.fromkeys(picture.labels):
            queues[label].append((0, position))
    while wanting := [label for label, queue in queues.items() if queue and counts[label] < target]:
        label = min(wanting, key=counts.__getitem__)
        _, position = heapq.heappop(queues[label])
        picture = pictures[position]
        if uses[picture] < settings.most_copies and _helps(picture, label, counts, target):
            chosen.append(picture)
            counts.update(picture.labels)
            uses[picture] += 1
            heapq.heappush(queues[label], (uses[picture], position))
    return chosen


def _helps(picture: Picture, label: str, counts: Counter[str], target: int) -> bool:
    """Not if it would add more to a class that is full than to the one that it is copied for."""
    own = Counter(picture.labels)
    return all(number <= own[label] for other, number in own.items() if counts[other] >= target)
