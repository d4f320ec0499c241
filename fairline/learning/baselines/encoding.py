"""Columns of any kind as one matrix of scaled numbers without gaps, so that every family can take it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.errors import InputError
from fairline.learning.baselines.windows import window_features, windows_of
from fairline.phrases import quoted
from fairline.tables.table import Floats, Rows, as_floats

Matrix = NDArray[Any]

_MOST_INDICATORS = 600  # shared among the text columns
_FARTHEST = 1e6  # standard deviations; a wild value must not overflow a network


@dataclass
class Column:
    """How one column becomes numbers. All of it is learnt from the training rows."""

    name: str
    kind: str  # number, moment, calendar, category or words
    terms: list[str] = field(default_factory=list)
    has_gaps: bool = False
    centres: list[float] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)

    @classmethod
    def fit(cls, values: pl.Series, ordered: bool, most_terms: int) -> "Column":
        column = cls(values.name, _kind_of(values, ordered))
        if column.kind in ("category", "words"):
            terms = _words(values).list.unique().explode() if column.kind == "words" else values
            counts = terms.drop_nulls().rename("term").value_counts().sort("count", "term", descending=True)
            common = counts.filter(pl.col("count") >= (2 if column.kind == "category" and len(counts) < 30 else 5))
            column.terms = common["term"].head(most_terms).to_list()
        for measure in column._measures(values):
            known = measure[np.isfinite(measure)]
            column.has_gaps |= len(known) < len(measure)
            column.centres.append(float(np.median(known)) if len(known) else 0.0)
            column.scales.append(spread(known))
        return column

    @property
    def width(self) -> int:
        return len(self.centres) + self.has_gaps + len(self.terms)

    def encode(self, values: pl.Series) -> list[Matrix]:
        if not self.accepts(values):
            raise InputError(f"{quoted(self.name)} is no longer of the type that the model learnt from.")
        measures = self._measures(values)
        parts = [
            np.nan_to_num((measure - centre) / scale).clip(-_FARTHEST, _FARTHEST)
            for measure, centre, scale in zip(measures, self.centres, self.scales, strict=True)
        ]
        if self.has_gaps:
            parts.append(np.isnan(measures[0]))
        if self.kind == "words":
            words = _words(values)
            return parts + [words.list.contains(term).fill_null(False).to_numpy() for term in self.terms]
        return parts + [values.cast(pl.String).eq_missing(term).to_numpy() for term in self.terms]

    def accepts(self, values: pl.Series) -> bool:
        if self.kind in ("category", "words") or values.null_count() == len(values):
            return True
        return _kind_of(values, self.kind == "calendar") == self.kind

    def _measures(self, values: pl.Series) -> list[Floats]:
        if self.kind == "category":
            return [as_floats(values.is_null())]
        if self.kind == "words":
            return [as_floats(values.cast(pl.String).str.len_chars().log1p())]
        if self.kind == "number":
            return [as_floats(values.to_physical() if values.dtype == pl.Time else values)]
        moments = (values if values.dtype == pl.Datetime else values.cast(pl.Datetime("us"))).dt
        calendar = [moments.hour() + moments.minute() / 60, moments.weekday(), moments.month()]
        # Later rows of a sequence lie beyond every date that was learnt, so only the calendar can help there.
        return [as_floats(part) for part in calendar + [moments.epoch("s")] * (self.kind == "moment")]


def spread(values: Floats) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        deviation = float(values.std()) if len(values) else 0.0
    return deviation if 0 < deviation < np.inf else 1.0


def is_dated(dtype: pl.DataType) -> bool:
    return dtype.base_type() in (pl.Date, pl.Datetime)


def _kind_of(values: pl.Series, ordered: bool) -> str:
    if is_dated(values.dtype):
        return "calendar" if ordered else "moment"
    if values.dtype != pl.String:
        return "number"
    known = values.drop_nulls()
    return "words" if known.n_unique() > max(30, len(known) / 10) else "category"


def _words(values: pl.Series) -> pl.Series:
    return values.cast(pl.String).str.slice(0, 2000).str.to_lowercase().str.extract_all(r"\p{L}+")


@dataclass
class Inputs:
    """Encoded rows and, for a sequence, the window around each: rows × positions × channels."""

    cells: Matrix
    windows: Matrix | None = None
    now: int = 0  # the position of a row in its own window

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Rows | slice) -> "Inputs":
        taken = Inputs(self.cells[rows], None if self.windows is None else self.windows[rows], self.now)
        if "flat" in vars(self):
            taken.flat = self.flat[rows]
        return taken

    @cached_property
    def flat(self) -> Matrix:
        """For the models that know nothing of sequences."""
        return self.cells if self.windows is None else np.hstack([self.cells, window_features(self.windows, self.now)])


@dataclass
class Encoder:
    columns: list[Column]
    channels: list[str] = field(default_factory=list)  # the columns that windows are cut from
    window: int = 1
    now: int = 0

    @classmethod
    def fit(cls, frame: pl.DataFrame, ordered: bool) -> "Encoder":
        most_terms = int(np.clip(_MOST_INDICATORS / max(1, frame.dtypes.count(pl.String())), 8, 200))
        return cls([Column.fit(values, ordered, most_terms) for values in frame])

    @property
    def places(self) -> dict[str, slice]:
        """Where each column's numbers stand in the matrix."""
        ends = np.cumsum([column.width for column in self.columns]).tolist()
        return {column.name: slice(end - column.width, end) for column, end in zip(self.columns, ends, strict=True)}

    def encode(self, frame: pl.DataFrame) -> Inputs:
        places = self.places
        cells = np.empty((frame.height, sum(column.width for column in self.columns)), np.float32)
        for column in self.columns:
            cells[:, places[column.name]] = np.array(column.encode(frame[column.name]), np.float32).T
        if not self.channels:
            return Inputs(cells)
        signals = cells[:, [places[name].start for name in self.channels]]
        return Inputs(cells, windows_of(signals, self.window, self.now), self.now)
