"""Work on several columns at once. NumPy and Polars release the interpreter lock, so threads suffice."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 20_000
_MOST_THREADS = 4  # each holds whole columns in memory


def map_columns(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    if rows < _ROWS_WORTH_THREADS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(_MOST_THREADS, pl.thread_pool_size())) as pool:
        return list(pool.map(work, items))
