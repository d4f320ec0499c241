"""Telling statistics about people from rows of individuals."""

import re
from math import prod

import polars as pl

from fairline.anonymisation.groups.subjects import PEOPLE
from fairline.anonymisation.groups.traits import Trait, are_twins, mentions, words_of
from fairline.tables.table import Table

_FIGURES = (
    rf"count|n|total|number|population|people|freq(uency)?|(obs )?value|(number of )?({PEOPLE}|case|death)s"
    rf"|({PEOPLE}|case|death) count|(mean|median|percent(age)?|share|rate|prevalence)( .*)?|.* per 100 ?(000|k)"
    r"|anzahl|aantal|antal|liczba|effectifs?|totale|insgesamt|wert|valeur|valore?"
    r"|((anzahl|aantal|(nombre|n[uú]mero) d[ei]) )?(personen|personnes|personas|persone|fälle|cas[io]?s?)"
)
# With this many pairs of look-alikes to be expected among individuals, having none is a chance of one in a million.
_TELLING_PAIRS = 14


def are_statistics(table: Table, sample: pl.DataFrame, traits: dict[str, Trait]) -> bool:
    """One row for each combination of some categories, with figures about it."""
    dimensions = [values for values in sample if _is_dimension(values, traits.get(values.name))]
    if not 0 < len(dimensions) < sample.width or any(map(_is_identifier, sample)):
        return False
    if not _never_repeat(pl.DataFrame(dimensions)) or not _never_repeat(table.select(v.name for v in dimensions)):
        return False
    distinct = [values.n_unique() for values in _without_twins(dimensions)]
    if any(map(_names_figures, sample.columns)) and max(distinct) <= sample.height / 2:
        return True
    combinations = prod(distinct)
    return table.rows == combinations > max(distinct) or table.rows**2 >= 2 * _TELLING_PAIRS * combinations


def _never_repeat(rows: pl.DataFrame) -> bool:
    return not rows.is_duplicated().any()


def _without_twins(columns: list[pl.Series]) -> list[pl.Series]:
    return [one for place, one in enumerate(columns) if not any(are_twins(one, other) for other in columns[:place])]


def _names_figures(heading: str) -> bool:
    return re.fullmatch(_FIGURES, words_of(heading)) is not None


def _is_dimension(values: pl.Series, trait: Trait | None) -> bool:
    if _names_figures(values.name):
        return False
    if not values.dtype.is_numeric() or (trait and not trait.sensitive):
        return True
    return mentions(values.name, "year|quarter|month|week") or bool(values.is_between(1900, 2100).all())


def _is_identifier(values: pl.Series) -> bool:
    is_named_so = mentions(values.name, f"id|name|{PEOPLE}") and not _names_figures(values.name)
    return is_named_so and values.n_unique() == len(values)
