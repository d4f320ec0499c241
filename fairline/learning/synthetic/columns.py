"""Between cells and *levels*: a cell's place in its column's distribution, from 0 to 1, or NaN if it is missing.

Generators see only levels. Types, ranges, rounding and the hiding of rare values are therefore settled here, once.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from fairline.learning.numbers import as_numbers
from fairline.quality.markers import suspected_marker
from fairline.tables.table import Floats, Mask, Rows

CROWD = 5  # a value may appear in the result as it is only if this many rows have it
_MOST_DECIMALS = 9
_EXACT = 2.0**53
_BINS = 48
_USUAL = 0.8


def is_label(values: pl.Series) -> bool:
    return values.dtype in (pl.String, pl.Boolean)


def is_common(values: pl.Series) -> Mask:
    return values.to_frame("value").select(pl.len().over("value") >= CROWD).to_series().to_numpy()


def _levels_among(ordered: Floats, numbers: Floats) -> Floats:
    places = (ordered.searchsorted(numbers, "left") + ordered.searchsorted(numbers, "right")) / 2
    return np.where(np.isnan(numbers), np.nan, places / max(len(ordered), 1))


def _equal(rounded: Floats, numbers: Floats) -> Mask:
    return np.abs(rounded - numbers) <= 1e-13 * np.abs(numbers)


def _places(levels: Floats, count: int) -> Rows:
    return (np.nan_to_num(levels) * count).astype(np.int64).clip(0, count - 1)


def binned(levels: Floats) -> Rows:
    """A few classes numbered from 0, with one for missing cells. Equal values stay together."""
    filled = np.nan_to_num(levels, nan=-1)
    coarse = filled if len(np.unique(filled)) <= _BINS else np.floor(filled * _BINS)
    return np.unique(coarse, return_inverse=True)[1]


class Labels:
    def __init__(self, values: pl.Series, rng: Generator) -> None:
        present = values.is_not_null().to_numpy()
        common = present & is_common(values)
        counts = values.filter(common).rename("label").value_counts().sort("count", "label")
        self._labels = counts["label"].rename(values.name)
        self._ordered = np.repeat(np.arange(counts.height, dtype=float), counts["count"].to_numpy())
        codes = np.full(len(values), np.nan)
        if common.any():
            numbered = values.filter(common).replace_strict(self._labels, pl.Series(range(counts.height)))
            codes[common] = numbered.cast(pl.Float64).to_numpy()
            codes[present & ~common] = rng.choice(self._ordered, (present & ~common).sum())
        self.levels = _levels_among(self._ordered, codes)

    def cells(self, levels: Floats, _: Generator) -> pl.Series:
        if self._labels.is_empty():
            return self._labels.clear(len(levels))
        codes = np.where(np.isnan(levels), np.nan, self._ordered[_places(levels, len(self._ordered))])
        return self._labels.gather(pl.Series(codes, nan_to_null=True).cast(pl.Int64))


@dataclass(frozen=True)
class Rounding:
    """The grid that a column's values lie on: cents, fives, whole hours."""

    scale: float
    origin: float
    step: float

    @classmethod
    def of(cls, ordered: Floats, share: float = 1) -> "Rounding | None":
        """The coarsest one that holds this share of the values."""
        for decimals in range(_MOST_DECIMALS + 1):
            scale = 10.0**decimals
            if np.abs(ordered).max() > _EXACT / scale:
                break
            whole = np.rint(ordered * scale)
            whole = whole[_equal(whole / scale, ordered)]
            if len(whole) >= share * len(ordered):
                return cls(scale, whole[0], max(1, np.gcd.reduce(np.diff(whole).astype(np.int64))))
        return None

    def applied(self, numbers: Floats) -> Floats:
        return (np.rint((numbers * self.scale - self.origin) / self.step) * self.step + self.origin) / self.scale


class Numbers:
    """Numbers, dates and times. A marker such as -200 is learnt as a gap, and written back as the marker."""

    def __init__(self, values: pl.Series) -> None:
        self._empty = values.clear()
        numbers = as_numbers(values)
        present = np.sort(numbers[~np.isnan(numbers)])
        marker = suspected_marker(present) if len(present) and values.dtype.is_numeric() else None
        gaps = np.isnan(numbers) | (numbers == marker.value if marker else False)
        self._gaps = numbers[gaps] if marker and marker.count >= CROWD else np.array([np.nan])
        if (~gaps).sum() < CROWD:
            gaps[:] = True
        self.ordered = np.sort(numbers[~gaps])
        self.levels = _levels_among(self.ordered, np.where(gaps, np.nan, numbers))

    def cells(self, levels: Floats, rng: Generator) -> pl.Series:
        numbers = rng.choice(self._gaps, len(levels))
        if len(self.ordered):
            numbers = np.where(np.isnan(levels), numbers, self._blurred(_places(levels, len(self.ordered)), rng))
        cells, dtype = pl.Series(self._empty.name, numbers, nan_to_null=True), self._empty.dtype
        if dtype.is_temporal() or dtype.is_integer():
            cells = cells.round().cast(self._empty.to_physical().dtype, strict=False)
        return cells.cast(dtype)

    def _blurred(self, places: Rows, rng: Generator) -> Floats:
        """Common values as they are. A rare one, such as the top salary, becomes a mean of several near it."""
        common = is_common(pl.Series(self.ordered))
        rare = np.flatnonzero(~common)
        if len(rare) < CROWD:
            kept = np.flatnonzero(common)
            return np.asarray(self.ordered[kept[kept.searchsorted(places).clip(max=len(kept) - 1)]])
        values = self.ordered[rare]
        values = values.clip(values[1], values[-2])  # a mean would still show the size of one huge value
        means = np.convolve(values, np.full(CROWD, 1 / CROWD), "valid")
        near = rare.searchsorted(places) - CROWD // 2 + rng.uniform(-1, 1, len(places))
        blurred = np.interp(near, np.arange(len(means)), means)
        return np.where(common[places], self.ordered[places], self._rounded(blurred, self.ordered[places]))

    def _rounded(self, numbers: Floats, real: Floats) -> Floats:
        """To the usual grid where the real value is on it, as ages are whole except for babies'."""
        low, high = self.ordered[[0, -1]]
        if finest := Rounding.of(self.ordered):
            numbers = finest.applied(numbers)
        if usual := Rounding.of(self.ordered, _USUAL):
            coarse = usual.applied(numbers)
            numbers = np.where(_equal(usual.applied(real), real) & (low <= coarse) & (coarse <= high), coarse, numbers)
        return np.asarray(numbers.clip(low, high))


class Codec:
    def __init__(self, frame: pl.DataFrame, rng: Generator) -> None:
        self._rng = rng
        self.columns = [Labels(values, rng) if is_label(values) else Numbers(values) for values in frame]
        self.levels: Floats = np.column_stack([column.levels for column in self.columns])
        self.labelled = [isinstance(column, Labels) for column in self.columns]

    def frame(self, levels: Floats) -> pl.DataFrame:
        return pl.DataFrame([column.cells(own, self._rng) for column, own in zip(self.columns, levels.T, strict=True)])
