"""Opening a Parquet file, with the parts of it that Polars alone would miss."""

from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from fairline.errors import InputError
from fairline.tables.options import ReadOptions
from fairline.tables.reading.frames import from_frame
from fairline.tables.reading.headings import name_columns
from fairline.tables.table import Table


def from_parquet(path: Path, options: ReadOptions) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            return from_frame(_with_range_index(frame, file), options)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged: {str(error).splitlines()[0]}") from error


def _with_range_index(frame: pl.LazyFrame, file: Any) -> pl.LazyFrame:
    if (index := _named_range(file)) is None:
        return frame
    heading, values = index
    names = frame.collect_schema().names()
    name = name_columns([*names, heading], len(names) + 1)[0][-1]
    return frame.with_row_index(name).with_columns(pl.col(name).cast(pl.Int64) * values.step + values.start)


def _named_range(file: Any) -> tuple[str, range] | None:
    """pandas stores an evenly spaced index, such as years, only as its ends in the metadata."""
    try:
        (index,) = file.schema_arrow.pandas_metadata["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        # A program that drops rows may copy the metadata unchanged.
        return (str(name), values) if name is not None and len(values) == file.metadata.num_rows else None
    except (KeyError, TypeError, ValueError, OverflowError):
        return None  # not from pandas, or the index is among the columns
