"""How a run is laid out on the cores that it has. None of this affects the model."""

import logging
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.execution.backend import Backend
from ldaspark.gibbs.documents import balanced
from ldaspark.gibbs.memory import Needs, needs

log = logging.getLogger(__name__)

_TASK_TOKENS = 32_000_000
_IDLE_TOKENS = 100_000  # a core, under which more shards would gain nothing


class Layout(NamedTuple):
    tasks: NDArray[np.int64]  # the partition of each shard
    partitions: int
    n_topics: int
    word_counts: NDArray[np.int64]
    needs: Needs


def lay_out(
    backend: Backend,
    word_counts: NDArray[np.int64],
    n_topics: int,
    tokens_per_shard: NDArray[np.int64],
    engine: str | None,
) -> Layout:
    """One task a core, each with several shards, so that fewer deltas travel. It must fit."""
    cores, n_shards = backend.cores, len(tokens_per_shard)
    partitions = min(n_shards, cores * math.ceil(tokens_per_shard.sum() / cores / _TASK_TOKENS))
    if n_shards < cores and tokens_per_shard.sum() > _IDLE_TOKENS * n_shards:
        log.warning(
            "There are %d cores but shards for only %d, so the others will idle. Raise --shards.",
            cores,
            n_shards,
        )
    needed = needs(word_counts, n_topics, n_shards, partitions)
    layout = Layout(
        balanced(tokens_per_shard, partitions)[0], partitions, n_topics, word_counts, needed
    )
    backend.check(layout, engine == "threads")
    return layout
