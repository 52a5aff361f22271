"""The shards between two rounds, in local checkpoints on the executors."""

from collections.abc import Iterable, Iterator
from typing import Any

from pyspark import RDD, StorageLevel

from ldaspark.arrays.offsets import Integers
from ldaspark.backends.spark import internals
from ldaspark.backends.spark.pickled_rows import quietly
from ldaspark.execution.dataset import Item
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.step import Outcome

# Deserialised, so that the JVM keeps Python's bytes as they are, with no copy or compression.
IN_MEMORY = StorageLevel(useDisk=True, useMemory=True, useOffHeap=False, deserialized=True)
REPLICATED = StorageLevel(True, True, False, True, replication=2)
ON_DISK = StorageLevel.DISK_ONLY

Kept = Shard | Outcome


class KeptShards:
    """The shards as the last round left them. A partition may also hold that round's outcome.

    A round changes only the topics, which are a third of a shard. So the tokens are stored once,
    and later rounds store their topics alone. Shards that are replicated are stored whole every
    round instead, because a lost executor's copy of the tokens would otherwise never be made again.
    """

    def __init__(self, shards: "RDD[Shard]", level: StorageLevel) -> None:
        self._given = shards
        self._level = level
        self._latest: RDD[Any] | None = None
        self._tokens: RDD[Shard | None] | None = None

    def whole(self) -> "RDD[Kept]":
        """Return the shards, with their tokens and topics together."""
        if self._latest is None:
            return self._given
        if self._tokens is None:
            return self._latest
        # A task goes to the executor that holds the first of two zipped RDDs.
        return self._tokens.zip(self._latest).mapPartitions(_joined)

    def replace(self, swept: "RDD[Kept]") -> "RDD[Kept]":
        """Compute a round and keep it in place of the last. Return what is now stored.

        Every round must yield the same number of items from a partition, in the same order.
        """
        before = self._latest
        if before is None or self._level.replication > 1:
            self._latest = self._stored(swept)
        else:
            self._tokens = self._tokens or self._stored(before.map(_tokens_of))
            self._latest = self._stored(swept.map(_topics_of))
        if before is not None:
            before.unpersist()
        return self._latest

    def close(self) -> None:
        for rdd in (self._latest, self._tokens):
            if rdd is not None and rdd.is_cached:
                rdd.unpersist()

    def _stored(self, rdd: "RDD[Item]") -> "RDD[Item]":
        stored = internals.without_python_lineage(internals.pickled_singly(rdd))
        stored.persist(self._level).localCheckpoint()
        try:
            internals.compute(stored)
        except BaseException:
            quietly(stored.unpersist)
            raise
        return stored


def _tokens_of(item: Kept) -> Shard | None:
    return item._replace(topics=item.topics[:0]) if isinstance(item, Shard) else None


def _topics_of(item: Kept) -> Integers | Outcome:
    return item.topics if isinstance(item, Shard) else item


def _joined(pairs: Iterable[tuple[Shard | None, Integers]]) -> Iterator[Shard]:
    return (tokens._replace(topics=topics) for tokens, topics in pairs if tokens is not None)
