"""Which columns could single a person out, and which would then give something away."""

from dataclasses import dataclass

import polars as pl

from fairline.anonymisation.groups.aggregates import are_statistics
from fairline.anonymisation.groups.measures import group_sizes
from fairline.anonymisation.groups.subjects import are_people, may_be_people
from fairline.anonymisation.groups.traits import Trait, are_twins, is_nameless, mentions, trait_of
from fairline.tables.table import Table

SMALLEST_SAFE_GROUP = 5


@dataclass(frozen=True)
class Roles:
    quasi_identifiers: list[str]
    sensitive: list[str]


def roles_of(table: Table) -> Roles:
    sample = _sample(table)
    return _roles(sample, _traits(sample))


def singled_out(table: Table) -> Roles | None:
    """The roles, if the rows are people with something sensitive, and some of them are in small groups."""
    if not table.rows or not may_be_people(table):
        return None
    sample = _sample(table)
    traits = _traits(sample)
    if not are_people(sample, traits):
        return None
    roles = _roles(sample, traits)
    if not roles.quasi_identifiers or not roles.sensitive or are_statistics(table, sample, traits):
        return None
    return roles if group_sizes(table.select(roles.quasi_identifiers)).min() < SMALLEST_SAFE_GROUP else None


def _sample(table: Table) -> pl.DataFrame:
    return table.sample(2_000 if len(table.names) < 100 else 300)


def _traits(sample: pl.DataFrame) -> dict[str, Trait]:
    return {values.name: trait for values in sample if (trait := trait_of(values))}


def _roles(sample: pl.DataFrame, traits: dict[str, Trait]) -> Roles:
    sensitive = [name for name, trait in traits.items() if trait.sensitive]
    known = [name for name, trait in traits.items() if not trait.sensitive]
    others = [values for values in sample if values.name not in traits]
    # A code left beside its generalised category would give the category away.
    codes = [values.name for values in others if any(are_twins(values, sample[name]) for name in known)]
    return Roles(
        [name for name in sample.columns if name in known or name in codes],
        sensitive or [values.name for values in others if _may_be_outcome(values)],
    )


def _may_be_outcome(values: pl.Series) -> bool:
    """A yes or no whose heading does not say to what: it cannot be taken for harmless."""
    unexplained = is_nameless(values.name) or mentions(values.name, "outcome|target|label")
    return unexplained and values.drop_nulls().n_unique() == 2
