"""Whether a table is about people, rather than animals or things."""

import numpy as np
import polars as pl

from fairline.anonymisation.groups.traits import (
    AGE,
    BIRTH,
    SEX,
    TRAITS,
    Trait,
    are_human_ages,
    is_nameless,
    matching,
    mentions,
    spelt_plainly,
)
from fairline.tables.table import Table

PEOPLE = "patient|passenger|respondent|employee|customer|client|student|participant|applicant|person|surname"
_TITLED = r"(.*\s)?(mr|mrs|ms|miss|dr)\.?\s.+"
_ANIMALS = "(dog|cat|cow|horse|sheep|goat|pig|rat|rabbit|bird|elephant|chimpanzee|whale)s?|cattle|mouse|mice|fish"
_ANIMAL_HEADINGS = (
    "species|breed|animal|pet|taxon|genus|herd|flock|litter|cage|strain|sire|dam|neutered|wing|beak|flipper|tail|shell"
    "|dog|cow|horse|bird|tree|tierart|baumart|espèce|especie|specie|diersoort|gatunek"
)

_CLUES = [trait for trait in TRAITS if trait.only_people or trait in (SEX, AGE, BIRTH)]
_HEADING_CLUES = "|".join(trait.headings.replace(" ", r"[\W_]") for trait in _CLUES)
_VALUE_CLUES = "|".join(trait.values for trait in _CLUES if trait.values)
_CELLS_GLANCED_AT = 4_000


def may_be_people(table: Table) -> bool:
    """A glance at the headings and the first rows, which is all that most tables need."""
    headings = pl.Series(table.names, dtype=pl.String).str.replace_all("([a-z])([A-Z])", "$1 $2")
    if headings.str.contains(rf"(?i)(^|[\W_])({_HEADING_CLUES})($|[\W_])").any():
        return True
    if not (texts := table.names_of("text")):
        return False
    first = table.take(np.arange(min(table.rows, 100, max(3, _CELLS_GLANCED_AT // len(texts)))), texts)
    cells = pl.Series([cell for row in first.rows() for cell in row], dtype=pl.String)
    clues = matching(spelt_plainly(cells), _VALUE_CLUES).fill_null(False).to_numpy().reshape(first.shape)
    return bool(clues.mean(axis=0).max() >= 0.2)


def _mostly(sample: pl.DataFrame, pattern: str) -> bool:
    texts = (values.drop_nulls() for values in sample if values.dtype == pl.String)
    return any(matching(values, pattern).sum() > len(values) / 2 for values in texts)


def are_people(sample: pl.DataFrame, traits: dict[str, Trait]) -> bool:
    found = set(traits.values())
    personal = sum(trait.only_people for trait in found)
    living = bool(found & {SEX, AGE, BIRTH})
    if personal + living > 2:
        return True
    if any(mentions(name, _ANIMAL_HEADINGS) for name in sample.columns) or _mostly(sample, _ANIMALS):
        return False
    if (personal or living) and (any(mentions(name, PEOPLE) for name in sample.columns) or _mostly(sample, _TITLED)):
        return True
    ages = [name for name, trait in traits.items() if trait is AGE and are_human_ages(sample[name])]
    if (SEX in found) + bool(ages or BIRTH in found) + personal > 1:
        return True
    return not all(map(is_nameless, ages)) and any(trait.sensitive for trait in found)
