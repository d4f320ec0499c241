"""Splits and classes, as the names of folders and files give them."""

import re
from itertools import takewhile
from pathlib import PurePosixPath

from fairline.learning.images.collection import Collection, Picture, class_name

_WORDS = {"train": "train(ing)?", "val": "val(id(ation)?)?|dev|eval", "test": "test(ing)?|holdout"}


def split_named(name: str) -> str:
    """Such as `valid`, `train2017` or `test_images`, but not `train_station`."""
    pattern = r"((seg|images?)[-_ ])?({})[-_ ]?(\d*|set|data|images?|dev\d*)"
    return next((split for split, words in _WORDS.items() if re.fullmatch(pattern.format(words), name.lower())), "")


def split_of_path(name: str) -> str:
    return next(filter(None, map(split_named, _folders(name))), "")


def split_in_title(name: str) -> str:
    """Such as `instances_val2017.json`."""
    return next(filter(None, map(split_named, re.split(r"[-_. ]", PurePosixPath(name).stem))), "")


def _folders(name: str) -> tuple[str, ...]:
    return PurePosixPath(name).parts[:-1]


def from_folders(pictures: list[Picture]) -> Collection:
    """The class is the innermost folder that is neither the split nor common to all."""
    folders = {_folders(picture.name) for picture in pictures}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    # Beside `car` and `bus`, `train` is a class.
    has_splits = any(split_named(part) for parts in folders for part in parts[:-1]) or all(
        parts and split_named(parts[-1]) for parts in folders
    )
    for picture in pictures:
        parts = _folders(picture.name)
        places = [i for i, part in enumerate(parts) if has_splits and split_named(part)]
        place = next((i for i in places if shared <= i < len(parts) - 1), places[0] if places else None)
        picture.split = "" if place is None else split_named(parts[place])
        own = [part for i, part in enumerate(parts) if i >= shared and i != place and part != "images"]
        picture.label = class_name(own[-1]) if own else ""
    return Collection("folders", pictures, dict.fromkeys(sorted({picture.label for picture in pictures} - {""})))
