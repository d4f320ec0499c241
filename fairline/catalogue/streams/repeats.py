"""Keeping one reading for each sensor and time."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import polars as pl

from fairline.catalogue.models import Stream, StreamPart
from fairline.catalogue.parts import open_parts
from fairline.catalogue.streams.batches import Batch
from fairline.catalogue.streams.parts import open_part, without_annotations

_CONFLICT = "The stream already has other values for this sensor and time."


def drop_repeats(batch: Batch, stream: Stream) -> int:
    """Count and drop the readings that the stream has, and set aside those that contradict one. The first stands."""
    if not batch.readings.height:
        return 0
    known = dict(_earlier(stream, batch.readings[stream.time_column]))
    if not known and batch.readings.n_unique(stream.key_columns) == batch.readings.height:
        return 0
    repeated, reasons = [], []
    for identity, content in fingerprints(stream, batch.readings):
        repeated.append(known.get(identity) == content)
        reasons.append(None if known.setdefault(identity, content) == content else _CONFLICT)
    new = ~pl.Series(repeated)
    batch.keep(new)
    batch.put_aside(pl.Series(reasons, dtype=pl.String).filter(new), stream.time_column)
    return sum(repeated)


def _earlier(stream: Stream, times: pl.Series) -> Iterator[tuple[bytes, bytes]]:
    for part in stream.parts.filter(last__gte=times.min(), first__lte=times.max()).iterator(50):
        if part.fingerprints:
            yield from _stored_fingerprints(part, times)
        else:
            same_time = open_part(part).filter(pl.col(stream.time_column).is_in(times.implode()))
            yield from fingerprints(stream, without_annotations(same_time).collect())


def _stored_fingerprints(part: StreamPart, times: pl.Series) -> Iterator[tuple[bytes, bytes]]:
    stored = open_parts([part.fingerprints]).data.lazy().filter(pl.col("time").is_in(times.implode()))
    return stored.select("identity", "content").collect().iter_rows()


def fingerprint_table(stream: Stream, readings: pl.DataFrame) -> pl.DataFrame:
    """By these a repeat is known after its raw values have been treated."""
    hashes = pl.DataFrame(list(fingerprints(stream, readings)), ["identity", "content"], orient="row")
    return hashes.with_columns(time=readings[stream.time_column])


def fingerprints(stream: Stream, readings: pl.DataFrame) -> Iterator[tuple[bytes, bytes]]:
    """Keyed hashes of each reading's sensor and time, and of its values, whatever columns and types came later."""
    secret, keys = stream.dataset.key, stream.key_columns
    for row in readings.with_columns(pl.col(stream.time_column).dt.epoch("us")).iter_rows(named=True):
        identity = [row[name] for name in keys]
        content = sorted((name, _spelt(value)) for name, value in row.items() if value is not None)
        yield _hashed(identity, secret), _hashed(content, secret)


def _spelt(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _hashed(value: object, secret: bytes) -> bytes:
    return blake2b(repr(value).encode(), key=secret, digest_size=12).digest()
