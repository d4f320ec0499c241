"""The old and the new distribution of each column that changed, in the same bins, so that they can be overlaid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fairline.tables.table import as_floats
from fairline.versioning.diff.table import Diff

SAMPLE_ROWS = 20_000
_MOST_COLUMNS = 12
_BINS = 24
_MOST_LABELS = 12


@dataclass
class Overlay:
    column: str
    labels: list[Any]  # where each bin starts, or each category
    old: list[float]  # shares of the values
    new: list[float]
    distance: float  # the share that would have to move to turn one into the other


def overlays(diff: Diff) -> list[Overlay]:
    """The columns that moved most. In a large table these come from a sample."""
    rows_differ = len(diff.rows) < diff.pairing.more_rows
    names = sorted(diff.columns, key=lambda name: -len(diff.columns[name].changed))
    names = [name for name in names if name not in diff.rows.key and (rows_differ or len(diff.columns[name].changed))]
    found = filter(
        None, (_overlay(name, *diff.pairing.samples(name, SAMPLE_ROWS)) for name in names[: 4 * _MOST_COLUMNS])
    )
    return sorted(found, key=lambda overlay: -overlay.distance)[:_MOST_COLUMNS]


def _overlay(name: str, old: pl.Series, new: pl.Series) -> Overlay | None:
    old, new = old.drop_nulls(), new.drop_nulls()
    both = pl.concat([old.alias("value"), new.alias("value")])
    if old.is_empty() or new.is_empty() or old.dtype.is_temporal() or both.n_unique() < 2:
        return None
    if both.n_unique() <= _MOST_LABELS:
        labels = both.unique().sort().to_list()
        counts = [np.array([(values == label).sum() for label in labels]) for values in (old, new)]
    elif both.dtype.is_numeric():
        low, high = np.nanquantile(as_floats(both), [0.005, 0.995])
        edges = low + (high / _BINS - low / _BINS) * np.arange(_BINS)
        labels = edges.tolist()
        counts = [
            np.bincount(np.searchsorted(edges[1:], as_floats(values), "right"), minlength=_BINS)
            for values in (old, new)
        ]
    else:
        return None
    before, after = (some / some.sum() for some in counts)
    return Overlay(
        name, labels, before.round(4).tolist(), after.round(4).tolist(), float(np.abs(before - after).sum() / 2)
    )
