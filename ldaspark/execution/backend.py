"""What a backend must provide. With `Dataset` and `Files`, this is all that a job may ask of it."""

import os
import pathlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.execution.catalog import Catalog
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.execution.layout import Layout
from ldaspark.execution.source import Files
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.step import Outcome, Task
from ldaspark.inputs.decoding import read_text
from ldaspark.storage.location import LocalLocation, Location
from ldaspark.storage.part_files import Rows

Path = str | os.PathLike[str]


class ShardEngine(Protocol):
    """It holds the shards between rounds, and sweeps them where they are."""

    def run(self, task: Task) -> list[Outcome]:
        """Broadcast a task, advance every shard by it, and return what changed."""

    def state(self) -> Dataset[Shard]:
        """Return the shards as they now are."""

    def close(self) -> None:
        """Free the shards."""


class Backend(ABC):
    """A backend lives for one job, and frees what the job cached or broadcast when it ends."""

    cores: int
    spark_version: str | None = None
    may_lose_executors = False
    errors: tuple[type[Exception], ...] = ()  # by which it reports its own failures

    @abstractmethod
    def locate(self, path: Path | None) -> Location:
        """Return the file or folder that a path means. None gives a new temporary folder."""

    def shipped(self, path: str) -> pathlib.Path | None:
        """Return the driver's copy of a file or folder, if it was submitted with the job."""
        return None

    def read_text(self, path: Path, flag: str) -> str:
        """Read a small file that a flag names, such as a word list."""
        copy = self.shipped(os.fspath(path))
        return read_text(LocalLocation(copy) if copy else self.locate(path), flag)

    @abstractmethod
    def files(self, folder: Location) -> Files:
        """Return the way to read the files below a folder."""

    @abstractmethod
    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        """Make a dataset of these partitions."""

    @abstractmethod
    def broadcast(self, value: Item, reuse_key: str | None = None) -> Callable[[], Item]:
        """Return a function by which tasks get a large value, which they must not change.

        With a `reuse_key` the value outlives the job, and the next few jobs with that key reuse it.
        """

    def in_advance(self, make: Callable[[], Dataset[Item]]) -> Callable[[], Dataset[Item]]:
        """Return a function like `make`. Executors that would wait for the driver compute its dataset now.

        The caller unpersists that dataset once it has used it.
        """
        return make

    @abstractmethod
    def write(
        self, items: Dataset[Rows | Item], folder: Location, schemas: Mapping[str, pa.Schema]
    ) -> Dataset[Item]:
        """Write the `Rows` among the items into their tables, and return the other items.

        The tables are complete only once the returned dataset has been computed.
        """

    @abstractmethod
    def result(
        self, tables: Dataset[pa.Table], schema: pa.Schema, stored_in: Location | None = None
    ) -> Any:
        """Return rows to the caller: as a DataFrame on Spark, and otherwise as an Arrow table."""

    def catalog(self, prefix: str) -> Catalog:
        """Return the catalog's tables whose names start with DB.PREFIX."""
        raise InputError("--output-tables needs Spark. Pass a SparkSession in place of None.")

    def is_a_table_name(self, path: Path) -> bool:
        """Tell whether a path reads as DB.TABLE, for a database that the catalog has."""
        return False

    @abstractmethod
    def check_fits(self, layout: Layout) -> str | None:
        """Refuse a run that cannot fit in memory. Otherwise say what it needs, if that is known."""

    @abstractmethod
    def engine(self, shards: Dataset[Shard], layout: Layout, replicate: bool) -> ShardEngine:
        """Return an engine that sweeps the shards. Set `replicate` after an executor has been lost."""

    def recoverable(self, error: Exception) -> str | None:
        """Return the cause of one of `errors`, if going back to a checkpoint can heal it."""
        return None


def write_now(
    backend: Backend,
    items: Dataset[Rows | Item],
    folder: Location,
    schemas: Mapping[str, pa.Schema],
) -> list[Item]:
    """Write the `Rows` among the items, and bring the other items to the driver."""
    others = backend.write(items, folder, schemas)
    try:
        return others.collect()
    finally:
        others.unpersist()
