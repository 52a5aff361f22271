"""The engine that sweeps on the driver's own threads, which either backend can use."""

from collections.abc import Sequence

from ldaspark.arrays import pool
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.threads import ThreadEngine


class DriverEngine(ThreadEngine):
    def __init__(self, backend: Backend, shards: Sequence[Shard], partitions: int) -> None:
        super().__init__(shards, min(pool.cores(), backend.cores))
        self._backend = backend
        self._partitions = partitions

    def state(self) -> Dataset[Shard]:
        shards = self.shards
        return self._backend.parallelize(
            [shards[first :: self._partitions] for first in range(self._partitions)]
        )
