"""Writing and opening a stream's parts."""

from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from fairline.catalogue.models import Stream, StreamPart
from fairline.catalogue.parts import save_parts
from fairline.catalogue.storage import local_path

if TYPE_CHECKING:
    import polars as pl

ANNOTATIONS = ("outlier_score", "outlier")
_FILLED = " (filled)"


def is_annotation(name: str) -> bool:
    return name in ANNOTATIONS or name.endswith(_FILLED)


def without_annotations(readings: "pl.LazyFrame") -> "pl.LazyFrame":
    return readings.drop(name for name in readings.collect_schema() if is_annotation(name))


def dtype_of(kind: str) -> "pl.DataType":
    import polars as pl

    from fairline.tables.table import DTYPES

    return pl.Datetime("us", "UTC") if kind == "datetime" else DTYPES[kind]


def new_part(stream: Stream, readings: "pl.DataFrame", *, stored: bool = False, **details: Any) -> StreamPart:
    """Left for the caller to save."""
    times = readings[stream.time_column]
    part = StreamPart(stream=stream, first=times.min(), last=times.max(), rows=readings.height, **details)  # type: ignore[misc]
    if stored:
        part.key = store_frame(stream, readings)
    else:
        readings.write_parquet(buffer := BytesIO(), compression="lz4")
        part.content = buffer.getvalue()
    return part


def store_frame(stream: Stream, frame: "pl.DataFrame") -> str:
    from fairline.tables.table import Table

    return save_parts(Table(frame), f"{stream.dataset.uuid}/readings/{uuid4().hex}")[0]


def open_part(part: StreamPart) -> "pl.LazyFrame":
    import polars as pl

    if part.key:
        return pl.scan_parquet(local_path(part.key), glob=False, hive_partitioning=False)
    return pl.scan_parquet(BytesIO(part.content))


def joined(frames: Iterable["pl.LazyFrame"]) -> "pl.LazyFrame":
    """Earlier parts may lack a column, or have whole numbers where later ones have fractions."""
    import polars as pl

    return pl.concat(frames, how="diagonal_relaxed")


def read_parts(stream: Stream, parts: Iterable[StreamPart]) -> "pl.DataFrame":
    """At least one part, in time order."""
    frame = joined(map(open_part, parts)).collect()
    return frame.sort([name for name in stream.key_columns if name in frame.columns])
