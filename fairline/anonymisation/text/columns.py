"""Recognising a column of names or street addresses by its values."""

import re
from typing import Literal

import polars as pl

from fairline.anonymisation.text.addresses import STREET_TYPES
from fairline.anonymisation.text.lexicon import all_names, folded, ordinary_words, places
from fairline.anonymisation.text.names import WORD


def kind_of_values(values: pl.Series) -> Literal["name", "address"] | None:
    if values.dtype != pl.String:
        return None
    sample = [folded(value) for value in values.drop_nulls().head(300).unique()]
    if len(sample) < 8:
        return None
    if sum(bool(re.search(rf"\w (?:{STREET_TYPES})\b", value)) for value in sample) > len(sample) / 2:
        return "address"
    return "name" if sum(map(_is_name, sample)) > len(sample) * 0.45 else None


def _is_name(value: str) -> bool:
    words = WORD.findall(value)
    known = sum(word in all_names() and word not in ordinary_words() for word in words)
    return known > 0 and known * 2 >= len(words) and value not in places()
