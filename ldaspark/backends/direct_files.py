"""Files that any Python process can open for itself. Both backends read them this way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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


class _Split(NamedTuple):
    name: str
    size: int  # of the whole file
    span: range  # of bytes, or of row groups


class DirectFiles:
    """With `on_the_driver` the files are read here, for executors that cannot see them."""

    def __init__(
        self, backend: Backend, folder: DirectLocation, on_the_driver: bool = False
    ) -> None:
        self._backend = backend
        self._folder = folder
        self._on_the_driver = on_the_driver

    def matching(self, pattern: str) -> dict[str, int]:
        return self._folder.glob(pattern)

    def read_columnar(self, sizes: Mapping[str, int], kind: str) -> Relation:
        with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as pool:
            footers = list(
                pool.map(lambda name: columnar.describe(self._folder / name, kind), sizes)
            )
        schemas = {}
        splits = []
        costs = []
        for (name, size), (schema, spans) in zip(sizes.items(), footers, strict=True):
            schemas[name] = schema
            splits += [_Split(name, size, span) for span in spans]
            costs += [size / len(spans) for _ in spans]

        def read(schema: pa.Schema) -> Dataset[pa.Table]:
            return self._run(splits, costs, partial(_read_columnar, self._folder, kind, schema))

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
        return self._run(splits, costs, lambda own: step(_opened(folder, own)))

    def _run(
        self,
        splits: list[_Split],
        costs: Sequence[float],
        step: Callable[[Iterator[_Split]], Iterable[Item]],
    ) -> Dataset[Item]:
        tasks = reading_tasks(splits, costs, self._backend.cores)
        if self._on_the_driver:
            return self._backend.parallelize([list(step(iter(task))) for task in tasks])
        return self._backend.parallelize(tasks).map_partitions(step)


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
    for split in splits:
        for table in columnar.read(_unchanged(folder, split), kind, split.span, schema):
            yield columnar.with_origin(table, split.name, split.span.start)
