"""Work on several columns at once. NumPy and Polars release the interpreter lock, so threads suffice."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import polars as pl
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 20_000
# Each thread holds whole columns in memory.
_MOST_THREADS = 4
_ROWS_ONE_AT_A_TIME = 12_000_000


def map_columns(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    if not _ROWS_WORTH_THREADS <= rows < _ROWS_ONE_AT_A_TIME:
        return [work(item) for item in items]
    # BLAS would start threads of its own under each of these, and they would spin waiting for each other.
    with (
        _blas().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(min(_MOST_THREADS, pl.thread_pool_size())) as pool,
    ):
        return list(pool.map(work, items))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in another thread while the one before it is being used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
