"""Which columns could single a person out, and which would then give something away."""

from dataclasses import dataclass

import polars as pl

from fairline.anonymisation.groups.measures import group_sizes
from fairline.anonymisation.groups.subjects import are_individuals, may_be_people
from fairline.anonymisation.groups.traits import Trait, is_nameless, mentions, trait_of
from fairline.tables.table import Table

SMALLEST_SAFE_GROUP = 5
_SAMPLED_ROWS = 2_000


@dataclass(frozen=True)
class Roles:
    quasi_identifiers: list[str]
    sensitive: list[str]


def roles_of(table: Table) -> Roles:
    sample = table.sample(_SAMPLED_ROWS)
    return _roles(sample, _traits(sample))


def singled_out(table: Table) -> Roles | None:
    """The roles, if the rows are people with something sensitive, and some of them are in small groups."""
    if not table.rows or not may_be_people(table):
        return None
    sample = table.sample(_SAMPLED_ROWS)
    traits = _traits(sample)
    roles = _roles(sample, traits)
    if not (roles.quasi_identifiers and roles.sensitive and are_individuals(sample, traits)):
        return None
    return roles if group_sizes(table.select(roles.quasi_identifiers)).min() < SMALLEST_SAFE_GROUP else None


def _traits(sample: pl.DataFrame) -> dict[str, Trait]:
    return {values.name: trait for values in sample if (trait := trait_of(values))}


def _roles(sample: pl.DataFrame, traits: dict[str, Trait]) -> Roles:
    sensitive = [name for name, trait in traits.items() if trait.sensitive]
    return Roles(
        [name for name, trait in traits.items() if not trait.sensitive],
        sensitive or [values.name for values in sample if values.name not in traits and _may_be_outcome(values)],
    )


def _may_be_outcome(values: pl.Series) -> bool:
    """A yes or no whose heading does not say to what: it cannot be taken for harmless."""
    unexplained = is_nameless(values.name) or mentions(values.name, "outcome|target|label")
    return unexplained and values.drop_nulls().n_unique() == 2
