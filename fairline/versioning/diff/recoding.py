"""Spelling old values as the new table does, so that a re-expressed column still tells which row is which."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from fairline.tables.table import Floats, as_floats, sample_rows, type_name
from fairline.versioning.diff.pairs import Alignment, Pairing, same
from fairline.versioning.diff.shapes import is_ordered, numeric_names

# From a column's old and new values, to the same in one spelling.
Recoding = Callable[[pl.Series, pl.Series], tuple[pl.Series, pl.Series]]

_EPOCH_UNITS = (10**6, 10**3, 1, 10**-3)  # in microseconds
_SAMPLE_ROWS = 1_000
_LEAST_ROWS = 20
_MOST_COLUMNS = 64
_MOST_POINTS = 100  # of a scale whose reversal can pass for the same values


@dataclass
class Recoded(Pairing):
    """For aligning rows only: the diff counts the cells as they are."""

    recodings: Mapping[str, Recoding] = field(default_factory=dict)

    def columns(self, name: str) -> tuple[pl.Series, pl.Series]:
        if name in self.recodings:
            return self.recodings[name](*_stored(self, name))
        return super().columns(name)

    def _is_streamed(self, name: str) -> bool:
        return name not in self.recodings and super()._is_streamed(name)


def _stored(pairing: Pairing, name: str) -> tuple[pl.Series, pl.Series]:
    return pairing.old[pairing.old_names[name]], pairing.new[name]


def _with(pairing: Pairing, found: Mapping[str, Recoding | None]) -> Pairing:
    recodings = {name: recoding for name, recoding in found.items() if recoding}
    if not recodings:
        return pairing
    earlier = pairing.recodings if isinstance(pairing, Recoded) else {}
    return Recoded(pairing.old, pairing.new, pairing.old_names, recodings={**earlier, **recodings})


def with_epochs_as_times(pairing: Pairing) -> Pairing:
    """Where one table has times, and the other counts the same times from 1970."""
    retyped = [name for name in pairing.names if pairing.old.types[pairing.old_names[name]] != pairing.new.types[name]]
    return _with(pairing, {name: _epoch(*_stored(pairing, name)) for name in retyped})


def _epoch(old: pl.Series, new: pl.Series) -> Recoding | None:
    times, counts = (new, old) if old.dtype.is_numeric() else (old, new)
    if type_name(times.dtype) not in ("date", "datetime") or not counts.dtype.is_numeric():
        return None
    some = counts.gather(sample_rows(len(counts), _SAMPLE_ROWS)).drop_nulls()
    for unit in _EPOCH_UNITS:
        known, counted = _as_times(times, some, unit)
        if counted.is_in(known.implode()).sum() > 0.1 * len(some):
            return partial(_as_times, unit=unit)
    return None


def _as_times(old: pl.Series, new: pl.Series, unit: float) -> tuple[pl.Series, pl.Series]:
    def instants(values: pl.Series) -> pl.Series:
        if values.dtype.is_numeric():
            values = (values.cast(pl.Float64) * unit).round().cast(pl.Int64, strict=False)
        return values.cast(pl.Datetime("us"))

    return instants(old), instants(new)


def with_scales_undone(pairing: Pairing, rows: Alignment) -> Pairing:
    """Where a column's new numbers are the old ones in another unit, or reversed. `rows` were aligned without that."""
    names = numeric_names(pairing)[:_MOST_COLUMNS] if pairing.fewer_rows >= _LEAST_ROWS else []
    return _with(pairing, {name: _scale(*pairing.columns(name)) for name in names if not _is_kept(pairing, name, rows)})


def _is_kept(pairing: Pairing, name: str, rows: Alignment) -> bool:
    old, new = pairing.aligned(name, rows.sample(_SAMPLE_ROWS))
    return bool(old.n_unique() > _MOST_POINTS and same(old, new).mean() > 0.9)


def _scale(old: pl.Series, new: pl.Series) -> Recoding | None:
    if is_ordered(old) and is_ordered(new):
        return None  # any run of days or numbers is a line through any other
    before, after = as_floats(old), as_floats(new)
    points, targets = (np.unique(values[~np.isnan(values)]) for values in (before, after))
    if min(len(points), len(targets)) < 2 or not np.isfinite([*points[[0, -1]], *targets[[0, -1]]]).all():
        return None
    options = [partial(_mapped, points=points, images=images) for images in _lines(before, after, points, targets)]
    misfits = [_misfit(as_floats(option(old, new)[0]), after) for option in options]
    if not options or min(misfits) >= min((0.1, 0.0), tuple(part / 2 for part in _misfit(before, after))):
        return None
    return options[misfits.index(min(misfits))]


def _lines(before: Floats, after: Floats, points: Floats, targets: Floats) -> Iterator[Floats]:
    """What each of the old `points` would have become on a rising line, and on a falling one."""
    old, new = (np.sort(values[~np.isnan(values)]) for values in (before, after))
    # Rounding moved each value, and the two ends of the line, by at most half a step.
    slack = np.diff(targets).min() + 1e-9 * np.ptp(targets)
    for ordered in (new, new[::-1]):
        line = np.interp(points, points[[0, -1]], ordered[[0, -1]])
        if len(old) == len(new) and np.abs((by_rank := ordered[old.searchsorted(points)]) - line).max() <= slack:
            yield by_rank
            continue
        nearest = targets[((targets[1:] + targets[:-1]) / 2).searchsorted(line)]
        if (np.abs(nearest - line) <= slack).mean() > 0.9:
            yield nearest


def _mapped(old: pl.Series, new: pl.Series, points: Floats, images: Floats) -> tuple[pl.Series, pl.Series]:
    values = as_floats(old)
    mapped = np.where(np.isnan(values), np.nan, images[points.searchsorted(values).clip(max=len(points) - 1)])
    return pl.Series(old.name, mapped, nan_to_null=True), new.cast(pl.Float64)


def _misfit(old: Floats, new: Floats) -> tuple[float, float]:
    """The share of the shorter column's values that the other lacks; and, for ties, 0 if they keep their places."""
    old, new = np.nan_to_num(old, nan=np.inf), np.nan_to_num(new, nan=np.inf)
    fewer = min(len(old), len(new))
    (old_values, old_counts), (new_values, new_counts) = (np.unique(side, return_counts=True) for side in (old, new))
    _, in_old, in_new = np.intersect1d(old_values, new_values, assume_unique=True, return_indices=True)
    shared = np.minimum(old_counts[in_old], new_counts[in_new]).sum()
    return float(1 - shared / fewer), float((old[:fewer] != new[:fewer]).mean() > 0.1)
