"""Which pairs of rows are worth comparing."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.quality.curation.duplicates.fields import Field
from fairline.tables.operation import Context
from fairline.tables.table import Rows

Pairs = tuple[Rows, Rows]
MOST_PAIRS = 20_000_000


def by_rare_words(fields: Sequence[Field], rows: int, context: Context) -> Pairs:
    """For each row, the few others with which it shares the most rare words, values and pairs of values."""
    from scipy.sparse import csr_array, triu

    keys = pl.concat(_keys(fields)).unique().with_columns(size=pl.len().over("key")).filter(pl.col("size") > 1)
    keys = keys.filter(
        pl.col("size") <= _largest_block(keys["size"].to_numpy(), context.by_effort(10, 40, 200) * rows + 500_000)
    )
    numbers = keys["key"].rank("dense").to_numpy() - 1
    weights = np.sqrt(np.log2(rows / keys["size"].to_numpy()) + 0.1).astype(np.float32)
    matrix = csr_array((weights, (keys["row"].to_numpy(), numbers)), shape=(rows, len(keys) + 1))
    shared = triu(matrix @ matrix.T, k=1, format="coo")
    pairs = pl.DataFrame({"left": shared.row, "right": shared.col, "weight": shared.data.round(3)})
    pairs = pairs.filter(pl.col("weight") > np.log2(rows) * (rows > 20_000)).sort(
        "weight", "left", "right", descending=True
    )
    nearest = context.by_effort(2, 4, 10)
    kept = pairs.filter(
        (pl.int_range(pl.len()).over("left") < nearest) | (pl.int_range(pl.len()).over("right") < nearest // 2)
    )
    return kept["left"].to_numpy().astype(np.int64), kept["right"].to_numpy().astype(np.int64)


def _keys(fields: Sequence[Field]) -> list[pl.DataFrame]:
    """Words count in whichever column they stand, which also finds swapped names."""
    frames = []
    for field in fields:
        cells = field.text.alias("key").to_frame().with_row_index("row").drop_nulls()
        frames.append(cells.with_columns(pl.col("key").hash()))
        if field.wordy:
            frames.append(
                cells.with_columns(pl.col("key").str.split(" ")).explode("key").with_columns(pl.col("key").hash())
            )
    common = sorted((field for field in fields if field.bits > 2), key=lambda field: field.bits)[:5]
    for seed, (one, other) in enumerate(combinations(common, 2)):
        cells = pl.DataFrame({"one": one.codes, "other": other.codes}).with_row_index("row")
        cells = cells.filter(pl.min_horizontal("one", "other") >= 0)
        frames.append(cells.select("row", key=(pl.col("one") * 2**32 + pl.col("other")).hash(seed)))
    return frames


def _largest_block(sizes: Rows, budget: int) -> int:
    """The most rows that may share a key, if all keys together are to make no more than so many pairs."""
    counts = np.bincount(sizes, minlength=3)
    return max(3, int(np.searchsorted(np.cumsum(counts * (np.arange(len(counts)) - 1) / 2), budget)) - 1)


def within_blocks(keys: Sequence[Field], rows: int) -> Pairs:
    """Every pair that agrees on the keys. With none, every pair."""
    frame = pl.DataFrame(
        {"row": np.arange(rows), "all": np.zeros(rows, bool)} | {f"k{i}": k.text for i, k in enumerate(keys)}
    )
    frame, names = frame.drop_nulls(), frame.columns[1:]
    sizes = frame.group_by(names).len()["len"].cast(pl.Int64)
    _check_count(int((sizes * (sizes - 1) // 2).sum()))
    pairs = frame.join(frame, names).filter(pl.col("row") < pl.col("row_right")).sort("row", "row_right")
    return pairs["row"].to_numpy(), pairs["row_right"].to_numpy()


def sorted_neighbourhood(keys: Sequence[Field], rows: int, window: int) -> Pairs:
    _check_count(rows * window)
    order = pl.DataFrame([key.text for key in keys]).to_struct().rank("ordinal").arg_sort().to_numpy()
    sides = np.concatenate([np.sort([order[:-gap], order[gap:]], axis=0) for gap in range(1, window)], axis=1).astype(
        np.int64
    )
    return sides[0], sides[1]


def _check_count(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise InputError(
            f"indexing: that makes {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. Use auto, or finer blocks."
        )
