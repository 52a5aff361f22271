"""A job on Spark."""

import re
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import RDD
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from ldaspark.backends.spark import failures, frames, hadoop, resources, session
from ldaspark.backends.spark.dataset import (
    PICKLES,
    FrameDataset,
    RddDataset,
    broadcast,
    by_key,
    joined,
    pickled,
)
from ldaspark.backends.spark.reading import SparkReader
from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, Path, ShardEngine
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.pipeline.reading import Reader
from ldaspark.storage.cloud import direct_location
from ldaspark.storage.location import DirectLocation, LocalLocation, Location, TemporaryLocation
from ldaspark.storage.parts import LINES, Rows, write_part

if TYPE_CHECKING:
    from ldaspark.execution.layout import Layout
    from ldaspark.gibbs.shard import Shard

_LASTING: "WeakKeyDictionary[Any, dict[str, Any]]" = WeakKeyDictionary()  # broadcasts, by context


class SparkBackend(Backend):
    is_lazy, is_connect, errors = True, False, failures.SPARK_ERRORS

    def __init__(self, spark: SparkSession, stack: ExitStack) -> None:
        self.spark, self._stack = spark, stack
        self._seen: dict[str, bool] = {}

    def reader(self) -> Reader:
        return SparkReader(self)

    def table(self, tables: Dataset[pa.Table], schema: pa.Schema) -> DataFrame:
        return frames.to_frame(tables, schema)

    def stored(self, table: Location) -> DataFrame:
        is_remote = self.is_connect and not isinstance(
            table, LocalLocation
        )  # Spark's own connector may lack it
        if self._executors_see(table) and not is_remote:
            return self.spark.read.parquet(hadoop.literal(table))
        return super().stored(table)

    @abstractmethod
    def from_frame(
        self, frame: DataFrame, step: Callable[[Iterable[pa.RecordBatch]], Iterable[Item]]
    ) -> Dataset[Item]:
        """The items that a step makes of a DataFrame's batches."""

    def of_rdd(self, rdd: "RDD[Item]") -> RddDataset[Item]:
        return RddDataset(rdd, self.spark, self._stack, self.cores)

    def on_files(
        self,
        where: Location,
        partitions: Sequence[Sequence[Any]],
        step: Callable[[Iterator[Any]], Iterable[Item]],
    ) -> Dataset[Item]:
        if self._executors_see(where):
            return super().on_files(where, partitions, step)
        self._allow_passing_through(where)
        return self.parallelize([list(step(iter(own))) for own in partitions])

    def writing(
        self, items: Dataset[Any], folder: Location, schemas: Mapping[str, pa.Schema]
    ) -> Dataset[Any]:
        if isinstance(folder, DirectLocation) and self._executors_see(folder, marked=True):
            return super().writing(items, folder, schemas)
        items = items.cache()
        if isinstance(folder, DirectLocation):
            self._allow_passing_through(folder)
            list(write_part(folder, schemas, 0, items.of_type(Rows).iterate()))
        else:
            for name, schema in schemas.items():
                _write(
                    frames.to_frame(
                        items.map_partitions(partial(_rows_of, name)), schema, for_a_file=True
                    ),
                    folder / name,
                    schema == LINES,
                )
        return items.map_partitions(
            lambda own: (item for item in own if not isinstance(item, Rows))
        )

    def recoverable(self, error: Exception) -> str | None:
        return None if failures.is_hopeless(error) else failures.cause(error)

    def _executors_see(self, location: Location, marked: bool = False) -> bool:
        """Whether a path on this machine is the same on theirs. It is `marked` first if it is new."""
        if not isinstance(location, DirectLocation) or (
            not self.is_connect and session.is_local(self.spark)
        ):
            return True
        key = "written" if marked else location.uri
        if key not in self._seen:
            mark = location / f".{uuid.uuid4().hex}"
            if marked:
                mark.write(b"")
            names = set(location.names())
            self._seen[key] = all(
                self.parallelize([[location]]).map(lambda there: _holds(there, names)).collect()
            )
            if marked:
                mark.delete()
        return self._seen[key]

    def _allow_passing_through(self, location: Location) -> None:
        """Spark Connect's client is where its user looks, and `fit` has nowhere else to write."""
        if not self.is_connect and not isinstance(location, TemporaryLocation):
            raise InputError(
                f"The executors cannot see {location}. Use a file system that they share, such as HDFS or S3."
            )


class ClassicBackend(SparkBackend):
    @property
    def cores(self) -> int:  # type: ignore[override]
        return resources.cores(self.spark)

    def locate(self, path: Path) -> Location:
        return hadoop.locate(self.spark, path)

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        return self.of_rdd(
            self.spark.sparkContext.parallelize(partitions, len(partitions)).flatMap(iter)
        )

    def from_frame(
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

    def scratch(self) -> Location:
        home = self.locate(f".ldaspark-{uuid.uuid4().hex}")
        return (
            TemporaryLocation.new() if isinstance(home, DirectLocation) else hadoop.temporary(home)
        )

    def check(self, layout: "Layout", threads: bool) -> None:
        resources.check(self.spark, layout, threads)

    def engine(self, shards: "Dataset[Shard]", layout: "Layout", fragile: bool) -> ShardEngine:
        from ldaspark.backends.spark.engine import SparkEngine, word_ranges

        assert isinstance(shards, RddDataset)
        replicated = not session.is_local(self.spark) and (
            fragile or resources.is_elastic(self.spark)
        )
        ranges = word_ranges(layout, resources.max_results(self.spark))
        return SparkEngine(shards, layout.n_topics, ranges, replicated)

    def share(self, value: Item, identity: str) -> Callable[[], Item]:
        known = _LASTING.setdefault(self.spark.sparkContext, {})
        shared = known[identity] = known.get(identity) or broadcast(self.spark, value)
        return lambda: shared.value

    def versions(self) -> dict[str, str | None]:
        return {"spark": self.spark.sparkContext.version}


class ConnectBackend(SparkBackend):
    """A path means what it means on the client."""

    is_connect = True

    @cached_property
    def cores(self) -> int:  # type: ignore[override]
        partitions = self.spark.range(1 << 16).select(sql.spark_partition_id().alias("number"))
        return int(partitions.agg(sql.max("number")).collect()[0][0]) + 1

    def locate(self, path: Path) -> Location:
        return direct_location(path)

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

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        rows = [
            tuple(pickled(key, list(own), 0).to_pylist()[0].values())
            for key, own in enumerate(partitions)
        ]
        frame = by_key(self._checked_session.createDataFrame(rows, PICKLES), len(rows))
        return FrameDataset[Any](
            frame, len(rows), self.spark, self._stack, self.cores
        ).map_partitions(chain.from_iterable)

    def from_frame(
        self, frame: DataFrame, step: Callable[[Iterable[pa.RecordBatch]], Iterable[Item]]
    ) -> Dataset[Item]:
        rows = frame.mapInArrow(
            lambda batches: (pickled(0, item, 0) for item in step(batches)), PICKLES
        )
        # With a partition of our own, since an empty DataFrame has none.
        return self.parallelize([[]]).union(
            FrameDataset(rows, 0, self.spark, self._stack, self.cores)
        )

    def scratch(self) -> Location:
        return TemporaryLocation.new()

    def check(self, layout: "Layout", threads: bool) -> None:
        """Nothing: the server's limits cannot be read from here."""

    def engine(self, shards: "Dataset[Shard]", layout: "Layout", fragile: bool) -> ShardEngine:
        from ldaspark.backends.spark.engine import FrameEngine

        return FrameEngine(shards, layout.n_topics)

    def versions(self) -> dict[str, str | None]:
        return {"spark": self.spark.version}


@contextmanager
def spark_backend(spark: SparkSession) -> Iterator[SparkBackend]:
    with failures.explained(), ExitStack() as stack:
        if session.is_connect(spark):
            yield ConnectBackend(spark, stack)
        else:
            stack.enter_context(resources.watching(spark))
            yield ClassicBackend(spark, stack)


def _holds(location: Location, names: set[str]) -> bool:
    try:
        return names <= set(location.names())
    except OSError:  # they lack the client's credentials
        return False


def _rows_of(name: str, items: Iterable[Any]) -> Iterator[pa.Table]:
    return (item.table for item in items if isinstance(item, Rows) and item.name == name)


def _write(frame: DataFrame, target: Location, as_text: bool) -> None:
    if not as_text:
        frame.write.parquet(target.uri, mode="overwrite")
        return
    parts = target.parent / "parts"
    frame.write.text(parts.uri, compression="gzip" if target.name.endswith(".gz") else "none")
    (part,) = (name for name in parts.names() if name.startswith("part-"))
    (parts / part).move_to(target)
    parts.delete()
