"""How a run is laid out on the cores that it has. None of this affects the model."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ldaspark.arrays.documents import balanced
from ldaspark.execution.dataset import Item
from ldaspark.gibbs.needs import Needs, needs

log = logging.getLogger(__name__)

_TASK_TOKENS = 32_000_000
_IDLE_TOKENS = 100_000  # on each core, under which more shards would gain nothing
_QUICK_TOKENS = 5_000_000  # which take seconds on any number of cores
_TASK_BYTES = 64_000_000
_FILE_COST = 20_000  # the bytes that take as long to read as a file takes to open
_SHARD_BYTES_PER_TOKEN = 2  # at the least


class Layout(NamedTuple):
    tasks: NDArray[np.int64]  # the partition of each shard
    partitions: int
    n_topics: int
    word_counts: NDArray[np.int64]
    needs: Needs
    on_threads: bool = False  # whether the driver itself sweeps
    cores: int = 1

    def for_shards(self, tokens_per_shard: NDArray[np.int64]) -> "Layout":
        """Return the layout of a sample of the corpus, on no more cores than this one has."""
        partitions = min(self.partitions, n_tasks(self.cores, tokens_per_shard))
        counts = self.word_counts * (tokens_per_shard.sum() / self.word_counts.sum())
        counts = np.ceil(counts).astype(np.int64)
        return self._replace(
            tasks=balanced(tokens_per_shard, partitions)[0],
            partitions=partitions,
            word_counts=counts,
            needs=needs(counts, self.n_topics, len(tokens_per_shard), partitions),
        )

    @classmethod
    def at_least(cls, n_tokens: float) -> "Layout":
        """Return the smallest layout that so many tokens could have, before they have been read."""
        shards = round(n_tokens * _SHARD_BYTES_PER_TOKEN)
        return cls(np.zeros(1, np.int64), 1, 2, np.zeros(0, np.int64), Needs(0, shards, 0, 0))


def n_tasks(cores: int, tokens_per_shard: NDArray[np.int64]) -> int:
    waves = math.ceil(tokens_per_shard.sum() / cores / _TASK_TOKENS)
    return min(len(tokens_per_shard), cores * waves)


def lay_out(
    cores: int,
    word_counts: NDArray[np.int64],
    n_topics: int,
    tokens_per_shard: NDArray[np.int64],
    on_threads: bool = False,
) -> Layout:
    """Give each core one task with several shards, so that fewer deltas travel."""
    n_shards = len(tokens_per_shard)
    n_tokens = tokens_per_shard.sum()
    partitions = n_tasks(cores, tokens_per_shard)
    if n_shards < cores and n_tokens > max(_IDLE_TOKENS * n_shards, _QUICK_TOKENS):
        log.warning(
            "There are %d cores but shards for only %d, so the others will idle. Raise --shards.",
            cores,
            n_shards,
        )
    tasks, _ = balanced(tokens_per_shard, partitions)
    needed = needs(word_counts, n_topics, n_shards, partitions)
    return Layout(tasks, partitions, n_topics, word_counts, needed, on_threads, cores)


def reading_tasks(items: Sequence[Item], sizes: ArrayLike, cores: int) -> list[list[Item]]:
    """Cut a list into runs: enough for every core, and none of much over a task's worth of bytes."""
    costs = np.asarray(sizes, float) + _FILE_COST
    task_cost = np.clip(costs.sum() / cores, 1e6, _TASK_BYTES)
    tasks: dict[int, list[Item]] = {}
    for item, task in zip(items, (np.cumsum(costs) - costs / 2) // task_cost, strict=True):
        tasks.setdefault(task, []).append(item)
    return list(tasks.values()) or [[]]
