"""Recognising a column of names or street addresses by its values."""

import re
from itertools import islice
from typing import Literal

import polars as pl

from fairline.anonymisation.text.addresses import STREET_AFTER, STREET_BEFORE, STREET_ENDING
from fairline.anonymisation.text.lexicon import all_names, folded, given_names, labels, ordinary_words, street_words
from fairline.anonymisation.text.names import WORD, find_listed_names

_ROWS, _VALUES, _LONGEST = 5000, 200, 120
# Many a label is somebody's name, so single words count only in a column with many different ones.
_FEWEST_SINGLE_WORDS = 10
_FEWEST_AMONG, _SHARE_AMONG = 3, 0.15
_TWO_CAPITALS = r"\p{Lu}\S+ \p{Lu}"
_STREET = (
    rf"(?i)\w[ -](?:{STREET_AFTER})\.?(?:$|[,\n]| \d| (?:apt|suite|unit|flat|[nsew]|[ns][ew])\b)"
    rf"|^(?:\d+\w?,? )?(?:{STREET_BEFORE})\.? \w|\w{{3}}(?:{STREET_ENDING})\.?(?: \d|$)|^\d+ .* (?:apt|suite)\b"
    r"|^\d+ .*, [a-z]{2} \d{5}$"
)
_NUMBERED = r"^(?:\p{L}+ )?\d{1,5}\p{L}?[,\s]+\p{L}|\p{L}[.,]* \d{1,4}\p{L}?(?:$|[,/\s])"
_COMPANY = re.compile(r"\b(?:ltd|inc|llc|plc|gmbh|ag|kg|s\.?a|sarl|s\.?p\.?a|s\.?r\.?l|s\.l|ab|group|sons|co)\b\.?$")
_SPELT_LIKE_A_NAME = r"^[\p{L}\p{M} .,'’\"()-]+$"


def kind_of_values(values: pl.Series) -> Literal["name", "address"] | None:
    """Judged from up to 200 different values, drawn from the whole length of the column."""
    if not isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum):
        return None
    sample = _sample(values)
    short = sample.filter(sample.str.len_chars() <= _LONGEST)
    if _are_addresses(short, len(sample)):
        return "address"
    spelt = short.filter(short.str.contains(_SPELT_LIKE_A_NAME))
    return "name" if len(spelt) > len(sample) / 2 and _are_names([folded(value) for value in spelt]) else None


def names_among(values: pl.Series) -> list[str]:
    """The full names in a column that mostly holds something else, if they are too many to be chance."""
    sample = _sample(values)
    texts = sample.filter(sample.str.contains(_TWO_CAPITALS) & (sample.str.len_chars() <= _LONGEST))
    names = [text[one.start : one.end] for text in texts for one in islice(find_listed_names(text), 1)]
    return names if len(set(names)) >= max(_FEWEST_AMONG, _SHARE_AMONG * len(sample)) else []


def may_be_a_full_name(text: str) -> bool:
    words = WORD.findall(text)
    return len(words) > 1 and all(word[0].isupper() for word in words) and _is_mostly_names(list(map(folded, words)))


def _sample(values: pl.Series) -> pl.Series:
    present = values.drop_nulls()
    drawn = present.sample(min(len(present), _ROWS), seed=0, shuffle=True).cast(pl.String).str.strip_chars()
    return drawn.filter(drawn != "").unique(maintain_order=True).head(_VALUES)


def _are_addresses(values: pl.Series, out_of: int) -> bool:
    plain = values.str.contains(_STREET)
    if plain.sum() > out_of / 2:
        return True
    # Rarer words for a street are also words for other things, so they need a house number and many streets.
    numbered = values.filter(~plain & values.str.contains(_NUMBERED))
    streets = {words for value in numbered if _has_street_word(words := tuple(WORD.findall(folded(value))))}
    return len(streets) >= _FEWEST_SINGLE_WORDS and len(streets) + plain.sum() > out_of / 2


def _has_street_word(words: tuple[str, ...]) -> bool:
    endings = {word[start:] for word in words for start in range(3, len(word) - 3)}
    return bool(endings.union(words if len(words) > 1 else ()) & street_words())


def _are_names(values: list[str]) -> bool:
    words = [[word for word in WORD.findall(value) if len(word) > 1] for value in values]
    if sum(bool(_COMPANY.search(value)) for value in values) > len(values) / 5:
        return False
    full = sum(map(_is_full_name, words))
    listed = sum(map(_is_mostly_names, words))
    if full < max(2, len(values) / 2) and listed < max(_FEWEST_SINGLE_WORDS, len(values) * _share_needed(words)):
        return False
    # Towns and people share their names, but few people bear the name of a well-known place.
    return sum(value in labels() for value in values) < max(full, listed) / 4


def _share_needed(words: list[list[str]]) -> float:
    """Birds, trees and makes of car are often names too, but come in short lists."""
    if len(words) < 40:
        return 0.75
    # The lists know only a third of real surnames. Unlike towns and businesses, nearly all of those are one word.
    return 0.25 if sum(len(own) == 1 for own in words) > 0.9 * len(words) else 0.45


def _is_full_name(words: list[str]) -> bool:
    telling = set(words) - ordinary_words()
    return 2 <= len(words) <= 6 and bool(telling & given_names()) and sum(word in all_names() for word in words) >= 2


def _is_mostly_names(words: list[str]) -> bool:
    known = [word for word in words if word in all_names()]
    return len(known) * 2 >= len(words) and any(len(word) > 2 and word not in ordinary_words() for word in known)
