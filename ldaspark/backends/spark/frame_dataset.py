"""Datasets under Spark Connect, which has no RDDs: DataFrames of pickled items."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Generic

import pyarrow as pa
from pyspark import SparkFiles, TaskContext, cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from xxhash import xxh3_64_hexdigest

from ldaspark.backends.spark.pickled_rows import (
    PICKLES,
    Datasets,
    SparkDataset,
    as_pieces,
    joined,
    pickled,
    unpickled,
)
from ldaspark.errors import InputError
from ldaspark.execution.dataset import Dataset, Item, Other

LARGEST_IN_A_REQUEST = 16_000_000  # bytes

_Step = Callable[[int, Iterator[Any]], Iterable[Any]]  # over items whose type only pickle knows


class FrameDataset(SparkDataset[Item]):
    """A dataset whose pending functions run together in one `mapInArrow`."""

    def __init__(
        self,
        frame: DataFrame,
        count: int,
        spark: SparkSession,
        stack: ExitStack,
        cores: int,
        step: _Step | None = None,
    ) -> None:
        super().__init__(spark, stack, cores)
        self._frame = frame
        self.n_partitions = count
        self._step = step

    def of(self, frame: DataFrame, count: int, step: _Step | None = None) -> "FrameDataset[Any]":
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
        def reduced_keys(pairs: Iterable[Any]) -> Iterator[tuple[int, object]]:
            return ((key % count, value) for key, value in pairs)

        keyed = self.map_partitions(reduced_keys)
        assert isinstance(keyed, FrameDataset)
        return self.of(by_key(keyed._run(keyed=True), count), count)

    def union(self, other: Dataset[Other]) -> Dataset[Item | Other]:
        assert isinstance(other, FrameDataset)
        return self.of(
            self.pickles().union(other.pickles()), self.n_partitions + other.n_partitions
        )

    def cache(self) -> Dataset[Item]:
        return self.of(self.pickles().localCheckpoint(), self.n_partitions)

    def unpersist(self) -> None:
        """Do nothing: the server frees a checkpoint when the client drops its frame."""

    def collect(self) -> list[Item]:
        return list(joined(self.pickles().collect()))

    def iterate(self) -> Iterator[Item]:
        return joined(self.pickles().toLocalIterator())

    def pickles(self) -> DataFrame:
        return self._run(keyed=False) if self._step else self._frame

    def _run(self, keyed: bool) -> DataFrame:
        step = self._step
        assert step

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            number = TaskContext.get().partitionId()  # type: ignore[union-attr]
            for item in step(number, unpickled(batches)):
                key, value = item if keyed else (0, item)
                yield pickled(key, value, piece_bytes=0)

        return self._frame.mapInArrow(run, PICKLES)


class FrameDatasets(Datasets):
    @cached_property
    def cores(self) -> int:  # type: ignore[override]
        partitions = self.spark.range(1 << 16).select(sql.spark_partition_id().alias("number"))
        return int(partitions.agg(sql.max("number")).collect()[0][0]) + 1

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        rows = [row for key, own in enumerate(partitions) for row in as_pieces(key, 0, list(own))]
        frame = by_key(self._checked_session.createDataFrame(rows, PICKLES), len(rows))
        lists = FrameDataset[Any](frame, len(rows), self.spark, self._stack, self.cores)
        return lists.map_partitions(chain.from_iterable)

    def of_frame(
        self, frame: DataFrame, step: Callable[[Iterable[pa.RecordBatch]], Iterable[Item]]
    ) -> Dataset[Item]:
        rows = frame.mapInArrow(
            lambda batches: (pickled(0, item, 0) for item in step(batches)), PICKLES
        )
        # With a partition of our own, since an empty DataFrame has none.
        return self.parallelize([[]]).union(
            FrameDataset(rows, 0, self.spark, self._stack, self.cores)
        )

    def _broadcast(self, value: Item, reuse_key: str | None) -> Callable[[], Item]:
        """Spark Connect has no broadcasts. A small value travels with each function that uses it.

        A request has a limit, so a large value is uploaded as a file of the session instead.
        """
        data = cloudpickle.dumps(value)
        if len(data) <= LARGEST_IN_A_REQUEST:
            return lambda: value
        name = f"ldaspark-{xxh3_64_hexdigest(data)}.pickle"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(data)
            self.spark.addArtifacts(str(Path(folder, name)), file=True)
        return _Uploaded(name, value)

    @cached_property
    def _checked_session(self) -> SparkSession:
        """Return the session, once it has shown that it can keep a result between jobs."""
        try:
            self.spark.range(1).localCheckpoint()
        except (PySparkException, NotImplementedError) as error:
            if not re.search("NOT_IMPLEMENTED|NOT_SUPPORTED|UNSUPPORTED|not supported", str(error)):
                raise
            raise InputError(
                "This Spark Connect server has no localCheckpoint, which ldaspark needs. Use Spark"
                " 4 or later, or a classic session; on Databricks, a dedicated cluster."
            ) from None
        return self.spark


class _Uploaded(Generic[Item]):
    """A function that gives the client its own value, and an executor the uploaded copy."""

    def __init__(self, name: str, value: Item) -> None:
        self._name = name
        self._value = value

    def __call__(self) -> Item:
        return self._value

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (_uploaded, self._name)


@lru_cache(maxsize=3)
def _uploaded(name: str) -> Any:
    return pickle.loads(Path(SparkFiles.get(name)).read_bytes())


def by_key(frame: DataFrame, count: int) -> DataFrame:
    """Repartition by the key column. Before Spark 4.1 keys are hashed, so partitions are uneven."""
    if hasattr(type(frame), "repartitionById") and tuple(
        map(int, frame.sparkSession.version.split(".")[:2])
    ) >= (4, 1):
        return frame.repartitionById(count, frame["key"].cast("int"))
    return frame.repartition(count, "key")
