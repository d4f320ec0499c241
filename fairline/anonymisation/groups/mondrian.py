"""Mondrian (LeFevre and others, 2006): halve each group along its widest column until no cut is allowed.

All groups are cut at once, a round at a time, so that the work is a few dozen sorts however many groups there are.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fairline.anonymisation.groups.scales import Scale
from fairline.tables.table import Mask, Rows

# Given rows and the group of each, says which groups may be published.
Test = Callable[[Rows, Rows], Mask]


def partition(scales: Sequence[Scale], k: int, test: Test | None, progress: Callable[[float], None]) -> Rows:
    """Each row's group, numbered from 0."""
    codes = np.array([scale.codes for scale in scales], dtype=np.int32)
    total = codes.shape[1]
    groups, settled = np.empty(total, np.int64), 0
    rows, sizes = np.arange(total), np.array([total])  # the open groups' rows, group after group
    refused = np.zeros((len(scales), 1), bool)
    while len(rows):
        progress(1 - len(rows) / total)
        starts, held = sizes.cumsum() - sizes, codes.take(rows, axis=1)
        low, high = np.minimum.reduceat(held, starts, axis=1), np.maximum.reduceat(held, starts, axis=1)
        widths = np.array([scale.width(*ends) for scale, *ends in zip(scales, low, high, strict=True)]) * ~refused
        done = (sizes < 2 * k) | (widths.max(axis=0) == 0)
        leaving = done.repeat(sizes)
        groups[rows[leaving]] = settled + _numbered(sizes[done])
        settled += int(done.sum())
        rows, sizes, refused, columns = rows[~leaving], sizes[~done], refused[:, ~done], widths.argmax(axis=0)[~done]
        if len(rows):
            rows, ordered = _sorted_within(rows, codes[columns.repeat(sizes), rows], sizes)
            left = _evenest_cuts(scales, columns, ordered, sizes, k)
            sizes, refused = _after_cuts(sizes, _passing(test, rows, sizes, left) if test else left, columns, refused)
    return groups


def _numbered(sizes: Rows) -> Rows:
    return np.arange(len(sizes)).repeat(sizes)


def _sorted_within(rows: Rows, codes: Rows, sizes: Rows) -> tuple[Rows, Rows]:
    order = np.argsort(_numbered(sizes) << 32 | codes)
    return rows[order], codes[order]


def _evenest_cuts(scales: Sequence[Scale], columns: Rows, codes: Rows, sizes: Rows, k: int) -> Rows:
    """How many rows go to the left in each group: 0 where no cut leaves k on both sides."""
    starts = sizes.cumsum() - sizes
    places = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    group = _numbered(sizes)[places]
    left = places - starts[group]
    smaller = np.minimum(left, sizes[group] - left)
    allowed = smaller >= k
    low, high = codes[starts], codes[starts + sizes - 1]
    for column, scale in enumerate(scales):
        own = np.flatnonzero(allowed & (columns[group] == column))
        allowed[own] = scale.may_cut(low[group[own]], high[group[own]], codes[places[own] - 1], codes[places[own]])
    best = np.zeros(len(sizes), np.int64)
    np.maximum.at(best, group[allowed], (smaller << 32 | left)[allowed])
    return best & 0xFFFFFFFF


def _passing(test: Test, rows: Rows, sizes: Rows, left: Rows) -> Rows:
    """The cuts whose halves both pass the test."""
    cut = left > 0
    if cut.any():
        halves = np.column_stack([left, sizes - left])[cut].ravel()
        cut[cut.copy()] = test(rows[cut.repeat(sizes)], _numbered(halves)).reshape(-1, 2).all(axis=1)
    return left * cut


def _after_cuts(sizes: Rows, left: Rows, columns: Rows, refused: Mask) -> tuple[Rows, Mask]:
    """A group that stayed whole tries another column next; halves start afresh."""
    refused[columns, np.arange(len(sizes))] = True
    refused[:, left > 0] = False
    halves = np.column_stack([left, sizes - left]).ravel()
    return halves[halves > 0], refused.repeat(1 + (left > 0), axis=1)
