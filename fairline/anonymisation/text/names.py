"""Finding names with word lists, and by the words that introduce them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fairline.anonymisation.text.found import Found
from fairline.anonymisation.text.lexicon import folded, given_names, ordinary_words, places, surnames

WORD = re.compile(r"(?<!\w)[^\W\d_]+(?:['’-](?![sS]\b)[^\W\d_]+)*(?!\w)")
_INITIAL = re.compile(r" (?:[^\W\d_]\.? )?")


def find_listed_names(text: str) -> Iterator[Found]:
    words = (word for word in WORD.finditer(text) if len(word[0]) > 1)
    for first, last in pairwise(words):
        if _INITIAL.fullmatch(text, first.end(), last.start()) and _is_full_name(first[0], last[0]):
            yield Found(first.start(), last.end(), "name")


def _is_full_name(first: str, last: str) -> bool:
    if not (first[0].isupper() and last[0].isupper()):
        return False
    given, family = folded(first), folded(last)
    if given not in given_names() or family not in surnames() or min(len(given), len(family)) < 3:
        return False
    return not {given, family} & ordinary_words() and f"{given} {family}" not in places()
