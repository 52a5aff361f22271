"""Datasets in a classic session, which are RDDs."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial, reduce
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import RDD, Broadcast, SparkContext, StorageLevel, cloudpickle
from pyspark.sql import DataFrame, SparkSession

from ldaspark.backends.spark import internals, resources
from ldaspark.backends.spark.pickled_rows import (
    PICKLES,
    PIECE_BYTES,
    Datasets,
    SparkDataset,
    as_pieces,
    joined,
    pickled,
    quietly,
)
from ldaspark.execution.dataset import Dataset, Item, Other

# `partitionBy` makes one record of ten items a partition or more, however large they are. A whole
# task's shards in one record would exhaust a default heap, so items are shuffled in pieces.
_SHUFFLED_BYTES = 500_000
# Lazy results refer to these, so none is destroyed. Spark frees one that is forgotten here, once
# no plan refers to it.
_REUSED: "WeakKeyDictionary[SparkContext, dict[str, Broadcast[Any]]]" = WeakKeyDictionary()
MAX_REUSED = 4


class _Portable:
    """A value that is pickled by cloudpickle, since a broadcast's plain pickle refuses closures."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[object, ...]:
        return pickle.loads, (cloudpickle.dumps(self._value),)


class _Piece(NamedTuple):
    item: tuple[int, int, int]  # the branch and partition that it comes from, and its place there
    number: int
    out_of: int
    data: bytes


def _in_pieces(
    branch: int, partition: int, pairs: Iterable[tuple[int, object]]
) -> Iterator[tuple[int, _Piece]]:
    for place, (key, value) in enumerate(pairs):
        pieces = as_pieces(key, _SHUFFLED_BYTES, value)
        for number, (_, data, _) in enumerate(pieces):
            yield key, _Piece((branch, partition, place), number, len(pieces), data)


def _reassembled(pairs: Iterable[tuple[int, _Piece]]) -> Iterator[Any]:
    """Yield each item once all its pieces have arrived, in whatever order."""
    arrived: defaultdict[tuple[int, int, int], list[_Piece]] = defaultdict(list)
    for _, piece in pairs:
        arrived[piece.item].append(piece)
        if len(arrived[piece.item]) == piece.out_of:
            yield pickle.loads(b"".join(each.data for each in sorted(arrived.pop(piece.item))))


class RddDataset(SparkDataset[Item]):
    def __init__(self, rdd: "RDD[Item]", spark: SparkSession, stack: ExitStack, cores: int) -> None:
        super().__init__(spark, stack, cores)
        self.rdd = rdd
        self.n_partitions = rdd.getNumPartitions()
        self._branches: list[RDD[Any]] = [rdd]  # whose union this is

    def of(self, rdd: "RDD[Other]") -> "RddDataset[Other]":
        return RddDataset(rdd, self.spark, self._stack, self._cores)

    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item]], Iterable[Other]]
    ) -> Dataset[Other]:
        return self.of(
            self.rdd.mapPartitionsWithIndex(lambda number, items: step(number, iter(items)))
        )

    def shuffle(self, count: int) -> Dataset[Any]:
        """Shuffle each branch of a union apart, or every task would need a second Python worker.

        The union of RDDs with one partitioner joins their partitions of the same number.
        """
        shuffled = [
            rdd.mapPartitionsWithIndex(partial(_in_pieces, branch)).partitionBy(count, int)
            for branch, rdd in enumerate(self._branches)
        ]
        for rdd in shuffled:
            self._stack.callback(quietly, rdd.cleanShuffleDependencies)
        together = reduce(RDD.union, shuffled)
        assert together.getNumPartitions() == count
        return self.of(together.mapPartitions(_reassembled))

    def union(self, other: Dataset[Other]) -> Dataset[Item | Other]:
        assert isinstance(other, RddDataset)
        both = self.of(self.rdd.union(other.rdd))
        both._branches = [*self._branches, *other._branches]
        return both

    def cache(self) -> Dataset[Item]:
        """Keep the items on disk. On the heap they would keep its garbage collector busy."""
        kept = self.of(self.rdd.mapPartitions(iter).persist(StorageLevel.DISK_ONLY))
        self._stack.callback(kept.unpersist)
        return kept

    def start_computing(self) -> None:
        """Fill the cache in the background. If that fails, the job that needs the items computes them."""
        self._stack.callback(quietly, internals.compute_in_the_background(self.rdd))

    def unpersist(self) -> None:
        if self.rdd.is_cached:
            quietly(self.rdd.unpersist)

    def collect(self) -> list[Item]:
        return self.rdd.collect()

    def iterate(self) -> Iterator[Item]:
        return self.rdd.toLocalIterator()

    def pickles(self) -> DataFrame:
        rows = self.rdd.flatMap(partial(as_pieces, 0, PIECE_BYTES))
        return self.spark.createDataFrame(rows, PICKLES, verifySchema=False)


class RddDatasets(Datasets):
    @property
    def cores(self) -> int:  # type: ignore[override]
        return resources.cores(self.spark)

    def of_rdd(self, rdd: "RDD[Item]") -> RddDataset[Item]:
        return RddDataset(rdd, self.spark, self._stack, self.cores)

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        return self.of_rdd(
            self.spark.sparkContext.parallelize(partitions, len(partitions)).flatMap(iter)
        )

    def of_frame(
        self, frame: DataFrame, step: Callable[[Iterable[pa.RecordBatch]], Iterable[Item]]
    ) -> Dataset[Item]:
        rows = frame.mapInArrow(
            lambda batches: (pickled(0, item) for item in step(batches)), PICKLES
        ).rdd
        return (
            self.of_rdd(rows.mapPartitions(joined))
            if rows.getNumPartitions()
            else self.parallelize([[]])
        )

    def _broadcast(self, value: Item, reuse_key: str | None) -> Callable[[], Item]:
        context = self.spark.sparkContext
        reused = _REUSED.setdefault(context, {})
        shared = reused.pop(reuse_key or "", None) or context.broadcast(_Portable(value))
        if reuse_key:
            reused[reuse_key] = shared
            for oldest in list(reused)[:-MAX_REUSED]:
                quietly(reused.pop(oldest).unpersist)
        else:
            self._stack.callback(quietly, shared.destroy)
        return lambda: shared.value
