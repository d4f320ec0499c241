"""The exact difference between two tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairline.tables.parallel import map_columns
from fairline.tables.table import Rows, Table
from fairline.versioning.diff.cells import ColumnDiff, diff_column
from fairline.versioning.diff.columns import final_pairing, first_pairing
from fairline.versioning.diff.pairs import Alignment, Pairing, unmatched
from fairline.versioning.diff.rows import align_rows


@dataclass
class Diff:
    pairing: Pairing
    rows: Alignment
    columns: dict[str, ColumnDiff]

    @property
    def old(self) -> Table:
        return self.pairing.old

    @property
    def new(self) -> Table:
        return self.pairing.new

    @cached_property
    def added_columns(self) -> list[str]:
        return [name for name in self.new.names if name not in self.columns]

    @cached_property
    def removed_columns(self) -> list[str]:
        kept = set(self.pairing.old_names.values())
        return [name for name in self.old.names if name not in kept]

    @cached_property
    def renamed_columns(self) -> dict[str, str]:
        return {old: name for name in self.columns if (old := self.pairing.old_names[name]) != name}

    @cached_property
    def added_rows(self) -> Rows:
        return unmatched(self.rows.new, self.new.rows)

    @cached_property
    def removed_rows(self) -> Rows:
        return unmatched(self.rows.old, self.old.rows)

    @cached_property
    def changed_rows(self) -> Alignment:
        changed = np.zeros(len(self.rows), bool)
        for column in self.columns.values():
            changed[column.changed] = True
        return Alignment(self.rows.old[changed], self.rows.new[changed])

    @cached_property
    def changed_cells(self) -> int:
        return sum(len(column.changed) for column in self.columns.values())

    @property
    def rows_in_common(self) -> float:
        """As a share of the shorter table."""
        return len(self.rows) / self.pairing.fewer_rows if self.pairing.fewer_rows else 1.0


def diff_tables(old: Table, new: Table) -> Diff:
    first = first_pairing(old, new)
    rows = align_rows(first)
    pairing = final_pairing(first, rows)
    if pairing.old_names != first.old_names and not _still_holds(rows, first, pairing):
        rows = align_rows(pairing)
    columns = map_columns(lambda name: diff_column(pairing, name, rows), pairing.names, len(rows))
    return Diff(pairing, rows, dict(zip(pairing.names, columns, strict=True)))


def _still_holds(rows: Alignment, first: Pairing, final: Pairing) -> bool:
    """Whether an alignment rests on columns that are still paired as they were."""
    if rows.key:
        return all(final.old_names.get(name) == first.old_names[name] for name in rows.key)
    return len(rows) == first.fewer_rows and rows.method != "content"
