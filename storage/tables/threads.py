"""Columns side by side. Arrow's functions release the GIL, but each uses one core."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS = 8


def thread_count() -> int:
    return int(min(pa.cpu_count(), _MOST_THREADS))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(thread_count()) as pool:
        return [*pool.map(function, items)]
