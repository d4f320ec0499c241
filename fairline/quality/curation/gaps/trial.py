"""Trying the methods on cells whose values are known."""

import numpy as np

from fairline.quality.curation.gaps.numbers import METHODS, Holes
from fairline.quality.curation.order import Order
from fairline.tables.table import Mask

_HIDDEN_SHARE = 0.1


def trial_errors(holes: Holes, methods: list[str]) -> dict[str, list[float]]:
    """Each method's root mean square error in each column, in standard deviations. NaN where none was tried."""
    part = _excerpt(holes, holes.context.by_effort(3_000, 10_000, 50_000))
    hidden = _like_the_real_gaps(part.missing, np.random.default_rng(holes.context.seed))
    hidden &= holes.missing.any(axis=0)  # whole columns stay whole, as they will be for the real filling
    puzzle = Holes(np.where(hidden, np.nan, part.values), part.order, holes.context)
    errors = {}
    for method in methods:
        squares = np.where(hidden, np.nan_to_num(METHODS[method](puzzle)) - np.nan_to_num(part.values), 0) ** 2
        errors[method] = np.sqrt(
            squares.sum(axis=0) / np.where(hidden.any(axis=0), hidden.sum(axis=0), np.nan)
        ).tolist()
    return errors


def _excerpt(holes: Holes, rows: int) -> Holes:
    order = holes.order
    spans = [slice(span.start, min(span.stop, rows)) for span in order.spans if span.start < rows]
    return Holes(
        holes.values[:rows], Order(order.rows[:rows], order.ticks[:rows], spans, order.timeline), holes.context
    )


def _like_the_real_gaps(missing: Mask, rng: np.random.Generator) -> Mask:
    """The real gaps, moved elsewhere. Lone cells would flatter interpolation where whole days are missing."""
    hidden = np.zeros(missing.shape, bool)
    known = (~missing).sum(axis=0)
    for shift in rng.integers(1, max(2, len(missing)), 12):
        moved = np.roll(missing, shift, axis=0) & ~missing
        # In stretches, so that not too much is hidden at once and gaps keep their lengths.
        moved &= (np.arange(len(missing)) // 200 % 3 == shift % 3)[:, None] | (len(missing) < 600)
        wanting = (hidden.sum(axis=0) < _HIDDEN_SHARE / 2 * known) & ((hidden | moved).sum(axis=0) < 0.4 * known)
        hidden |= moved & wanting
    scarce = hidden.sum(axis=0) < np.minimum(20, _HIDDEN_SHARE * known)
    return np.asarray(hidden | (scarce & ~missing & (rng.random(missing.shape) < _HIDDEN_SHARE)))
