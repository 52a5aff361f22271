"""What a job asks of the place where it runs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from ldaspark.execution.dataset import Dataset
from ldaspark.storage.location import DirectLocation, Location
from ldaspark.storage.parts import write_part

if TYPE_CHECKING:
    from ldaspark.execution.layout import Layout
    from ldaspark.gibbs.shard import Shard
    from ldaspark.gibbs.step import Outcome, Task
    from ldaspark.pipeline.reading import Reader

Item = TypeVar("Item")
Path = str | os.PathLike[str]


class Source(NamedTuple):
    """The user's rows."""

    schema: pa.Schema
    tables: Callable[[pa.Schema], Dataset[pa.Table]]  # some of its columns, and those of ORIGIN
    format: str | None = None
    size: int = 0  # of its files, in bytes


class ShardEngine(Protocol):
    def run(self, task: "Task") -> "list[Outcome]": ...

    def state(self) -> "Dataset[Shard]": ...

    def close(self) -> None: ...


class Backend(ABC):
    """It lives for one job, and frees what the job kept."""

    cores: int
    is_lazy = False  # whether a `table` is computed only after the job has ended
    errors: tuple[type[Exception], ...] = ()  # of its own

    @abstractmethod
    def locate(self, path: Path) -> Location: ...

    @abstractmethod
    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]: ...

    @abstractmethod
    def reader(self) -> "Reader": ...

    @abstractmethod
    def table(self, tables: Dataset[pa.Table], schema: pa.Schema) -> Any:
        """A result for the caller: a DataFrame, or an Arrow table."""

    @abstractmethod
    def scratch(self) -> Location:
        """A new folder that the job's steps can write in."""

    @abstractmethod
    def check(self, layout: "Layout", threads: bool) -> None:
        """Refuse a run that cannot fit."""

    def check_tokens(self, n_tokens: float) -> None:  # noqa: B027
        """Refuse a corpus of this size, if it is plain that no run on it can fit."""

    def engine(
        self, shards: "Dataset[Shard]", layout: "Layout", fragile: bool
    ) -> ShardEngine | None:
        """One that sweeps the shards where they are; `fragile` if that has lost them before."""
        return None

    def recoverable(self, error: Exception) -> str | None:
        """What happened, if it is one of its `errors` that going back to a checkpoint can heal."""
        return None

    def share(self, value: Item, identity: str) -> Callable[[], Item]:
        """Like `Dataset.share`, for a result that outlives the job. Equal identities share one copy."""
        return lambda: value

    def versions(self) -> dict[str, str | None]:
        return {"spark": None}

    def stored(self, table: Location) -> Any:
        """A written table, as `table` gives one."""
        source = self.reader().stored(table)
        return self.table(source.tables(source.schema), source.schema)

    def on_files(
        self,
        where: Location,
        partitions: Sequence[Sequence[Any]],
        step: Callable[[Iterator[Any]], Iterable[Item]],
    ) -> Dataset[Item]:
        """A step that opens files in this place."""
        return self.parallelize(partitions).map_partitions(step)

    def writing(
        self, items: Dataset[Any], folder: Location, schemas: Mapping[str, pa.Schema]
    ) -> Dataset[Any]:
        """Write the `Rows` among the items. That is done once the others have been used."""
        assert isinstance(folder, DirectLocation)
        return items.map_partitions_with_index(partial(write_part, folder, schemas)).cache()

    def write(
        self, rows: Dataset[Any], folder: Location, schemas: Mapping[str, pa.Schema]
    ) -> list[Any]:
        """`writing`, now. Items that are no `Rows` are brought here."""
        others = self.writing(rows, folder, schemas)
        try:
            return others.collect()
        finally:
            others.unpersist()
