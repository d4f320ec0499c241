"""How much of one table is found in another, and whether that could be chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairline.tables.table import Mask, Table, as_floats, sample_rows
from fairline.versioning.diff.pairs import Alignment, same
from fairline.versioning.diff.shapes import aligned_matrices, is_ordered, is_row_wise, numeric_names, rank_correlation
from fairline.versioning.diff.table import Diff, diff_tables
from fairline.versioning.diff.values import combined, hashes
from fairline.versioning.explain.reshaping import find_reshaping
from fairline.versioning.lineage.sketch import information

_ROWS_JUDGED = 2_000
_STRONG_BITS, _WEAK_BITS = 150, 40
_REWRITTEN = 0.8  # what a cell in other units is worth against an unchanged one


@dataclass(eq=False)
class Kinship:
    diff: Diff  # from the parent to the child
    found: dict[str, Mask]  # for each of the child's columns, the judged rows whose cell the parent has
    worth: dict[str, float]
    agreement: float  # beyond chance, over the shared columns that tell tables apart
    bits: float
    reshaped: bool = False  # or transformed row by row: every cell is accounted for, and none is equal

    @property
    def strong(self) -> bool:
        return self.reshaped or (
            self.agreement >= 0.4 and self.bits >= _STRONG_BITS and self.diff.rows_in_common >= 0.2
        )

    @property
    def plausible(self) -> bool:
        return self.strong or (self.agreement >= 0.2 and self.bits >= _WEAK_BITS)

    @cached_property
    def coverage(self) -> float:
        """The share of the child's cells that come from the parent."""
        return sum(rows.mean() * self.worth[name] for name, rows in self.found.items()) / len(self.diff.new.names)

    @cached_property
    def closeness(self) -> float:
        """Of two parents that hold all of the child, the one with less besides is the nearer."""
        diff = self.diff
        used = len(diff.rows) / diff.old.rows * len(diff.columns) / len(diff.old.names)
        in_order = bool((np.diff(diff.rows.old) > 0).all())
        return self.coverage + 0.02 * used + 0.001 * in_order - 0.001 * bool(diff.renamed_columns)


def measure_kinship(parent: Table, child: Table) -> Kinship:
    diff = diff_tables(parent, child)
    judged = sample_rows(child.rows, _ROWS_JUDGED)
    kinship = Kinship(diff, {}, {}, 0.0, 0.0)
    if not parent.rows or not child.rows:
        return kinship
    if find_reshaping(diff) or _rescaled_by_row(diff):
        kinship.found, kinship.worth = (
            dict.fromkeys(child.names, np.ones(len(judged), bool)),
            dict.fromkeys(child.names, _REWRITTEN),
        )
        kinship.reshaped, kinship.agreement = True, 1.0
    elif len(diff.rows):
        _weigh(kinship, *_partners(diff, judged))
    return kinship


def _partners(diff: Diff, judged: np.ndarray) -> tuple[Alignment, Mask]:
    """The parent's row for each judged row that has one. In a join, many rows can have the same."""
    partner = np.full(diff.new.rows, -1)
    partner[diff.rows.new] = diff.rows.old
    if diff.added_columns and len(diff.added_rows) and len(diff.changed_rows) < len(diff.rows) / 2:
        cells = [diff.pairing.hashes(name) for name in diff.columns]
        old, new = (combined(pair[side] for pair in cells) for side in (0, 1))
        order = np.argsort(old)
        nearest = order[np.searchsorted(old[order], new[judged]).clip(max=len(old) - 1)]
        partner[judged] = np.where((partner[judged] < 0) & (old[nearest] == new[judged]), nearest, partner[judged])
    paired = partner[judged] >= 0
    return Alignment(partner[judged][paired], judged[paired]), paired


def _weigh(kinship: Kinship, rows: Alignment, paired: Mask) -> None:
    diff, telling, agreeing = kinship.diff, 0.0, 0.0
    for name in list(diff.columns)[:200] if len(rows) else ():
        before, after = (
            values.gather(places)
            for values, places in zip(diff.pairing.columns(name), (rows.old, rows.new), strict=True)
        )
        equal, worth = same(before, after), 1.0
        laid_out = name in diff.rows.key or is_ordered(diff.new[name])
        if equal.mean() < 0.5 and not laid_out and _in_other_units(before, after):
            equal, worth = np.ones(len(rows), bool), _REWRITTEN
        kinship.found[name], kinship.worth[name] = np.zeros(len(paired), bool), worth
        kinship.found[name][paired] = equal
        if not laid_out:
            bits = information(hashes(after))
            chance = float((np.unique(hashes(after), return_counts=True)[1] ** 2).sum() / len(after) ** 2)
            telling += bits
            agreeing += bits * max(0, equal.mean() - chance) / max(1 - chance, 1e-9)
    # Without a key, each row had every row of the parent to choose from, unless they kept their order.
    free = not diff.rows.key and (np.diff(diff.rows.old) < 0).mean() > 0.1 if len(diff.rows) > 1 else True
    kinship.agreement = agreeing / telling if telling else 0.0
    kinship.bits = min(len(rows), len(diff.rows)) * (agreeing - free * np.log2(diff.old.rows))


def _in_other_units(before: pl.Series, after: pl.Series) -> bool:
    numbers = before.dtype.is_numeric() and len(before) >= 10
    return numbers and abs(rank_correlation(as_floats(before), as_floats(after))) > 0.999


def _rescaled_by_row(diff: Diff) -> bool:
    names = [name for name in numeric_names(diff.pairing) if diff.columns[name].rewritten][:64]
    return len(names) > 2 and is_row_wise(*aligned_matrices(diff.pairing, names, diff.rows.sample(_ROWS_JUDGED)))
