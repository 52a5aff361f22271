"""Threads for work that releases the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")

_NAME = "ldaspark-kernels"


def on_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Apply a function to each item. A thread of the pool must not wait for it, and works alone."""
    if threads == 1 or len(items) < 2 or threading.current_thread().name.startswith(_NAME):
        return [*map(work, items)]
    return [*_pool(threads, os.getpid()).map(work, items)]


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Return a pool of threads. Each process has its own, since a fork keeps no threads."""
    return ThreadPoolExecutor(threads, _NAME)


@cache
def cores() -> int:
    """Return the number of cores that this process may use, which a container can limit."""
    return int(loky.cpu_count())
