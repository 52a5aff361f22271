"""From a path, or from what a Python program holds, to the user's rows."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.errors import InputChangedError, InputError
from ldaspark.execution.backend import Backend, Source
from ldaspark.execution.dataset import Dataset
from ldaspark.inputs import columnar, files, lakes, memory
from ldaspark.inputs.decoding import read_text
from ldaspark.inputs.files import COLUMNAR, UNSURE, Listing
from ldaspark.inputs.parsing import (
    FIXED_COLUMNS,
    Opened,
    Parser,
    chunks_of,
    merge_surveys,
    splits_of,
)
from ldaspark.inputs.records import FILE, plain
from ldaspark.settings import InputSettings
from ldaspark.storage.location import DirectLocation, Location, path_text

Item = TypeVar("Item")

_TASK_BYTES, _FILE_COST = 64_000_000, 20_000
_HEADED = "csv", "tsv", "xlsx", UNSURE


class Split(NamedTuple):
    name: str
    size: int  # of the whole file
    span: range  # of bytes, or of row groups


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


class Reader:
    """Of files that Python itself can open. Spark's adds its own sources and file systems."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def addresses(self, data: Any, settings: InputSettings) -> list[str]:
        """Where the input lies, as far as that is known without reading it."""
        return (
            [self.backend.locate(data).uri] if is_path(data) and settings.format != "table" else []
        )

    def source(self, data: Any, settings: InputSettings, named: Sequence[str]) -> Source:
        """`named` are the columns that the job may ask for."""
        if settings.where or settings.format == "table" or hasattr(data, "mapInArrow"):
            what = "--where" if settings.where else "A catalog table or a DataFrame"
            raise InputError(f"{what} needs Spark. Pass a SparkSession in place of None.")
        return (
            self.of_files(self.listing(data), settings, named)
            if is_path(data)
            else self.of_memory(data, named)
        )

    def of_memory(self, data: Any, named: Sequence[str]) -> Source:
        table = memory.as_table(data, named)

        def tables(schema: pa.Schema) -> Dataset[pa.Table]:
            batches = [
                columnar.with_origin(columnar.selected(batch, schema), "", number)
                for number, batch in enumerate(columnar.batches_of(table))
            ]
            return self.backend.parallelize(
                self._tasks(batches, [batch.nbytes for batch in batches])
            )

        return Source(columnar.with_nested(table.schema), tables)

    def listing(self, path: str | os.PathLike[str]) -> Listing:
        where = self.backend.locate(path)
        folder, pattern = files.split_pattern(path_text(path))
        if where.exists():
            alone = not where.is_folder()
            listing = self.list_files(
                where.parent if alone else where, where.name if alone else "", alone
            )
        elif pattern:
            listing = self.list_files(self.backend.locate(folder), pattern, False)
        else:
            raise InputError(
                f"There is no input at {where}. Check the path; a table needs --format table."
            )
        for name in listing.sizes:
            if name.encode(errors="replace").decode() != name:
                raise InputError(
                    f"The name of the file {name!a} in {where} is not UTF-8 text. Rename it."
                )
        listing = lakes.committed_files(listing)
        if not listing.sizes:
            raise InputError(
                f"There are no files at {where}. Names that start with _ or a dot are skipped."
            )
        return listing

    def list_files(self, base: Location, pattern: str, alone: bool) -> Listing:
        """With `alone`, the pattern is one file's name."""
        assert isinstance(base, DirectLocation)
        found = (
            [(pattern, files.file_size(base / pattern))] if alone else files.matching(base, pattern)
        )
        return files.listing_of(base, found, alone)

    def stored(self, table: Location) -> Source:
        """One of our own tables."""
        source = self.of_columnar(self.list_files(table, "", False), "parquet")
        return source._replace(schema=columnar.outer(source.schema))

    def of_files(self, listing: Listing, settings: InputSettings, named: Sequence[str]) -> Source:
        unpacked = [name for name in listing.sizes if not files.is_archive(name)]
        kind = settings.format or (files.format_of(unpacked, listing.alone) if unpacked else None)
        if kind in COLUMNAR:
            source = self.of_columnar(listing, str(kind))
        else:
            source = self._of_text(listing, kind, settings, named)
        source = source._replace(size=sum(listing.sizes.values()))
        return (
            _with_partitions(source, listing) if listing.partitions and kind != "text" else source
        )

    def of_columnar(self, listing: Listing, kind: str) -> Source:
        base = listing.base
        with ThreadPoolExecutor(8) as pool:
            described = list(
                pool.map(lambda name: columnar.describe(base / name, kind), listing.sizes)
            )
        splits = [
            Split(name, size, groups)
            for (name, size), (_, runs) in zip(listing.sizes.items(), described, strict=True)
            for groups in runs
        ]
        counts = [len(runs) for _, runs in described]
        tasks = self._tasks(
            splits,
            np.repeat(np.array(list(listing.sizes.values())) / np.maximum(counts, 1), counts),
        )
        schemas = {name: schema for name, (schema, _) in zip(listing.sizes, described, strict=True)}

        def tables(schema: pa.Schema) -> Dataset[pa.Table]:
            return self.backend.on_files(base, tasks, partial(_read_columnar, base, kind, schema))

        return Source(columnar.merged(schemas), tables, kind)

    def parsed(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> Dataset[Item]:
        base = listing.base
        splits = [
            Split(name, size, span)
            for name, size in listing.sizes.items()
            for span in splits_of(base / name, name, size, parser)
        ]
        tasks = self._tasks(splits, [len(split.span) or split.size for split in splits])
        return self.backend.on_files(base, tasks, lambda own: step(_opened(base, own)))

    def peek(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> list[Item]:
        """A step that looks only at the first rows."""
        return list(
            step(_opened(listing.base, (Split(*file, range(0)) for file in listing.sizes.items())))
        )

    def _of_text(
        self, listing: Listing, kind: str | None, settings: InputSettings, named: Sequence[str]
    ) -> Source:
        parser = self._parser(listing, kind, settings)
        if kind == UNSURE:
            (is_table,) = self.peek(listing, parser, parser.are_tables)
            kind = "tsv" if is_table else "lines"
            parser = parser._replace(kind=kind)
        elif kind is None:
            (kind,) = self.peek(
                listing.keeping(list(listing.sizes)[:1]), parser, parser.inner_formats
            )
        mentioned = plain(" ".join([*named, settings.where or ""]))
        if kind in FIXED_COLUMNS:
            schema = FIXED_COLUMNS[kind]
        elif kind in _HEADED:  # each file is then read by its own header
            largest = sorted(listing.sizes, key=lambda name: not listing.sizes[name])[:3]
            surveys = self.peek(
                listing.keeping(largest), parser, lambda own: [parser.survey(own, mentioned, True)]
            )
            names = (
                next((each.kinds for each in surveys if each.kinds), None)
                or merge_surveys(surveys).schema().names
            )
            schema = pa.schema(dict.fromkeys(names, pa.string()))
        else:
            surveyed = self.parsed(listing, parser, lambda own: [parser.survey(own, mentioned)])
            schema = surveyed.reduce(merge_surveys).schema()
        return Source(
            schema,
            lambda wanted: self.parsed(listing, parser, partial(parser.tables, schema=wanted)),
            kind,
        )

    def _parser(self, listing: Listing, kind: str | None, settings: InputSettings) -> Parser:
        words = []
        if file := settings.vocabulary_file:
            text = read_text(self.backend.locate(file), "--vocabulary-file")
            words = [line.strip() for line in text.rstrip().split("\n")]
        wanted = (settings.tokens_column,) if settings.tokens_column else settings.text_column
        dialect = settings.model_dump(
            include={"encoding", "delimiter", "quotes", "header", "sheet", "max_bad_rows"}
        )
        return Parser(
            str(listing.base),
            kind,
            wanted=wanted,
            tokens=bool(settings.tokens_column),
            words=words,
            **dialect,
        )

    def _tasks(self, items: Sequence[Item], sizes: Any) -> list[list[Item]]:
        """Runs of items: enough for every core, and none much over a task's worth."""
        costs = np.asarray(sizes, float) + _FILE_COST
        worth = np.clip(costs.sum() / self.backend.cores, 1e6, _TASK_BYTES)
        tasks: dict[int, list[Item]] = {}
        for item, task in zip(items, (np.cumsum(costs) - costs / 2) // worth, strict=True):
            tasks.setdefault(task, []).append(item)
        return list(tasks.values()) or [[]]


def _unchanged(base: Any, split: Split) -> Location:
    file = base / split.name
    if not file.exists() or files.file_size(file) != split.size:
        raise InputChangedError
    return file


def _opened(base: Location, splits: Iterable[Split]) -> Iterator[Opened]:
    for split in splits:
        yield Opened(
            split.name,
            split.span.start,
            chunks_of(_unchanged(base, split).open(), split.name, split.span),
        )


def _read_columnar(
    base: Location, kind: str, schema: pa.Schema, splits: Iterable[Split]
) -> Iterator[pa.Table]:
    for split in splits:
        for table in columnar.read(_unchanged(base, split), kind, split.span, schema):
            yield columnar.with_origin(table, split.name, split.span.start)


def _with_partitions(source: Source, listing: Listing) -> Source:
    """Folders named `key=value` give columns, in place of the files' own of those names."""
    values, names = files.partition_table(listing), pa.array(list(listing.sizes))
    given = set(map(plain, values.column_names))

    def attach(wanted: list[str], table: pa.Table) -> pa.Table:
        rows = pc.index_in(table[FILE], names)
        for name in wanted:
            table = table.append_column(name, values[name].take(rows))
        return table

    def tables(schema: pa.Schema) -> Dataset[pa.Table]:
        own = pa.schema([field for field in schema if plain(field.name) not in given])
        return source.tables(own).map(
            partial(attach, [name for name in schema.names if plain(name) in given])
        )

    own = [field for field in source.schema if plain(field.name) not in given]
    return source._replace(schema=pa.schema([*own, *values.schema]), tables=tables)
