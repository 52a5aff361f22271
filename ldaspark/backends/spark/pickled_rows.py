"""What the datasets of a classic session and of Spark Connect share: items as pickled rows."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any, cast

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from ldaspark.backends.spark.failures import SPARK_ERRORS
from ldaspark.execution.dataset import Dataset, Item, Other

PICKLES = "key long, data binary, last boolean"
# Spark 3.5 fills an Arrow batch with thousands of rows, however large each is.
PIECE_BYTES = 8192


def quietly(free: Callable[[], object]) -> None:
    with suppress(*SPARK_ERRORS, OSError, AttributeError):  # Spark may have stopped
        free()


class SparkDataset(Dataset[Item]):
    def __init__(self, spark: SparkSession, stack: ExitStack, cores: int) -> None:
        self.spark = spark
        self._stack = stack
        self._cores = cores

    @abstractmethod
    def pickles(self) -> DataFrame:
        """Return the items as a DataFrame of pickled rows, which `unpickled` reads back."""

    def map_on_all_cores(self, step: Callable[[Item], Other]) -> Dataset[Other]:
        plan = self.map_partitions_with_index(lambda number, items: enumerate(items, number))
        return (
            (plan.shuffle(self._cores) if self.n_partitions < self._cores else self)
            .map(step)
            .cache()
        )


class Datasets(ABC):
    """The maker of one job's datasets and broadcasts. `stack` frees them when the job ends."""

    cores: int

    def __init__(self, spark: SparkSession, stack: ExitStack) -> None:
        self.spark = spark
        self._stack = stack
        # Each value is held beside its broadcast, so that no other can get its id.
        self._sent: dict[int, tuple[object, Callable[[], object]]] = {}

    @abstractmethod
    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]: ...

    @abstractmethod
    def of_frame(
        self, frame: DataFrame, step: Callable[[Iterable[pa.RecordBatch]], Iterable[Item]]
    ) -> Dataset[Item]:
        """Return the items that a function makes of a DataFrame's batches."""

    def broadcast(self, value: Item, reuse_key: str | None = None) -> Callable[[], Item]:
        """Broadcast a value, unless this job has already sent that very object."""
        if reuse_key or id(value) not in self._sent:
            self._sent[id(value)] = value, self._broadcast(value, reuse_key)
        return cast(Callable[[], Item], self._sent[id(value)][1])

    @abstractmethod
    def _broadcast(self, value: Item, reuse_key: str | None) -> Callable[[], Item]: ...


def as_pieces(key: int, piece_bytes: int, item: object) -> list[tuple[int, bytes, bool]]:
    data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    step = piece_bytes or len(data)
    return [(key, data[at : at + step], at + step >= len(data)) for at in range(0, len(data), step)]


def pickled(key: int, item: object, piece_bytes: int = PIECE_BYTES) -> pa.RecordBatch:
    """Return an item as rows of PICKLES. It can be shuffled only if it is in one piece."""
    return pa.record_batch(
        list(map(list, zip(*as_pieces(key, piece_bytes, item), strict=True))),
        ["key", "data", "last"],
    )


def joined(rows: Iterable[Sequence[Any]]) -> Iterator[Any]:
    held = []
    for _, data, last in rows:
        held.append(data)
        if last:
            yield pickle.loads(b"".join(held))
            held.clear()


def unpickled(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return joined(row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
