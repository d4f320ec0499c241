"""The generated inputs. Each is written once, under .work."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import WORK

_BLOCK_ROWS = 1_000_000
_WORDS = pl.Series(
    [a + b + c for a in "bdfgklmnprst" for b in ("a", "ei", "ou", "il") for c in ("n", "rk", "sto", "ld")]
)


def saved(name: str, write: Callable[[Path], object]) -> Path:
    path = WORK / "tables" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(draft := path.with_name(f"draft-{name}"))
        draft.rename(path)
    return path


def sentences(rng: np.random.Generator, rows: int, words: int) -> pl.Series:
    picks = pl.DataFrame({str(i): _WORDS.gather(rng.integers(len(_WORDS), size=rows)) for i in range(words)})
    return picks.select(pl.concat_str(pl.all(), separator=" ")).to_series()


def large(rows: int, first: int = 0) -> pl.DataFrame:
    """12 numeric columns, a timestamp, 5 categorical and 2 text columns, with 2% missing: 203 bytes a row."""
    rng = np.random.default_rng(first)
    signal = rng.normal(size=(rows, 3)) @ np.random.default_rng(0).normal(size=(3, 12))
    numbers = (signal + rng.normal(0, 0.5, (rows, 12))) * 10.0 ** (np.arange(12) % 4) + 50
    times = pl.Series(np.datetime64(datetime(2020, 1, 1)) + np.arange(first, first + rows) * np.timedelta64(1, "m"))
    columns = {f"x{i}": pl.Series(numbers[:, i].round(4) if i < 9 else numbers[:, i].astype(int)) for i in range(12)}
    columns |= {f"group{i}": _WORDS.gather(rng.integers(size, size=rows)) for i, size in enumerate((3, 8, 20, 60, 190))}
    columns |= {"label": sentences(rng, rows, 3), "remark": sentences(rng, rows, 9)}
    holed = {name: values.set(pl.Series(rng.random(rows) < 0.02), None) for name, values in columns.items()}
    return pl.DataFrame({"time": times} | holed)


def revised(frame: pl.DataFrame, seed: int = 1) -> pl.DataFrame:
    """With 1% of rows corrected in two columns, 0.5% removed, and 1% appended."""
    return pl.concat([_corrected(frame, seed), large(frame.height // 100, frame.height).select(frame.columns)])


def _corrected(frame: pl.DataFrame, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    numeric = [name for name, dtype in frame.schema.items() if dtype == pl.Float64][:2]
    edited = pl.Series(rng.random(frame.height) < 0.01)
    corrected = frame.with_columns(
        pl.when(edited).then((pl.col(n) + 1).round(4)).otherwise(n).alias(n) for n in numeric
    )
    return corrected.filter(pl.Series(rng.random(frame.height) > 0.005))


def write_csv(frame: pl.DataFrame, target: object, **options: object) -> None:
    frame.write_csv(target, datetime_format="%F %T", **options)


def _blocks(rows: int) -> Iterator[pl.DataFrame]:
    return (large(min(rows, _BLOCK_ROWS), first) for first in range(0, rows, _BLOCK_ROWS))


def _write_blocks(blocks: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for block in blocks:
            write_csv(block, file, include_header=not file.tell())


def large_csv(rows: int) -> Path:
    return saved(f"large-{rows}.csv", partial(_write_blocks, _blocks(rows)))


def revised_csv(rows: int, seed: int = 1) -> Path:
    def blocks() -> Iterator[pl.DataFrame]:
        yield from (_corrected(block, seed) for block in _blocks(rows))
        yield large(rows // 100, rows)

    return saved(f"revised-{rows}-{seed}.csv", partial(_write_blocks, blocks()))


def european_csv(rows: int) -> Path:
    options = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
    return saved(f"european-{rows}.csv", lambda path: large(rows).write_csv(path, **options))


def workbook(rows: int) -> Path:
    return saved(f"large-{rows}.xlsx", lambda path: large(rows).write_excel(path))


def wide(rows: int, columns: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) + rng.normal(size=(rows, columns))
    return pl.DataFrame(values.round(3), schema=[f"c{i}" for i in range(columns)], orient="row")


def wide_csv(rows: int, columns: int) -> Path:
    return saved(f"wide-{rows}-{columns}.csv", lambda path: wide(rows, columns).write_csv(path))


def text_csv(rows: int) -> Path:
    """Quoted prose with commas, quotes, accents and line breaks."""

    def write(path: Path) -> None:
        rng = np.random.default_rng(0)
        prose = {f"text{i}": sentences(rng, rows, 12) + ', "é"\n' + sentences(rng, rows, 18) for i in range(4)}
        pl.DataFrame({"id": range(rows)} | prose).write_csv(path)

    return saved(f"text-{rows}.csv", write)


def pair(
    name: str, old: Callable[[], pl.DataFrame], change: Callable[[pl.DataFrame], pl.DataFrame]
) -> tuple[Path, Path]:
    return (
        saved(f"{name}-old.csv", lambda path: write_csv(old(), path)),
        saved(f"{name}-new.csv", lambda path: write_csv(change(old()), path)),
    )
