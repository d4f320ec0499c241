"""The table that every other layer works on."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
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

# A larger table goes to temporary files, and is then worked on a column at a time.
MEMORY_BYTES = 1_800 * 10**6
CELLS_AT_ONCE = 25_000_000


def type_name(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return "number" if dtype.scale else "integer"
    return next(name for name, usual in DTYPES.items() if usual.base_type() == dtype.base_type())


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
    artificial_cells: int = 0
    parts: list[Path] = field(default_factory=list)  # Parquet files that hold exactly this table, if any do
    scratch: TemporaryDirectory[str] | None = None

    @classmethod
    def from_parts(cls, parts: Sequence[Path], **details: Any) -> "Table":
        return cls(pl.scan_parquet(list(parts), glob=False, hive_partitioning=False), parts=list(parts), **details)

    def loaded(self) -> "Table":
        """In memory, if it is small enough: work on all of a table is quicker there."""
        return self if self.cells > CELLS_AT_ONCE else replace(self, data=self.to_polars())

    @classmethod
    def from_batches(cls, batches: Iterable[pl.DataFrame]) -> "Table":
        """One table from at least one batch. Memory stays bounded however many there are."""
        coming, held, size = iter(batches), deque[pl.DataFrame](), 0.0
        for batch in coming:
            held.append(batch)
            if (size := size + _bytes_held(batch)) > MEMORY_BYTES:
                return cls._spilled(chain((held.popleft() for _ in range(len(held))), coming))
        return cls(pl.concat(held, rechunk=False))

    @classmethod
    def _spilled(cls, batches: Iterable[pl.DataFrame]) -> "Table":
        scratch = TemporaryDirectory(prefix="fairline-")
        files: list[Path] = []
        for batch in batches:
            files.append(Path(scratch.name, f"{len(files)}.arrow"))
            batch.write_ipc(files[-1], compression="uncompressed")
        return cls(pl.scan_ipc(files, glob=False), scratch=scratch)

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

    @property
    def stays_on_disk(self) -> bool:
        return isinstance(self.data, pl.LazyFrame) and self.cells > CELLS_AT_ONCE

    def names_of(self, *types: str) -> list[str]:
        return [name for name, found in self.types.items() if found in types]

    def __getitem__(self, name: str) -> pl.Series:
        if isinstance(self.data, pl.DataFrame):
            return self.data.get_column(name)
        return self.select([name]).to_series()

    def computed(self, name: str, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
        """A formula of each value. The column itself is never held whole, which counts when it is long text."""
        return self.data.lazy().select(formula(pl.nth(self.names.index(name)))).collect(engine="streaming").to_series()

    def select(self, names: Iterable[str]) -> pl.DataFrame:
        if isinstance(self.data, pl.DataFrame):
            return pl.DataFrame([self.data.get_column(name) for name in names])
        return self.data.select(list(names)).collect()

    def take(self, rows: Rows, names: Sequence[str] | None = None) -> pl.DataFrame:
        names = self.names if names is None else names
        if isinstance(self.data, pl.DataFrame) or not names:
            return self.select(names)[rows] if names else pl.DataFrame()
        order = np.argsort(rows, kind="stable")
        wanted, lazy = rows[order], self.data.select(list(names))
        pieces = [lazy.clear().collect()]
        start, end = (int(wanted[0]), int(wanted[-1]) + 1) if len(wanted) else (0, 0)
        for batch in lazy.slice(start, end - start).collect_batches():  # so that no whole column is ever held
            first, last = np.searchsorted(wanted, [start, start + batch.height])
            # Adding nothing copies the text, which would otherwise keep its whole batch in memory.
            pieces.append(batch[wanted[first:last] - start].with_columns(pl.col(pl.String) + ""))
            start += batch.height
        return pl.concat(pieces, rechunk=True)[np.argsort(order)]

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
