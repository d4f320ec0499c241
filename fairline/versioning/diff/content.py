"""Aligning rows by what they hold, for tables without a key.

Identical rows pair first. An edited row is then recognised by its place between rows that are already
paired, or by sharing so many rare values with an old row that chance cannot explain it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from fairline.tables.parallel import map_columns
from fairline.tables.table import Floats, Mask, Rows, sample_rows
from fairline.versioning.diff.pairs import Alignment, match
from fairline.versioning.diff.values import Hashes, combined

ColumnHashes = Callable[[str], tuple[Hashes, Hashes]]

_COLUMNS_WEIGHED = 48
_FREQUENCY_ROWS = 50_000
_CELL_SURVIVES = 0.7  # the assumed chance that an edited row keeps any one cell
_SURE_BITS = 2.0
_MOST_ROUNDS = 60


def align_by_content(names: Sequence[str], column: ColumnHashes, rows: tuple[int, int]) -> Alignment:
    state = _State(*rows)
    state.pair(*_identical_rows(*_row_hashes(names, column, max(rows))))
    if state.open:
        judge = _Judge([column(names[i]) for i in sample_rows(len(names), _COLUMNS_WEIGHED)], rows[0])
        _pair_by_place(state, judge, lenient=False)
        _pair_by_rare_values(state, judge)
        _pair_by_place(state, judge, lenient=True)
    new = np.flatnonzero(state.old_of >= 0)
    return Alignment(state.old_of[new], new)


def _row_hashes(names: Sequence[str], column: ColumnHashes, rows: int) -> tuple[Hashes, Hashes]:
    total: list[tuple[Hashes, Hashes]] = []
    for start in range(0, len(names), 4):
        total += map_columns(column, names[start : start + 4], rows)
        total = [(combined(old for old, _ in total), combined(new for _, new in total))]
    return total[0]


def _identical_rows(old: Hashes, new: Hashes) -> tuple[Rows, Rows]:
    """Rows that have not moved are taken first, so that the right one of two twins counts as edited."""
    shared = min(len(old), len(new))
    in_place = old[:shared] == new[:shared]
    state = _State(len(old), len(new))
    still = np.flatnonzero(in_place if in_place.mean() > 0.9 else np.logical_and.accumulate(in_place))
    state.pair(still, still)
    tail = np.flatnonzero(np.logical_and.accumulate(old[::-1][:shared] == new[::-1][:shared]))
    state.pair(*state.free_of(len(old) - 1 - tail, len(new) - 1 - tail))
    old_rows, new_rows = state.free()
    found_old, found_new = match(old[old_rows], new[new_rows])
    state.pair(old_rows[found_old], new_rows[found_new])
    paired = np.flatnonzero(state.old_of >= 0)
    return state.old_of[paired], paired


class _State:
    """Each row's partner so far, or -1."""

    def __init__(self, old_rows: int, new_rows: int) -> None:
        self.new_of, self.old_of = np.full(old_rows, -1), np.full(new_rows, -1)

    def pair(self, old: Rows, new: Rows) -> None:
        self.new_of[old], self.old_of[new] = new, old

    def free(self) -> tuple[Rows, Rows]:
        return np.flatnonzero(self.new_of < 0), np.flatnonzero(self.old_of < 0)

    def free_of(self, old: Rows, new: Rows) -> tuple[Rows, Rows]:
        """Those of some proposed pairs that exist, are still free, and do not compete for a row."""
        inside = (new >= 0) & (new < len(self.old_of))
        old, new = old[inside], new[inside]
        free = (self.new_of[old] < 0) & (self.old_of[new] < 0)
        new, first = np.unique(new[free], return_index=True)
        return old[free][first], new

    @property
    def open(self) -> bool:
        return bool((self.new_of < 0).any() and (self.old_of < 0).any())

    def expected_places(self) -> tuple[Rows, Rows, Rows]:
        """The free old rows, and where each would be if it kept its distance to the paired row above, or below."""
        partners = np.concatenate([[-1], self.new_of, [len(self.old_of)]])
        anchors = np.flatnonzero(np.concatenate([[True], self.new_of >= 0, [True]]))
        free = np.flatnonzero(self.new_of < 0) + 1
        following = np.searchsorted(anchors, free)
        above, below = anchors[following - 1], anchors[following]
        return free - 1, partners[above] + free - above, partners[below] + free - below


class _Judge:
    """Weighs pairs of rows as Fellegi and Sunter do: the rarer a shared value, the more it proves."""

    def __init__(self, columns: list[tuple[Hashes, Hashes]], old_rows: int) -> None:
        self.threshold = np.log2(old_rows) + _SURE_BITS
        weighed = map_columns(lambda pair: _Column(*pair), columns, old_rows)
        # A column that was rewritten throughout says nothing about which row is which.
        self.columns = [column for column in weighed if column.overlap > 0.1]
        self.width = len(columns)

    def bits(self, old: Rows, new: Rows) -> Floats:
        total = np.zeros(len(old))
        for column in self.columns:
            equal = column.old[old] == column.new[new]
            total += np.where(equal, column.bits[old], np.log2(1 - _CELL_SURVIVES))
        return total

    def equal(self, old: Rows, new: Rows) -> Mask:
        """Columns by pairs."""
        cells = [column.old[old] == column.new[new] for column in self.columns]
        return np.array(cells, bool).reshape(len(self.columns), len(old))

    def beyond_chance(self, equal: Mask) -> bool:
        """Whether many pairs, taken together, agree more than strangers would."""
        if equal.shape[1] < 10 or not self.columns:
            return False
        excess = equal.mean(axis=1) - [column.chance for column in self.columns]
        return bool(excess.sum() / self.width > 0.1 + 0.5 / np.sqrt(equal.shape[1] * self.width))


class _Column:
    def __init__(self, old: Hashes, new: Hashes) -> None:
        self.old, self.new = old, new
        sample = old[sample_rows(len(old), _FREQUENCY_ROWS)]
        values, counts = np.unique(sample, return_counts=True)
        shares = np.where(counts > 1, counts / len(sample), 1 / len(old))
        common = counts > 1
        looked_up = pl.Series(old).replace_strict(
            values[common], shares[common], default=1 / len(old), return_dtype=pl.Float64
        )
        self.bits = np.maximum(np.log2(_CELL_SURVIVES / looked_up.to_numpy()), 0).astype(np.float32)
        self.chance = float(shares @ counts / len(sample))
        self.overlap = _overlap(*sorted((old, new), key=len))


def _overlap(fewer: Hashes, more: Hashes) -> float:
    """The share of the shorter column's values that the longer one has too."""
    some = pl.Series(fewer[sample_rows(len(fewer), 1000)])
    others = pl.Series(more)
    found: Any = some.is_in(others.filter(others.is_in(some.implode())).unique().implode()).mean()
    return float(found)


def _pair_by_place(state: _State, judge: _Judge, *, lenient: bool) -> None:
    old, from_above, from_below = state.expected_places()
    if lenient:
        enclosed = state.free_of(old[from_above == from_below], from_above[from_above == from_below])
        equal = judge.equal(*enclosed)
        accepted = (2 * equal.sum(axis=0) >= judge.width) | judge.beyond_chance(equal) | _mostly_edited(state, judge)
        state.pair(enclosed[0][accepted], enclosed[1][accepted])
    for places in (from_above, from_below):
        proposed = state.free_of(old, places)
        # A place counts for much only where the other rows keep theirs.
        needed = _SURE_BITS if lenient and _keeps_order(state) else judge.threshold
        accepted = judge.bits(*proposed) > needed
        state.pair(proposed[0][accepted], proposed[1][accepted])


def _mostly_edited(state: _State, judge: _Judge) -> bool:
    """Where nearly every row was edited in place, some were by chance edited beyond recognition."""
    new = np.flatnonzero(state.old_of >= 0)
    if len(new) < max(10, 0.8 * len(state.old_of)) or not _keeps_order(state):
        return False
    new = new[sample_rows(len(new), 1000)]
    return bool(judge.equal(state.old_of[new], new).all(axis=0).mean() < 0.5)


def _keeps_order(state: _State) -> bool:
    partners = state.new_of[state.new_of >= 0]
    fewer = min(len(state.new_of), len(state.old_of))
    return 2 * len(partners) >= fewer and (np.diff(partners) < 0).sum() <= 0.1 * len(partners)


def _pair_by_rare_values(state: _State, judge: _Judge) -> None:
    """Rounds of joins, each on a few random columns, so that no round compares every pair of rows."""
    rng = np.random.default_rng(0)
    chosen, idle = judge.columns, 0
    for _ in range(_MOST_ROUNDS if chosen else 0):
        old, new = state.free()
        if not state.open or idle > (4 if len(old) + len(new) > 200_000 else 15):
            return
        found_old, found_new = match(combined(c.old[old] for c in chosen), combined(c.new[new] for c in chosen))
        accepted = judge.bits(old[found_old], new[found_new]) > judge.threshold
        state.pair(old[found_old][accepted], new[found_new][accepted])
        idle = 0 if accepted.sum() > len(old) // 1000 else idle + 1
        shuffled = [judge.columns[i] for i in rng.permutation(len(judge.columns))]
        telling = np.cumsum([-np.log2(column.chance) for column in shuffled])
        chosen = shuffled[: int(np.searchsorted(telling, np.log2(len(old)) + 1)) + 1]
