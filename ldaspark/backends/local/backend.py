"""A job on this machine."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from ldaspark.backends.local.dataset import LocalDataset
from ldaspark.errors import InputError, file_errors
from ldaspark.execution import machine
from ldaspark.execution.backend import Backend, Path
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.gibbs.kernels import pool
from ldaspark.pipeline.reading import Reader
from ldaspark.settings.limits import size
from ldaspark.storage.cloud import direct_location
from ldaspark.storage.location import Location, TemporaryLocation

if TYPE_CHECKING:
    from ldaspark.execution.layout import Layout

log = logging.getLogger(__name__)

_BYTES_A_TOKEN = 5  # of the shards, with their old and new topics, at the least


class LocalBackend(Backend):
    """`submit` is the line to suggest for a corpus that needs a cluster."""

    def __init__(self, stack: ExitStack, submit: str) -> None:
        self.cores, self._stack, self._submit = pool.cores(), stack, submit

    def locate(self, path: Path) -> Location:
        return direct_location(path)

    def parallelize(self, partitions: Sequence[Sequence[Item]]) -> Dataset[Item]:
        return LocalDataset([partial(iter, items) for items in partitions], self.cores, self._stack)

    def reader(self) -> Reader:
        return Reader(self)

    def table(self, tables: Dataset[pa.Table], schema: pa.Schema) -> pa.Table:
        return pa.concat_tables(
            [schema.empty_table(), *(table.select(schema.names) for table in tables.collect())]
        )

    def scratch(self) -> Location:
        return TemporaryLocation.new()

    def check(self, layout: "Layout", threads: bool) -> None:
        needed = layout.needs.on_threads(min(self.cores, layout.partitions))
        log.info("Memory: about %s.", size(needed))
        self._check(needed, "Lower --topics or --max-vocabulary, or use")

    def check_tokens(self, n_tokens: float) -> None:
        self._check(n_tokens * _BYTES_A_TOKEN, "Use")

    def _check(self, needed: float, cure: str) -> None:
        if needed > machine.memory():
            raise InputError(
                f"This run needs {size(needed)} or more, on a machine with {size(machine.memory())}."
                f" {cure} a cluster: {self._submit}"
            )


@contextmanager
def local_backend(
    submit: str = "spark-submit jobs/train.py --input PATH --output DIR --topics K",
) -> Iterator[Backend]:
    with file_errors(), ExitStack() as stack:
        yield LocalBackend(stack, submit)
