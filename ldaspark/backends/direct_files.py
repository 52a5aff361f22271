"""Files that any Python process can open for itself. Both backends read them this way."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from ldaspark.errors import InputChangedError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.execution.layout import reading_tasks
from ldaspark.execution.source import Relation
from ldaspark.inputs import columnar
from ldaspark.inputs.formats import Opened
from ldaspark.inputs.parsing import Splitting, chunks_of, splits_of
from ldaspark.storage.location import DirectLocation, Location

_FOOTERS_AT_ONCE = 8
_FILES_TIMED = 8
_SLOW_SECONDS = 0.001  # to read one file's footer
_MAX_READERS = 4  # of one split


class _Split(NamedTuple):
    name: str
    size: int  # of the whole file
    span: range  # of bytes, or of row groups
    reader: int = 0  # which of the tasks that share the split's batches this is
    n_readers: int = 1


class DirectFiles:
    """With `on_the_driver` the files are read here, for executors that cannot see them.

    With `shares_row_groups`, a few tasks may each decode the same row groups and keep a share of the
    rows. On Spark that is quicker than to have one task read them and shuffle the text.
    """

    def __init__(
        self,
        backend: Backend,
        folder: DirectLocation,
        on_the_driver: bool = False,
        shares_row_groups: bool = False,
    ) -> None:
        self._backend = backend
        self._folder = folder
        self._on_the_driver = on_the_driver
        self._shares_row_groups = shares_row_groups and not on_the_driver

    def matching(self, pattern: str) -> dict[str, int]:
        return self._folder.glob(pattern)

    def read_columnar(self, sizes: Mapping[str, int], kind: str) -> Relation:
        footers = _mapped(lambda name: columnar.describe(self._folder / name, kind), list(sizes))
        schemas = {}
        splits = []
        costs = []
        for (name, size), (schema, spans) in zip(sizes.items(), footers, strict=True):
            schemas[name] = schema
            splits += [_Split(name, size, span) for span in spans]
            costs += [size / len(spans) for _ in spans]

        def read(schema: pa.Schema) -> Dataset[pa.Table]:
            tasks = self._shared(reading_tasks(splits, costs, self._backend.cores))
            return self._run(tasks, partial(_read_columnar, self._folder, kind, schema))

        return Relation(columnar.merged(schemas), read, kind)

    def map_bytes(
        self,
        sizes: Mapping[str, int],
        splitting: Splitting,
        step: Callable[[Iterator[Opened]], Iterable[Item]],
    ) -> Dataset[Item]:
        folder = self._folder
        splits = [
            _Split(name, size, span)
            for name, size in sizes.items()
            for span in splits_of(folder / name, name, size, splitting)
        ]
        costs = [len(split.span) or split.size for split in splits]
        tasks = reading_tasks(splits, costs, self._backend.cores)
        return self._run(tasks, lambda own: step(_opened(folder, own)))

    def _shared(self, tasks: list[list[_Split]]) -> list[list[_Split]]:
        """Repeat each task for as many readers as it takes to use every core, if a few are enough."""
        n_readers = math.ceil(self._backend.cores / len(tasks))
        if not self._shares_row_groups or n_readers > _MAX_READERS:
            return tasks
        return [
            [split._replace(reader=reader, n_readers=n_readers) for split in task]
            for task in tasks
            for reader in range(n_readers)
        ]

    def _run(
        self, tasks: list[list[_Split]], step: Callable[[Iterator[_Split]], Iterable[Item]]
    ) -> Dataset[Item]:
        if self._on_the_driver:
            return self._backend.parallelize([list(step(iter(task))) for task in tasks])
        return self._backend.parallelize(tasks).map_partitions(step)


def _mapped(read: Callable[[str], Item], names: list[str]) -> list[Item]:
    """Read something of each file: on threads if the first few are slow, as on a network.

    Where files open at once, threads would only wait for each other, and take twice as long.
    """
    began = time.perf_counter()
    found = [read(name) for name in names[:_FILES_TIMED]]
    if time.perf_counter() - began < _SLOW_SECONDS * _FILES_TIMED:
        return [*found, *map(read, names[_FILES_TIMED:])]
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as pool:
        return [*found, *pool.map(read, names[_FILES_TIMED:])]


def _unchanged(folder: Location, split: _Split) -> Location:
    file = folder / split.name
    if not file.exists() or file.size() != split.size:
        raise InputChangedError
    return file


def _opened(folder: Location, splits: Iterable[_Split]) -> Iterator[Opened]:
    for split in splits:
        chunks = chunks_of(_unchanged(folder, split).open(), split.name, split.span)
        yield Opened(split.name, split.span.start, chunks)


def _read_columnar(
    folder: Location, kind: str, schema: pa.Schema, splits: Iterable[_Split]
) -> Iterator[pa.Table]:
    n_read = 0
    for split in splits:
        tables = columnar.read(_unchanged(folder, split), kind, split.span, schema)
        for number, table in enumerate(tables):
            if n_read % split.n_readers == split.reader:
                # Rows without ids are numbered in the order of these offsets.
                yield columnar.with_origin(table, split.name, split.span.start << 32 | number)
            n_read += 1
