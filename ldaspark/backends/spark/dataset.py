"""Partitions on Spark: an RDD's or, where Spark Connect has none, a DataFrame's of pickled items."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import RDD, StorageLevel, TaskContext, cloudpickle
from pyspark.sql import DataFrame, SparkSession

from ldaspark.backends.spark.failures import SPARK_ERRORS
from ldaspark.execution.dataset import Dataset, Item, Other

# Deserialised, so that the JVM keeps Python's bytes as they are, with no copy or compression.
AS_BYTES = StorageLevel(useDisk=True, useMemory=True, useOffHeap=False, deserialized=True)
PICKLES = "key long, data binary, last boolean"
# Spark 3.5 fills an Arrow batch with thousands of rows, however large each is.
_PIECE_BYTES = 8192


class _Portable:
    """A broadcast is pickled plainly, which a closure does not survive."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (cloudpickle.dumps(self._value),)


def broadcast(spark: SparkSession, value: Any) -> Any:
    return spark.sparkContext.broadcast(_Portable(value))


def _quietly(free: Callable[[], Any]) -> None:
    with suppress(*SPARK_ERRORS, OSError, AttributeError):  # Spark may have stopped
        free()


class SparkDataset(Dataset[Item]):
    def __init__(self, spark: SparkSession, stack: ExitStack, cores: int) -> None:
        self.spark, self._stack, self._cores = spark, stack, cores

    @abstractmethod
    def pickles(self) -> DataFrame:
        """The items as rows of PICKLES, for `unpickled`."""

    def map_on_all_cores(self, step: Callable[[Item], Other]) -> Dataset[Other]:
        plan = self.map_partitions_with_index(lambda number, items: enumerate(items, number))
        return (
            (plan.shuffle(self._cores) if self.n_partitions < self._cores else self)
            .map(step)
            .cache()
        )


class RddDataset(SparkDataset[Item]):
    def __init__(self, rdd: "RDD[Item]", spark: SparkSession, stack: ExitStack, cores: int) -> None:
        super().__init__(spark, stack, cores)
        self.rdd, self.n_partitions = rdd, rdd.getNumPartitions()

    def of(self, rdd: "RDD[Other]") -> "RddDataset[Other]":
        return RddDataset(rdd, self.spark, self._stack, self._cores)

    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item]], Iterable[Other]]
    ) -> Dataset[Other]:
        return self.of(
            self.rdd.mapPartitionsWithIndex(lambda number, items: step(number, iter(items)))
        )

    def shuffle(self, count: int) -> Dataset[Any]:
        shuffled: RDD[Any] = self.rdd.partitionBy(count, int)  # type: ignore[misc]
        self._stack.callback(_quietly, shuffled.cleanShuffleDependencies)
        return self.of(shuffled.mapPartitions(lambda pairs: (value for _, value in pairs)))

    def union(self, other: Dataset[Any]) -> Dataset[Any]:
        assert isinstance(other, RddDataset)
        return self.of(self.rdd.union(other.rdd))

    def cache(self) -> Dataset[Item]:
        kept = self.of(self.rdd.mapPartitions(iter).persist(AS_BYTES))
        self._stack.callback(kept.unpersist)
        return kept

    def unpersist(self) -> None:
        if self.rdd.is_cached:
            _quietly(self.rdd.unpersist)

    def collect(self) -> list[Item]:
        return self.rdd.collect()

    def iterate(self) -> Iterator[Item]:
        return self.rdd.toLocalIterator()

    def share(self, value: Other) -> Callable[[], Other]:
        shared = broadcast(self.spark, value)
        self._stack.callback(_quietly, shared.destroy)
        return lambda: shared.value

    def pickles(self) -> DataFrame:
        rows = self.rdd.flatMap(partial(_pieces, 0, _PIECE_BYTES))
        return self.spark.createDataFrame(rows, PICKLES, verifySchema=False)


class FrameDataset(SparkDataset[Item]):
    """Steps pile up, to run in one `mapInArrow`. Serverless clusters refuse `persist`."""

    def __init__(
        self,
        frame: DataFrame,
        count: int,
        spark: SparkSession,
        stack: ExitStack,
        cores: int,
        step: Any = None,
    ) -> None:
        super().__init__(spark, stack, cores)
        self._frame, self.n_partitions, self._step = frame, count, step

    def of(self, frame: DataFrame, count: int, step: Any = None) -> "FrameDataset[Any]":
        return FrameDataset(frame, count, self.spark, self._stack, self._cores, step)

    def map_partitions_with_index(
        self, step: Callable[[int, Iterator[Item]], Iterable[Other]]
    ) -> Dataset[Other]:
        before = self._step or (lambda _, items: items)
        return self.of(
            self._frame,
            self.n_partitions,
            lambda number, items: step(number, iter(before(number, items))),
        )

    def shuffle(self, count: int) -> Dataset[Any]:
        def reduced_keys(pairs: Iterable[Any]) -> Iterator[tuple[int, Any]]:
            return ((key % count, value) for key, value in pairs)

        keyed = self.map_partitions(reduced_keys)
        assert isinstance(keyed, FrameDataset)
        return self.of(by_key(keyed._run(keyed=True), count), count)

    def union(self, other: Dataset[Any]) -> Dataset[Any]:
        assert isinstance(other, FrameDataset)
        return self.of(
            self.pickles().union(other.pickles()), self.n_partitions + other.n_partitions
        )

    def cache(self) -> Dataset[Item]:
        return self.of(self.pickles().localCheckpoint(), self.n_partitions)

    def unpersist(self) -> None:
        """Nothing: the server frees a checkpoint when the client drops its frame."""

    def collect(self) -> list[Item]:
        return list(joined(self.pickles().collect()))

    def iterate(self) -> Iterator[Item]:
        return joined(self.pickles().toLocalIterator())

    def share(self, value: Other) -> Callable[[], Other]:
        return lambda: value  # it travels with each step, for want of broadcasts

    def pickles(self) -> DataFrame:
        return self._run(keyed=False) if self._step else self._frame

    def _run(self, keyed: bool) -> DataFrame:
        step = self._step

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            number = TaskContext.get().partitionId()  # type: ignore[union-attr]
            for item in step(number, unpickled(batches)):
                key, value = item if keyed else (0, item)
                yield pickled(key, value, piece_bytes=0)

        return self._frame.mapInArrow(run, PICKLES)


def by_key(frame: DataFrame, count: int) -> DataFrame:
    """Before Spark 4.1 keys are hashed, which leaves some partitions with two and some with none."""
    if hasattr(type(frame), "repartitionById") and tuple(
        map(int, frame.sparkSession.version.split(".")[:2])
    ) >= (4, 1):
        return frame.repartitionById(count, frame["key"].cast("int"))
    return frame.repartition(count, "key")


def _pieces(key: int, piece_bytes: int, item: Any) -> list[tuple[int, bytes, bool]]:
    data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    step = piece_bytes or len(data)
    return [(key, data[at : at + step], at + step >= len(data)) for at in range(0, len(data), step)]


def pickled(key: int, item: Any, piece_bytes: int = _PIECE_BYTES) -> pa.RecordBatch:
    """Only an item in one piece can be shuffled."""
    return pa.record_batch(
        list(map(list, zip(*_pieces(key, piece_bytes, item), strict=True))), ["key", "data", "last"]
    )


def joined(rows: Iterable[Any]) -> Iterator[Any]:
    held = []
    for _, data, last in rows:
        held.append(data)
        if last:
            yield pickle.loads(b"".join(held))
            held.clear()


def unpickled(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return joined(row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
