"""Which cells of one column differ."""

from dataclasses import dataclass

import numpy as np

from fairline.tables.table import Rows, as_floats
from fairline.versioning.diff.pairs import Alignment, Pairing, same
from fairline.versioning.diff.values import changed_kind, only_rounded


@dataclass
class ColumnDiff:
    changed: Rows  # places in the alignment
    rounded: int = 0
    filled: int = 0
    blanked: int = 0
    valued: int = 0  # aligned rows with a value other than zero on either side
    retyped: bool = False

    @property
    def rewritten(self) -> bool:
        return 2 * len(self.changed) > self.valued


def diff_column(pairing: Pairing, name: str, rows: Alignment) -> ColumnDiff:
    old, new = pairing.aligned_for_equality(name, rows)
    diff = ColumnDiff(np.flatnonzero(~same(old, new)), valued=len(new) - new.null_count())
    if pairing.old.types[pairing.old_names[name]] != pairing.new.types[name]:
        diff.retyped = changed_kind(pairing.old[pairing.old_names[name]], pairing.new[name])
    if len(diff.changed):
        before, after = old.gather(diff.changed), new.gather(diff.changed)
        diff.filled, diff.blanked = before.null_count(), after.null_count()
        diff.valued += diff.blanked
        if old.dtype.is_numeric() and pairing.new.types[name] != "text":
            diff.valued -= int(((old == 0) & (new == 0)).sum())  # zero stays zero in any unit
            diff.rounded = int(only_rounded(as_floats(before), as_floats(after)).sum())
    return diff
