"""Threads for work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import loky


def on_threads(work: Callable[[Any], Any], items: Sequence[Any], threads: int) -> list[Any]:
    if threads == 1 or len(items) < 2:
        return [*map(work, items)]
    return [*_pool(threads, os.getpid()).map(work, items)]


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Return a pool of threads. Each process has its own, since a fork keeps no threads."""
    return ThreadPoolExecutor(threads)


@cache
def cores() -> int:
    """Return the number of cores that this process may use, which a container can limit."""
    return int(loky.cpu_count())
