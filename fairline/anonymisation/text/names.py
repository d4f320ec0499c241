"""Finding names with word lists, and by the words that introduce them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fairline.anonymisation.text.found import Found
from fairline.anonymisation.text.lexicon import all_names, folded, given_names, ordinary_words, places, surnames

WORD = re.compile(r"(?<!\w)[^\W\d_]+(?:['’-](?![sS]\b)[^\W\d_]+)*(?!\w)")
TITLES = "mr|mrs|ms|miss|dr|prof|herr|frau|mme|sra"
_INITIAL = re.compile(r" (?:[^\W\d_]\.? )?")
_INTRODUCTION = re.compile(
    rf"\b(?:(?:{TITLES.title()})\.?"
    r"|(?i:(?:my|his|her) (?:\w+ )?name is|(?:people|they|friends) call me|surname:|first name:)) "
)
# Methods, units, licences and institutions bear the names of people without being about them.
_NAMED_THING = re.compile(
    r"(?:[-–][A-Z]\w+)*(?:['’]s?)? (?:rank )?(?:correlation|coefficient|index|test|distribution|filter|scale|transform"
    r"|distance|algorithm|method|equation|formula|law|theorem|criterion|regression|model|estimator|kernel|matrix|ratio"
    r"|simulation|sampling|divergence|score|alpha|kappa|tau|rho|projection|licen[cs]e|notebook|dataset|penguin|disease|syndrome"
    r"|id)s?\b",
    re.IGNORECASE,
)
_NAMED_SITE = re.compile(
    r"(?:['’]s)? (?:University|Institute|Observatory|Station|Airport|Hospital|Foundation|Islands?"
    r"|(?i:street|st|road|avenue|bridge|quay))\b"
)
_PLACE_NAME = re.compile(
    r"(?:sainte?|san|sant[ao]|(?:las )?islas?)\b.*|.* (?:street|road|avenue|islands?)", re.IGNORECASE
)
_NAMING_WORD = re.compile(r"\b(?:storm|hurricane|typhoon|cyclone|degrees?|sainte?|el)[ -]$", re.IGNORECASE)


def names_a_thing(text: str, start: int, end: int) -> bool:
    name = text[start:end]
    if _PLACE_NAME.fullmatch(name) or _NAMED_SITE.match(text, end):
        return True
    if _NAMING_WORD.search(text, max(0, start - 12), start):
        return True
    # A method bears a surname alone. In "Maria Schmidt tests the pump" the same word is a verb.
    return folded(name) in places() if " " in name else bool(_NAMED_THING.match(text, end))


def find_introduced_names(text: str) -> Iterator[Found]:
    """The word after a title, or after a phrase such as "my name is"."""
    for introduction in _INTRODUCTION.finditer(text):
        if (word := WORD.match(text, introduction.end())) and len(word[0]) > 1:
            listed, ordinary = folded(word[0]) in all_names(), folded(word[0]) in ordinary_words()
            if (listed and not ordinary) or (word[0].istitle() and (listed or not ordinary)):
                yield Found(*word.span(), "name")


def find_listed_names(text: str) -> Iterator[Found]:
    """A given name and then a surname, in any letter case."""
    words = (word for word in WORD.finditer(text) if len(word[0]) > 1)
    for first, last in pairwise(words):
        span = first.start(), last.end()
        if not (gap := _INITIAL.fullmatch(text, first.end(), last.start())):
            continue
        is_name = _is_full_name(first[0], last[0]) or (gap[0].isupper() and _can_flank_initial(first[0], last[0]))
        if is_name and not names_a_thing(text, *span):
            yield Found(*span, "name")


def find_names_in_labels(labels: str) -> Iterator[Found]:
    """In the names of files, sheets and columns, as in `leave_Maria_Schmidt.csv`. These need their capitals."""
    return (found for found in find_listed_names(re.sub("[_-]", " ", labels)) if labels[found.start].isupper())


def _can_flank_initial(first: str, last: str) -> bool:
    """An initial between two words is evidence itself, so one listed name is enough."""
    given, family = folded(first), folded(last)
    listed = given in given_names() or family in surnames()
    return listed and first.istitle() and last.istitle() and not {given, family} & ordinary_words()


def _is_full_name(first: str, last: str) -> bool:
    given, family = folded(first), folded(last)
    # Short words in lower case are too often the small words of another language.
    shortest = 4 if first.islower() else 3
    if first[0].isupper() != last[0].isupper() or min(len(given), len(family)) < shortest:
        return False
    if given not in given_names() or family not in surnames():
        return False
    ordinary = given in ordinary_words() or (family in ordinary_words() and not last.istitle())
    return not ordinary
