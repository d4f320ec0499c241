"""What belonging to a group gives away about a sensitive column."""

import numpy as np
import polars as pl

from fairline.anonymisation.groups.scales import Scale
from fairline.tables.table import Floats, Rows


class Secret:
    """A sensitive column. Groups are numbered from 0, and none is empty."""

    def __init__(self, values: pl.Series) -> None:
        self.codes = Scale(values).codes
        self.shares = np.bincount(self.codes) / len(values)
        self.is_ordered = values.dtype.is_numeric() or values.dtype.is_temporal()

    def _tally(self, rows: Rows, groups: Rows) -> tuple[Rows, Rows, Rows]:
        pairs, counts = np.unique(groups * len(self.shares) + self.codes[rows], return_counts=True)
        return pairs // len(self.shares), pairs % len(self.shares), counts

    def diversity(self, rows: Rows, groups: Rows) -> Rows:
        """How many different values each group has."""
        return np.bincount(self._tally(rows, groups)[0])

    def distance(self, rows: Rows, groups: Rows) -> Floats:
        """The earth mover's distance of each group's values from the whole table's (Li and others, 2007)."""
        group, code, counts = self._tally(rows, groups)
        sizes = np.bincount(groups)
        if not self.is_ordered:
            excess = np.maximum(counts / sizes[group] - self.shares[code], 0)
            return np.bincount(group, excess).astype(np.float64)
        reached = (counts.cumsum() - (sizes.cumsum() - sizes)[group]) / sizes[group]
        return self._ordered_distance(group, code, reached)

    def _ordered_distance(self, group: Rows, code: Rows, reached: Floats) -> Floats:
        """The area between two cumulative curves, summed over the group's steps, so that many values cost no more."""
        curve = self.shares.cumsum()
        area = np.append(0, curve.cumsum())
        is_first = np.diff(group, prepend=-1) > 0
        end = np.where(np.roll(is_first, -1), len(curve), np.roll(code, -1))
        crossing = np.clip(np.searchsorted(curve, reached), code, end)
        gaps = reached * (2 * crossing - code - end) + area[code] + area[end] - 2 * area[crossing]
        total: Floats = np.bincount(group, gaps) + area[code[is_first]]
        return total / max(len(curve) - 1, 1)
