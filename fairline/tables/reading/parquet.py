"""Opening a Parquet file, with the parts of it that Polars alone would miss."""

from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from fairline.errors import InputError
from fairline.tables.limits import MAX_COLUMNS, check_limit
from fairline.tables.options import ReadOptions
from fairline.tables.reading.frames import MAX_FRAME_CELLS, from_frame
from fairline.tables.reading.headings import name_columns
from fairline.tables.table import Table


def from_parquet(path: Path, options: ReadOptions) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            stored = _stored(path, file)
            table = from_frame(_with_range_index(stored.data.lazy(), file), options)
            table.scratch = table.scratch or stored.scratch
            return table
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged: {str(error).splitlines()[0]}") from error


def _stored(path: Path, file: Any) -> Table:
    """Polars is quicker, but cannot open a file with a zone such as +05:30."""
    schema = pa.schema(map(_without_offsets, file.schema_arrow))
    if schema.equals(file.schema_arrow):
        return Table(pl.scan_parquet(path, glob=False, hive_partitioning=False))
    check_limit(len(schema), MAX_COLUMNS, "columns")
    check_limit(len(schema) * file.metadata.num_rows, MAX_FRAME_CELLS, "cells")
    batches = chain([schema.empty_table()], file.iter_batches())
    return Table.from_batches(pl.DataFrame(batch.cast(schema)) for batch in batches)


def _without_offsets(field: Any) -> Any:
    kind = field.type
    if pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        return field.with_type(pa.timestamp(kind.unit, "UTC"))
    inner = [kind.field(position) for position in range(kind.num_fields)]
    if (changed := list(map(_without_offsets, inner))) == inner:
        return field
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(*changed[0].type))
    return field.with_type(pa.struct(changed) if pa.types.is_struct(kind) else pa.large_list(changed[0]))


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
