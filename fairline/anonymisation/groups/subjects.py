"""Whether each row of a table is one person, rather than an animal, a thing or a statistic."""

import re
from math import prod

import polars as pl

from fairline.anonymisation.groups.traits import (
    AGE,
    SEX,
    TRAITS,
    Trait,
    are_human_ages,
    is_nameless,
    matching,
    mentions,
    spelt_plainly,
    words_of,
)
from fairline.tables.table import Table

_PEOPLE = "patient|passenger|respondent|employee|customer|client|student|participant|applicant|person|surname"
_TITLED = r"(.*\s)?(mr|mrs|ms|miss|dr)\.?\s.+"
_ANIMAL_HEADINGS = "species|breed|animal|pet|taxon|genus|herd|flock|litter|neutered|wing|beak|flipper|tail|shell"
_ANIMALS = "(dog|cat|cow|horse|sheep|goat|pig|rat|rabbit|bird|elephant|chimpanzee|whale)s?|cattle|mouse|mice|fish"
_COUNTS = "count|n|total|number|population|persons|people|deaths|cases|freq(uency)?|value|obs value"
_STATISTICS = (
    "(mean|median|average|avg|number of|percent(age)?|share|rate|prevalence)( .*)?|.* (count|per 100 ?(000|k))"
)
_TOTALS = "total|all|both( sexes)?|persons|all (ages|persons)"

_CLUES = [trait for trait in TRAITS if trait.only_people or trait.name in ("sex", "age", "birth")]
_HEADING_CLUES = "|".join(trait.headings.replace(" ", ".") for trait in _CLUES)
_VALUE_CLUES = "|".join(trait.values for trait in _CLUES if trait.values)
_CELLS_GLANCED_AT = 4_000


def may_be_people(table: Table) -> bool:
    """A glance at the headings and the first rows, which is all that most tables need."""
    headings = pl.Series(table.names, dtype=pl.String).str.replace_all("([a-z])([A-Z])", "$1 $2")
    if headings.str.contains(rf"(?i)(^|[\W_])({_HEADING_CLUES})($|[\W_])").any():
        return True
    if not (texts := table.names_of("text")):
        return False
    rows = min(100, max(3, _CELLS_GLANCED_AT // len(texts)))
    first = table.data.head(rows).lazy().select(pl.col(pl.String)).collect()
    cells = pl.Series([cell for row in first.rows() for cell in row], dtype=pl.String)
    return bool(matching(spelt_plainly(cells), _VALUE_CLUES).any())


def are_individuals(sample: pl.DataFrame, traits: dict[str, Trait]) -> bool:
    return _are_people(sample, traits) and not _are_statistics(sample, traits)


def _mostly(sample: pl.DataFrame, pattern: str) -> bool:
    texts = (values.drop_nulls() for values in sample if values.dtype == pl.String)
    return any(matching(values, pattern).sum() > len(values) / 2 for values in texts)


def _are_people(sample: pl.DataFrame, traits: dict[str, Trait]) -> bool:
    personal = {trait for trait in traits.values() if trait.only_people}
    has_sex = SEX in traits.values()
    has_age = any(trait.name in ("age", "birth") for trait in traits.values())
    if len(personal) > 1 and (has_sex or has_age or len(personal) > 2):
        return True
    if any(mentions(name, _ANIMAL_HEADINGS) for name in sample.columns) or _mostly(sample, _ANIMALS):
        return False
    if not has_sex and not has_age:
        return False
    if personal or any(mentions(name, _PEOPLE) for name in sample.columns) or _mostly(sample, _TITLED):
        return True
    ages = [name for name, trait in traits.items() if trait is AGE and are_human_ages(sample[name])]
    if has_sex:
        return bool(ages) or any(trait.name == "birth" for trait in traits.values())
    return any(not is_nameless(name) for name in ages) and any(trait.sensitive for trait in traits.values())


def _are_statistics(sample: pl.DataFrame, traits: dict[str, Trait]) -> bool:
    """One row for each combination of some categories, with figures about it."""
    dimensions = [values for values in sample if _is_dimension(values, traits.get(values.name))]
    others = [name for name in sample.columns if name not in {values.name for values in dimensions}]
    if not dimensions or not others or any(map(_is_identifier, sample)):
        return False
    if pl.DataFrame(dimensions).n_unique() < sample.height:
        return False
    if any(re.fullmatch(f"{_COUNTS}|{_STATISTICS}", words_of(name)) for name in others):
        return True
    sexes_and_ages = [values for values in dimensions if traits.get(values.name) in (SEX, AGE)]
    if any(matching(values.cast(pl.String), _TOTALS).any() for values in sexes_and_ages):
        return True
    return sample.height >= 0.8 * prod(values.n_unique() for values in dimensions)


def _is_dimension(values: pl.Series, trait: Trait | None) -> bool:
    if not values.dtype.is_numeric() or (trait and not trait.sensitive):
        return True
    return mentions(values.name, "year|quarter|month|week") or bool(values.is_between(1900, 2100).all())


def _is_identifier(values: pl.Series) -> bool:
    return mentions(values.name, f"id|name|{_PEOPLE}") and values.n_unique() == len(values)
