"""Choosing a table's parents from among its candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from fairline.tables.table import Mask
from fairline.versioning.lineage.kinship import Kinship

Candidate = TypeVar("Candidate")

_FURTHER_COVERAGE = 0.05
_MOST_PARENTS = 8


@dataclass
class Parent(Generic[Candidate]):
    candidate: Candidate
    kinship: Kinship
    part: str  # whole, or what it gave to a table with several parents: rows or columns


def choose_parents(kinships: Mapping[Candidate, Kinship]) -> list[Parent[Candidate]]:
    """The closest first. Another joins it only if it accounts for cells that those before it do not."""
    plausible = {candidate: kinship for candidate, kinship in kinships.items() if kinship.plausible}
    if not plausible:
        return []
    first = max(plausible, key=lambda candidate: (plausible[candidate].strong, plausible[candidate].closeness))
    chosen, covered = [first], dict(plausible[first].found)
    while len(chosen) < _MOST_PARENTS:
        gains = {
            other: _gain(kinship, covered)
            for other, kinship in plausible.items()
            if _adds_a_part(kinship, [plausible[c] for c in chosen])
        }
        best = max(gains, key=lambda other: (round(gains[other], 6), plausible[other].closeness), default=None)
        if best is None or gains[best] < _FURTHER_COVERAGE:
            break
        chosen.append(best)
        covered |= {name: rows | covered.get(name, False) for name, rows in plausible[best].found.items()}
    joined = any(set(plausible[other].found) != set(plausible[first].found) for other in chosen)
    part = "whole" if len(chosen) == 1 else "columns" if joined else "rows"
    return [Parent(candidate, plausible[candidate], part) for candidate in chosen]


def _gain(kinship: Kinship, covered: Mapping[str, Mask]) -> float:
    fresh = sum((rows & ~covered[name] if name in covered else rows).mean() for name, rows in kinship.found.items())
    return float(fresh / len(kinship.diff.new.names))


def _adds_a_part(kinship: Kinship, chosen: list[Kinship]) -> bool:
    """A second parent brings rows or columns of its own. A sibling only has other values in the same cells."""
    if not kinship.strong or kinship in chosen:
        return False
    return all(set(kinship.found) - set(other.found) or _has_other_rows(kinship, other) for other in chosen)


def _has_other_rows(kinship: Kinship, other: Kinship) -> bool:
    own = np.isin(kinship.diff.rows.new, other.diff.added_rows).sum()
    return bool(own > _FURTHER_COVERAGE * kinship.diff.new.rows)
