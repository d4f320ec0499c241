"""A table's sketch: a few hundred numbers that its relatives share, and strangers of the same schema do not.

Each token is a hash of some cells that belong together. Of each kind only the smallest are kept, so two tables
that have the same cells keep the same tokens. Column names play no part, and so renaming changes nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from fairline.tables.table import Table, as_floats
from fairline.versioning.diff.shapes import is_ordered
from fairline.versioning.diff.values import Hashes, combined, free_hashes

CANDIDATES = 8
STORED_PER_KIND = 48
# A look-up asks for many more, so that it also finds a parent that is only a small part of the table.
ASKED_PER_KIND = 600
_MOST_COLUMNS = 40
_ROWS_AT_EACH_END = 1_000_000
_TELLING_BITS = 28
_RANKED_RUN = 14
_RANKED_ROWS = 20_000

Candidate = TypeVar("Candidate")


def sketch(table: Table) -> tuple[list[int], list[int]]:
    """The tokens to store for a table, and those to look its relatives up by."""
    kinds: dict[str, list[Hashes]] = {}
    for kind, tokens in _tokens(_ends_of(table)):
        kinds.setdefault(kind, []).append(_smallest(tokens))
    smallest = [_smallest(np.concatenate(parts)) for parts in kinds.values()]
    stored, asked = (
        {int(t) for some in smallest for t in some[:count] >> np.uint64(1)}
        for count in (STORED_PER_KIND, ASKED_PER_KIND)
    )
    return sorted(stored), sorted(asked)


def _ends_of(table: Table) -> Table:
    """Every upload's look-up waits for this one, so a very long table is known by its first and last rows."""
    if table.rows <= 2 * _ROWS_AT_EACH_END:
        return table
    lazy = table.data.lazy().select(pl.nth(range(min(_MOST_COLUMNS, len(table.names)))))
    return Table(pl.concat([lazy.head(_ROWS_AT_EACH_END), lazy.slice(table.rows - _ROWS_AT_EACH_END)]).collect())


def _smallest(tokens: Hashes) -> Hashes:
    mixed = (tokens ^ (tokens >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(27)
    if len(mixed) > 200 * ASKED_PER_KIND:
        few = np.unique(mixed[mixed < np.uint64(2**64 // len(mixed) * 20 * ASKED_PER_KIND)])
        if len(few) >= ASKED_PER_KIND:
            return few[:ASKED_PER_KIND]
    return np.unique(mixed)[:ASKED_PER_KIND]


def _tokens(table: Table) -> Iterator[tuple[str, Hashes]]:
    if not table.rows:
        return
    row, recent = np.zeros(table.rows, np.uint64), list[tuple[Hashes, float]]()
    numbers = []
    for name in table.names[:_MOST_COLUMNS]:
        values = table[name]
        cells = free_hashes(values)
        row += cells
        # Dates and counters are the same in any table of that period.
        bits = 0.0 if is_ordered(values) else information(cells[:5_000])
        recent = [*recent[-7:], (cells, bits)]
        yield from _across(recent)
        if bits > 0.5:
            yield from _down(cells, bits)
        if bits > 3 and values.dtype.is_numeric() and table.rows >= _RANKED_RUN:
            numbers.append(as_floats(values.head(_RANKED_ROWS)))
            yield "shape", _shapes(numbers[-1])
    with np.errstate(all="ignore"):  # ratios within a row also survive row percentages
        yield from (("ratio", _shapes(first / second)) for first, second in pairwise(numbers[:4]))
    yield "row", row


def information(cells: Hashes) -> float:
    """The entropy of a cell, in bits."""
    shares = np.unique(cells, return_counts=True)[1] / len(cells)
    return float(-(shares * np.log2(shares)).sum())


def _across(recent: list[tuple[Hashes, float]]) -> Iterator[tuple[str, Hashes]]:
    """Neighbouring cells of one row, which survive filtering, sorting and joins."""
    for width in (2, 3, 5):
        if len(recent) >= width and sum(bits > 0 for _, bits in recent[-width:]) >= width - 1:
            yield f"across {width}", np.sum([cells for cells, _ in recent[-width:]], axis=0)


def _down(cells: Hashes, bits: float) -> Iterator[tuple[str, Hashes]]:
    """Runs of cells of one column, which survive any change to the other columns."""
    length = 4 if bits > _TELLING_BITS / 4 else 8 if bits > _TELLING_BITS / 8 else 32
    if len(cells) > length:
        yield "down", combined(cells[i : len(cells) - length + 1 + i] for i in range(length))
    if bits > 5:
        yield "value", cells  # these survive reshaping


def _shapes(values: np.ndarray) -> Hashes:
    """The order of size within runs of numbers, which survives a change of units."""
    orders = sliding_window_view(values, _RANKED_RUN).argsort(axis=1, kind="stable").astype(np.uint64)
    return combined(orders.T + np.uint64(1))


def likeliest(hits: Iterable[tuple[Any, Candidate]], most: int) -> list[Candidate]:
    """From pairs of a token and a table that has it. A token that many tables share says little about any."""
    holders: dict[Any, list[Candidate]] = {}
    for token, candidate in hits:
        holders.setdefault(token, []).append(candidate)
    scores: Counter[Candidate] = Counter()
    for candidates in holders.values():
        for candidate in candidates:
            scores[candidate] += len(candidates) ** -0.5
    return [candidate for candidate, _ in scores.most_common(most)]
