"""The table that every other layer works on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.tables.options import ReadOptions

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]

DTYPES: dict[str, pl.DataType] = {
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "time": pl.Time(),
    "text": pl.String(),
}
NUMERIC_TYPES = ("integer", "number")

# A larger table moves to temporary Parquet files, and is then worked on a few columns at a time.
MEMORY_BYTES = 400 * 10**6
CELLS_AT_ONCE = 25_000_000


def type_name(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return "number" if dtype.scale else "integer"
    return next(name for name, usual in DTYPES.items() if usual.base_type() == dtype.base_type())


def column(name: str) -> pl.Expr:
    """`pl.col` for a user's heading, which Polars would take for a pattern if it were `*` or `^…$`."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def as_floats(values: pl.Series) -> Floats:
    """A numeric column for NumPy, with NaN for whatever is missing or infinite."""
    floats: Floats = values.cast(pl.Float64).to_numpy()
    infinite = np.isinf(floats)
    return np.where(infinite, np.nan, floats) if infinite.any() else floats


def sample_rows(count: int, most: int) -> Rows:
    """At most `most` row numbers in order: the same ones for every table of this length."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False, shuffle=False))


@dataclass(eq=False)
class Table:
    """Typed columns, in memory or in Parquet parts, and what was assumed in reading them."""

    data: pl.DataFrame | pl.LazyFrame
    name: str = ""
    notes: list[str] = field(default_factory=list)
    read_as: ReadOptions = field(default_factory=ReadOptions)
    # Titles and footnotes are no rows, but are published with the file, so the scan must see them.
    set_aside: list[str] = field(default_factory=list)
    scratch: TemporaryDirectory[str] | None = None

    @classmethod
    def from_parts(cls, parts: Sequence[Path], **details: Any) -> "Table":
        lazy = pl.scan_parquet(list(parts), glob=False, hive_partitioning=False)
        table = cls(lazy, **details)
        return table if table.cells > CELLS_AT_ONCE else cls(lazy.collect(), **details)

    @classmethod
    def from_batches(cls, batches: Iterable[pl.DataFrame]) -> "Table":
        """One table from at least one batch. Memory stays bounded however many there are."""
        held: list[pl.DataFrame] = []
        parts: list[Path] = []
        scratch = None
        for batch in batches:
            held.append(batch)
            if scratch or sum(_bytes_held(frame) for frame in held) > MEMORY_BYTES:
                scratch = scratch or TemporaryDirectory(prefix="fairline-")
                parts.append(Path(scratch.name, f"{len(parts)}.parquet"))
                pl.concat(held).write_parquet(parts[-1], compression="lz4", statistics=False)
                held.clear()
        if scratch:
            return cls(pl.scan_parquet(parts, glob=False), scratch=scratch)
        return cls(pl.concat(held, rechunk=False))

    @cached_property
    def schema(self) -> pl.Schema:
        return self.data.collect_schema()

    @cached_property
    def types(self) -> dict[str, str]:
        return {name: type_name(dtype) for name, dtype in self.schema.items()}

    @cached_property
    def rows(self) -> int:
        if isinstance(self.data, pl.DataFrame):
            return self.data.height
        return int(self.data.select(pl.len()).collect().item())

    @property
    def names(self) -> list[str]:
        return list(self.types)

    @property
    def cells(self) -> int:
        return self.rows * len(self.types)

    def names_of(self, *types: str) -> list[str]:
        return [name for name, found in self.types.items() if found in types]

    def __getitem__(self, name: str) -> pl.Series:
        if isinstance(self.data, pl.DataFrame):
            return self.data.get_column(name)
        return self.select([name]).to_series()

    def select(self, names: Iterable[str]) -> pl.DataFrame:
        if isinstance(self.data, pl.DataFrame):
            return pl.DataFrame([self.data.get_column(name) for name in names])
        return self.data.select([column(name) for name in names]).collect()

    def column_groups(self, names: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """The columns, as many at a time as fit comfortably in memory."""
        names = self.names if names is None else names
        step = max(1, CELLS_AT_ONCE // max(self.rows, 1))
        for start in range(0, len(names), step):
            yield self.select(names[start : start + step])

    def take(self, rows: Rows, names: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([values for group in self.column_groups(names) for values in group[rows]])

    def sample(self, most: int, names: Sequence[str] | None = None) -> pl.DataFrame:
        if self.rows <= most:
            return self.select(self.names if names is None else names)
        return self.take(sample_rows(self.rows, most), names)

    def to_polars(self) -> pl.DataFrame:
        return self.data if isinstance(self.data, pl.DataFrame) else self.data.collect()

    def to_pandas(self) -> Any:
        return self.to_polars().to_pandas()


def _bytes_held(frame: pl.DataFrame) -> float:
    # Polars leaves the 16-byte view of each string out of its estimate.
    return frame.estimated_size() + 16 * frame.height * frame.dtypes.count(pl.String())
