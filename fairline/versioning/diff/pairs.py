"""Two tables, and which of their rows and columns correspond."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap

import numpy as np
import polars as pl

from fairline.tables.table import Mask, Rows, Table, sample_rows
from fairline.versioning.diff.values import Hashes, column_hashes, comparable, hashes

_AGREEMENT_ROWS = 2_000
_AGREEMENT_COLUMNS = 40
_FEW = 20  # under one row in this many


@dataclass(frozen=True)
class Alignment:
    """Row `old[i]` of the old table is row `new[i]` of the new one, in the new table's order."""

    old: Rows
    new: Rows
    method: str = "content"  # or key, rank or position
    key: tuple[str, ...] = ()

    @classmethod
    def of(cls, old: Rows, new: Rows, method: str = "content", key: tuple[str, ...] = ()) -> "Alignment":
        order = np.argsort(new, kind="stable")
        return cls(old[order], new[order], method, key)

    def __len__(self) -> int:
        return len(self.old)

    def sample(self, most: int) -> "Alignment":
        chosen = sample_rows(len(self), most)
        return Alignment(self.old[chosen], self.new[chosen], self.method, self.key)


NO_ROWS = Alignment(np.arange(0), np.arange(0))


def unmatched(matched: Rows, count: int) -> Rows:
    free = np.ones(count, bool)
    free[matched] = False
    return np.flatnonzero(free)


@dataclass
class Pairing:
    """Two tables with their shared columns, which go by their new names."""

    old: Table
    new: Table
    old_names: dict[str, str]
    _hashes: dict[str, tuple[Hashes, Hashes]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.new.names if name in self.old_names]

    @property
    def fewer_rows(self) -> int:
        return min(self.old.rows, self.new.rows)

    @property
    def more_rows(self) -> int:
        return max(self.old.rows, self.new.rows)

    def columns(self, name: str) -> tuple[pl.Series, pl.Series]:
        return comparable(self.old[self.old_names[name]], self.new[name])

    def _sides(self, name: str) -> list[tuple[Table, str]]:
        return [(self.old, self.old_names[name]), (self.new, name)]

    def _is_streamed(self, name: str) -> bool:
        """Whether a column is large, and its two sides can be compared piece by piece, as they have one type."""
        on_disk = self.old.stays_on_disk or self.new.stays_on_disk
        return on_disk and self.old.schema[self.old_names[name]] == self.new.schema[name]

    def _at(self, name: str, old_rows: Rows, new_rows: Rows) -> tuple[pl.Series, pl.Series]:
        if self._is_streamed(name) and _FEW * len(new_rows) < self.more_rows:
            return self.old.take(old_rows, [self.old_names[name]]).to_series(), self.new.take(
                new_rows, [name]
            ).to_series()
        old, new = self.columns(name)
        return _gathered(old, old_rows), _gathered(new, new_rows)

    def aligned(self, name: str, rows: Alignment) -> tuple[pl.Series, pl.Series]:
        return self._at(name, rows.old, rows.new)

    def samples(self, name: str, most: int) -> tuple[pl.Series, pl.Series]:
        return self._at(name, sample_rows(self.old.rows, most), sample_rows(self.new.rows, most))

    def aligned_for_equality(self, name: str, rows: Alignment) -> tuple[pl.Series, pl.Series]:
        """As `aligned`, except that the hashes of a large column of text stand in for it."""
        if not (self._is_streamed(name) and self.new.types[name] == "text"):
            return self.aligned(name, rows)
        old, new = (table.computed(own, _hash_unless_missing) for table, own in self._sides(name))
        return _gathered(old, rows.old), _gathered(new, rows.new)

    def hashes(self, name: str, *, keep: bool = False) -> tuple[Hashes, Hashes]:
        found = self._hashes.get(name)
        if found is None:
            if self._is_streamed(name):
                old, new = starmap(column_hashes, self._sides(name))
            else:
                old, new = map(hashes, self.columns(name))
            found = old, new
            if keep:
                self._hashes[name] = found
        return found

    def agreement(self, rows: Alignment) -> float:
        """The share of equal cells in the aligned rows, estimated from a sample."""
        if not len(rows):
            return 0.0
        some = rows.sample(_AGREEMENT_ROWS)
        names = [self.names[i] for i in sample_rows(len(self.names), _AGREEMENT_COLUMNS)]
        return float(np.mean([same(*self.aligned(name, some)).mean() for name in names]))


def same(old: pl.Series, new: pl.Series) -> Mask:
    return old.eq_missing(new).to_numpy()


def _hash_unless_missing(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_not_null()).then(values.hash())


def _gathered(values: pl.Series, rows: Rows) -> pl.Series:
    if len(rows) == len(values) and (not len(rows) or (rows[1:] > rows[:-1]).all()):
        return values
    # Gathering from one piece is several times faster than from the many that a read leaves.
    return (values.rechunk() if _FEW * len(rows) > len(values) else values).gather(rows)


def match(old: Hashes, new: Hashes) -> tuple[Rows, Rows]:
    """Pair equal hashes. Repeated ones pair up in order: the first with the first, and so on."""
    if len(old) == len(new) and (old == new).all():
        return np.arange(len(old)), np.arange(len(new))
    left = pl.DataFrame({"hash": _numbered(old)}).with_row_index("old")
    right = pl.DataFrame({"hash": _numbered(new)}).with_row_index("new")
    pairs = right.join(left, on="hash", maintain_order="left")
    return pairs["old"].to_numpy().astype(np.int64), pairs["new"].to_numpy().astype(np.int64)


def repeats(values: Hashes) -> int:
    ordered = np.sort(values)
    return int((ordered[1:] == ordered[:-1]).sum())


def _numbered(values: Hashes) -> Hashes:
    """Distinct hashes: each repeat is told from the earlier ones by its number."""
    if not repeats(values):
        return values
    order = np.argsort(values, kind="stable")
    ordered, places = values[order], np.arange(len(values))
    starts = np.maximum.accumulate(np.where(np.concatenate([[True], ordered[1:] != ordered[:-1]]), places, 0))
    numbered = np.empty_like(values)
    numbered[order] = ordered + (places - starts).astype(np.uint64)
    return numbered
