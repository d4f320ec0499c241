from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import polars as pl
import polars.selectors as cs

from fairline.client.server import RefusalError, RemoteDataset, Server, readable_files
from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json

_AT_ONCE = 4


def load(
    url: str, version: str | None = None, *, file: str | None = None, table: str | None = None, token: str | None = None
) -> pl.DataFrame:
    """The newest version that fits, such as "1.x", with the files that have the same columns joined as its periods."""
    dataset = RemoteDataset(url, token)
    if file is None and (path := dataset.version_path(version)):
        # Most versions have one table, which takes one request. For any other, the list of files tells what to do.
        with suppress(RefusalError):
            return _parquet(dataset.server, f"{path}table/", table=table)
    return _joined(dataset.server, dataset.version(version), file, table)


def _joined(server: Server, found: Json, file: str | None, table: str | None) -> pl.DataFrame:
    files = [one for one in readable_files(found) if file in (None, one["name"])]
    stream = found.get("stream") if file is None and table is None else None
    files = [one for one in files if not stream or one["name"] not in stream["period_files"]]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        fetched = pool.map(lambda one: _frame(server, one, table), files)
        frames = {one["name"]: frame for one, frame in zip(files, fetched, strict=True) if frame is not None}
    if stream:
        readings = _readings(server, stream["readings_url"])
        earlier = [frame for frame in frames.values() if frame.schema == readings.schema]
        return pl.concat(_in_time_order([*earlier, readings]))
    if not frames:
        raise InputError("That version has no such table.")
    if len({frozenset(frame.columns) for frame in frames.values()}) > 1:
        raise InputError(f"The tables have different columns. Choose one with file=: {listed(map(quoted, frames))}.")
    return pl.concat(_in_time_order(list(frames.values())), how="diagonal_relaxed")


def _parquet(server: Server, path: str, **asked: str | None) -> pl.DataFrame:
    return pl.read_parquet(server.content(path, format="parquet", **asked))


def _frame(server: Server, file: Json, table: str | None) -> pl.DataFrame | None:
    try:
        return _parquet(server, file["download_url"], table=table)
    except RefusalError as refusal:
        if refusal.status == 404:
            return None  # an attachment
        raise


def _readings(server: Server, url: str) -> pl.DataFrame:
    """Every period up to a stream's version, without the checks' annotations."""
    return _parquet(server, url).drop(cs.matches(r"^outlier(_score)?$| \(filled\)$"))


def _in_time_order(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """An earlier period may have been uploaded later."""
    times = frames[0].select(cs.date() | cs.datetime()).columns
    return sorted(frames, key=lambda frame: str(frame[times[0]].min())) if times else frames
