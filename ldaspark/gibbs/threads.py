"""The engine for one machine: the same step on threads, which the kernels' `nogil` allows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from ldaspark.arrays.documents import balanced
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.step import Outcome, Task, advance


class ThreadEngine:
    def __init__(self, shards: Sequence[Shard], threads: int = 1) -> None:
        threads = max(min(threads, len(shards)), 1)
        bins, _ = balanced(np.array([len(shard.docs) for shard in shards], np.int64), threads)
        self._groups = [
            [shards[at] for at in np.flatnonzero(bins == each).tolist()] for each in range(threads)
        ]
        self._pool = ThreadPoolExecutor(threads)

    @property
    def shards(self) -> list[Shard]:
        return sorted((shard for group in self._groups for shard in group), key=lambda s: s.number)

    def run(self, task: Task) -> list[Outcome]:
        others = self._pool.map(partial(advance, task=task), self._groups[1:])
        results = [advance(self._groups[0], task), *others]  # this thread would otherwise idle
        self._groups = [group for group, _ in results]
        return [outcome for _, outcome in results]

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._groups = []
