"""What happened to a column in which most cells changed."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import polars as pl

from fairline.tables.table import Floats, as_floats
from fairline.versioning.diff.shapes import rank_correlation, same_values
from fairline.versioning.diff.table import Diff
from fairline.versioning.explain.columns import Explanation

SAMPLE_ROWS = 5_000


class Rewrite(StrEnum):
    ROUNDED = "rounded"
    FILLED = "filled"
    BLANKED = "blanked"
    RE_EXPRESSED = "re-expressed"
    RE_ESTIMATED = "re-estimated"
    SHUFFLED = "shuffled"
    REPLACED = "replaced"


def classify_rewrites(diff: Diff, explanations: Mapping[str, Explanation]) -> dict[str, Rewrite]:
    return {
        name: _classify(diff, name, name in explanations) for name, column in diff.columns.items() if column.rewritten
    }


def _classify(diff: Diff, name: str, explained: bool) -> Rewrite:
    column = diff.columns[name]
    plain_kinds = {
        Rewrite.ROUNDED: column.rounded,
        Rewrite.FILLED: column.filled,
        Rewrite.BLANKED: column.blanked,
    }
    for rewrite, count in plain_kinds.items():
        if count > 0.8 * len(column.changed):
            return rewrite
    if explained:
        return Rewrite.RE_EXPRESSED
    old, new = diff.pairing.aligned(name, diff.rows.sample(SAMPLE_ROWS))
    found = _of_numbers(as_floats(old), as_floats(new)) if old.dtype.is_numeric() else _of_labels(old, new)
    shuffled = found == Rewrite.REPLACED and same_values(*diff.pairing.aligned(name, diff.rows))
    return Rewrite.SHUFFLED if shuffled else found


def _of_numbers(old: Floats, new: Floats) -> Rewrite:
    both = ~np.isnan(old + new)
    old, new = old[both], new[both]
    if len(old) < 5:  # too few for a correlation to mean anything
        return Rewrite.RE_EXPRESSED if len(old) > 1 and _other_scale(old, new) else Rewrite.RE_ESTIMATED
    follows = rank_correlation(old, new)
    if abs(follows) > 0.9 and (follows < 0 or _other_scale(old, new)):
        return Rewrite.RE_EXPRESSED
    return Rewrite.RE_ESTIMATED if follows > 0.5 else Rewrite.REPLACED


def _other_scale(old: Floats, new: Floats) -> bool:
    """Whether the values moved, as a body, further than a new estimate would take them."""
    before, after = (np.quantile(values, [0.25, 0.5, 0.75]) for values in (old, new))
    return bool(np.abs(after - before).max() > 0.5 * max(np.ptp(before), 0.2 * abs(before[1])))


def _of_labels(old: pl.Series, new: pl.Series) -> Rewrite:
    """Labels are recoded when the old one tells the new, as M does male."""
    pairs = pl.DataFrame({"old": old, "new": new}).drop_nulls()
    distinct = pairs["old"].n_unique()
    recoded = pairs["new"].n_unique() > 1 and 2 * distinct <= pairs.height and pairs.n_unique() <= 1.05 * distinct
    return Rewrite.RE_EXPRESSED if recoded else Rewrite.REPLACED
