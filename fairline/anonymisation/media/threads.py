"""Using every core. The detector and the codecs release the interpreter lock, so threads suffice."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # each may hold a whole picture
_NAME = "fairline-media"


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Where calls nest, only the outermost that has several items starts threads."""
    threads = min(_MOST_THREADS, cv2.getNumberOfCPUs(), len(items))
    if threads < 2 or threading.current_thread().name.startswith(_NAME):
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads, _NAME) as pool:
        return list(pool.map(work, items))
