"""A job on this machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import pyarrow as pa

from ldaspark.arrays import pool
from ldaspark.backends.direct_files import DirectFiles
from ldaspark.backends.driver_engine import DriverEngine
from ldaspark.backends.local.local_dataset import LocalDataset
from ldaspark.errors import InputError, file_errors
from ldaspark.execution import machine
from ldaspark.execution.backend import Backend, Path, ShardEngine
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.execution.layout import Layout
from ldaspark.execution.source import Files
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.settings.limits import size
from ldaspark.storage.cloud import direct_location
from ldaspark.storage.location import DirectLocation, Location, TemporaryLocation
from ldaspark.storage.part_files import Rows, write_part


class LocalBackend(Backend):
    """`submit_line` is the command to suggest for a corpus that needs a cluster."""

    def __init__(self, stack: ExitStack, submit_line: str) -> None:
        self.cores = pool.cores()
        self._stack = stack
        self._submit_line = submit_line

    def locate(self, path: Path | None) -> Location:
        return TemporaryLocation.new() if path is None else direct_location(path)

    def files(self, folder: Location) -> Files:
        if not isinstance(folder, DirectLocation):
            raise InputError(f"Only Spark can open {folder}. Pass a classic SparkSession.")
        return DirectFiles(self, folder)

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        return LocalDataset([partial(iter, items) for items in partitions], self.cores, self._stack)

    def broadcast(self, value: Item, reuse_key: str | None = None) -> Callable[[], Item]:
        return lambda: value

    def write(
        self, items: Dataset[Rows | Item], folder: Location, schemas: Mapping[str, pa.Schema]
    ) -> Dataset[Item]:
        assert isinstance(folder, DirectLocation)
        return items.map_partitions_with_index(partial(write_part, folder, schemas)).cache()

    def result(
        self, tables: Dataset[pa.Table], schema: pa.Schema, stored_in: Location | None = None
    ) -> pa.Table:
        collected = (table.select(schema.names) for table in tables.collect())
        return pa.concat_tables([schema.empty_table(), *collected])

    def check_fits(self, layout: Layout) -> str:
        needed = layout.needs.on_threads(min(self.cores, layout.partitions))
        if needed > machine.memory():
            cure = "Lower --topics or --max-vocabulary, or use" if layout.needs.snapshot else "Use"
            raise InputError(
                f"This run needs {size(needed)} or more, on a machine with {size(machine.memory())}."
                f" {cure} a cluster: {self._submit_line}"
            )
        return f"Memory: about {size(needed)}."

    def engine(self, shards: Dataset[Shard], layout: Layout, replicate: bool) -> ShardEngine:
        return DriverEngine(self, shards.collect(), shards.n_partitions)


@contextmanager
def local_backend(
    submit_line: str = "spark-submit jobs/train.py --input PATH --output DIR --topics K",
) -> Iterator[Backend]:
    with file_errors(), ExitStack() as stack:
        yield LocalBackend(stack, submit_line)
