"""The family tree of some loose tables, where nothing but their content says which came first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fairline.tables.table import Table
from fairline.versioning.compare import compare_tables, gather_evidence
from fairline.versioning.diff.table import Diff
from fairline.versioning.labels import Relation
from fairline.versioning.lineage.kinship import Kinship, measure_kinship
from fairline.versioning.lineage.parents import choose_parents
from fairline.versioning.lineage.sketch import CANDIDATES, likeliest, sketch
from fairline.versioning.rewrites import Rewrite


@dataclass
class Edge:
    parent: str
    child: str
    relation: Relation
    part: str  # whole, rows or columns
    summary: str


def family_tree(ages: Mapping[str, float], load: Callable[[str], Table]) -> list[Edge]:
    """`ages` has each table's time of writing, which decides only where the content and the names do not."""
    kinships = _kinships(list(ages), load)
    merges = {child: parents for child in ages if (parents := _merged_from(kinships[child]))}
    links = [(parent, child, part) for child, parents in merges.items() for parent, part in parents]
    groups = _Groups()
    for parent, child, _ in links:
        groups.join(parent, child)
    pairs = {(a, b) if a < b else (b, a) for a in kinships for b in kinships[a]}
    for one, other in sorted(pairs, key=lambda pair: (-_nearness(kinships, *pair), pair)):
        if groups.join(one, other):
            links.append((*_in_order(one, other, kinships, ages), "whole"))
    return sorted((_edge(*link, load) for link in links), key=lambda edge: (edge.child, edge.parent))


def _kinships(names: list[str], load: Callable[[str], Table]) -> dict[str, dict[str, Kinship]]:
    """For each table as the child, its kinship with each table that it has strong evidence of."""
    sketches = {name: sketch(load(name)) for name in names}
    holders = defaultdict(list)
    for name, (stored, _) in sketches.items():
        for token in stored:
            holders[token].append(name)
    pairs = set()
    for name, (_, asked) in sketches.items():
        hits = ((token, other) for token in asked for other in holders.get(token, ()) if other != name)
        pairs |= {pair for other in likeliest(hits, CANDIDATES) for pair in ((name, other), (other, name))}
    found: dict[str, dict[str, Kinship]] = {name: {} for name in names}
    for child, parent in sorted(pairs):
        if (kinship := measure_kinship(load(parent), load(child))).strong:
            found[child][parent] = kinship
    return found


def _merged_from(kinships: Mapping[str, Kinship]) -> list[tuple[str, str]]:
    """The tables that this one joins or stacks. Pieces cut from it would have their rows scattered through it."""
    inside = {
        name: k for name, k in kinships.items() if k.coverage < 0.9 and not k.reshaped and not k.diff.removed_columns
    }
    parents = choose_parents(inside)
    if len(parents) < 2 or sum(parent.kinship.coverage for parent in parents) < 0.95:
        return []
    blocks = all(
        _is_block(parent.kinship.diff.rows.new) and not len(parent.kinship.diff.removed_rows) for parent in parents
    )
    apart = sum(len(parent.kinship.found) - 2 for parent in parents) <= len(parents[0].kinship.diff.new.names) - 2
    return (
        [(parent.candidate, parent.part) for parent in parents]
        if (blocks if parents[0].part == "rows" else apart)
        else []
    )


def _is_block(rows: np.ndarray) -> bool:
    return bool(len(rows) and np.ptp(rows) + 1 <= 1.01 * len(rows))


def _nearness(kinships: Mapping[str, Mapping[str, Kinship]], one: str, other: str) -> float:
    both = [
        kinship.closeness for child, parent in ((one, other), (other, one)) if (kinship := kinships[child].get(parent))
    ]
    return max(both) + 0.5 * (min(both) if len(both) > 1 else 0)


def _in_order(
    one: str, other: str, kinships: Mapping[str, Mapping[str, Kinship]], ages: Mapping[str, float]
) -> tuple[str, str]:
    """Parent, then child."""
    forward, backward = (
        sum(_signs(k.diff)) if (k := kinships[c].get(p)) else -10 for p, c in ((one, other), (other, one))
    )
    if forward != backward:
        return (one, other) if forward > backward else (other, one)
    numbered = re.sub(r"\d+", "", one) == re.sub(r"\d+", "", other)
    first, second = sorted(
        (one, other),
        key=lambda name: ([int(n) for n in re.findall(r"\d+", name)] if numbered else [], ages[name], name),
    )
    return first, second


def _signs(diff: Diff) -> Iterator[int]:
    """Signs that a change really ran this way: people filter, fill, round and compute, and cannot undo any of it."""
    evidence = gather_evidence(diff)
    if evidence.reshaping:
        yield 3 if evidence.reshaping.kind == "aggregate" else 0
        return
    computed = [name for name in diff.added_columns if name in evidence.explanations]
    # Where columns were dropped, one of them may follow from the rest by chance. Most of them will not.
    yield 2 * (2 * len(computed) >= len(diff.added_columns) > 0) - (len(computed) < len(diff.added_columns))
    if len(diff.added_rows):  # a table grows at one end; rows from nowhere do not turn up all through it
        yield 1 if _is_block(diff.added_rows) and diff.added_rows[-1] == diff.new.rows - 1 else -2
    yield sum(column.filled for column in diff.columns.values()) > sum(
        column.blanked for column in diff.columns.values()
    )
    yield any(
        found.kind in ("missing marker", "normalisation", "share of the row", "logarithm")
        for found in evidence.explanations.values()
    )
    rounded = [name for name, rewrite in evidence.rewrites.items() if rewrite == Rewrite.ROUNDED]
    yield any(diff.new[name].n_unique() < diff.old[diff.pairing.old_names[name]].n_unique() for name in rounded)


def _edge(parent: str, child: str, part: str, load: Callable[[str], Table]) -> Edge:
    if part != "whole":
        return Edge(parent, child, Relation.DERIVATION, part, f"It gave some of the {part}.")
    comparison = compare_tables(load(parent), load(child))
    return Edge(parent, child, comparison.relation, part, comparison.summary)


class _Groups:
    """Which tables are already connected."""

    def __init__(self) -> None:
        self.leaders: dict[str, str] = {}

    def join(self, one: str, other: str) -> bool:
        """False if they were connected before."""
        first, second = self._leader(one), self._leader(other)
        if first != second:
            self.leaders[first] = second
        return first != second

    def _leader(self, name: str) -> str:
        while name in self.leaders:
            name = self.leaders[name]
        return name
