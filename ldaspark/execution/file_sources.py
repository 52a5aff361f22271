"""Files and tables in memory as Sources. Every decision about formats is made here, for any backend."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.corpus.columns import named_in
from ldaspark.errors import InputError, NoRowsError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.execution.layout import reading_tasks
from ldaspark.execution.source import Relation, RowFilter
from ldaspark.inputs import columnar, files, lakes, memory, periods
from ldaspark.inputs.delta import DELTA_LOG
from ldaspark.inputs.embeddings import IN_MEMORY, as_column
from ldaspark.inputs.files import COLUMNAR, Listing
from ldaspark.inputs.formats import FORMATS, PROSE, UNSURE, Opened, Options, format_of
from ldaspark.inputs.parsing import Parser, chunks_of, merge_surveys
from ldaspark.inputs.records import FILE, plain
from ldaspark.settings import InputSettings, TrainSettings
from ldaspark.storage.location import Location, path_text
from ldaspark.storage.snapshots import Snapshot

log = logging.getLogger(__name__)


class MemorySource:
    def __init__(
        self,
        backend: Backend,
        data: memory.Data,
        row_filter: RowFilter | None = None,
        embeddings: object = None,
    ) -> None:
        self._backend = backend
        self._data = data
        self._embeddings = embeddings
        self._row_filter = row_filter

    def addresses(self) -> list[str]:
        return []

    def open(self, settings: InputSettings, resumed: Snapshot | None = None) -> Relation:
        table = periods.as_starts(memory.as_table(self._data, named_in(settings)))
        if not len(table) and isinstance(settings, TrainSettings):  # which may lack its columns too
            raise NoRowsError("The corpus is empty: the input has no rows. Check it.")
        if self._embeddings is not None:
            table = table.append_column(IN_MEMORY, as_column(self._embeddings, len(table)))

        def read(schema: pa.Schema) -> Dataset[pa.Table]:
            batches = [
                columnar.with_origin(columnar.selected(batch, schema), "", number)
                for number, batch in enumerate(columnar.batches_of(table))
            ]
            sizes = [batch.nbytes for batch in batches]
            cores = self._backend.cores
            tasks = reading_tasks(batches, sizes, cores)
            if len(tasks) < cores and batches:  # Spark would spread them itself, and out of order.
                bounds = [len(batches) * task // cores for task in range(cores + 1)]
                tasks = [batches[first:end] for first, end in pairwise(bounds) if first < end]
            return self._backend.parallelize(tasks)

        return _filtered(
            Relation(columnar.with_nested(table.schema), read, "memory"),
            settings.where,
            self._row_filter,
        )


class FileSource:
    """The files that a path means: one file, those in a folder, or those that a pattern matches."""

    def __init__(self, backend: Backend, path: str, row_filter: RowFilter | None = None) -> None:
        self._backend = backend
        self._path = path
        self._row_filter = row_filter

    def addresses(self) -> list[str]:
        return [self._backend.locate(self._path).uri]

    def open(self, settings: InputSettings, resumed: Snapshot | None = None) -> Relation:
        listing = self._without_excluded_partitions(self.listing(resumed), settings.where)
        unpacked = [name for name in listing.sizes if not files.is_archive(name)]
        kind = settings.format or (format_of(unpacked, listing.alone) if unpacked else None)
        if kind in COLUMNAR:
            relation = self._backend.files(listing.base).read_columnar(listing.sizes, str(kind))
        else:
            relation = self._open_text(listing, kind, settings)
        relation = relation._replace(size=sum(listing.sizes.values()))
        if listing.version is not None:
            relation = relation._replace(snapshot=Snapshot(listing.base.uri, listing.version))
        if listing.partitions and kind != "text":
            relation = _with_partitions(relation, listing)
        return _filtered(relation, settings.where, self._row_filter)

    def listing(self, resumed: Snapshot | None = None) -> Listing:
        where = self._backend.locate(self._path)
        if where.is_folder() and (where / DELTA_LOG).exists():
            return lakes.delta_table(
                where, resumed.id if resumed and resumed.table == where.uri else None
            )
        return lakes.committed_files(partial(self._list, where))

    def _list(self, where: Location) -> Listing:
        folder, pattern = files.split_pattern(path_text(self._path))
        if where.is_folder():
            listing = files.listing_of(where, self._backend.files(where).matching(""))
        elif where.exists():
            listing = files.listing_of(where.parent, {where.name: where.size()}, alone=True)
        elif pattern:
            base = self._backend.locate(folder)
            listing = files.listing_of(base, self._backend.files(base).matching(pattern))
        else:
            raise InputError(
                f"There is no input at {where}. Check the path; a table needs --format table."
            )
        for name in listing.sizes:
            if name.encode(errors="replace").decode() != name:
                raise InputError(
                    f"The name of the file {name!a} in {where} is not UTF-8 text. Rename it."
                )
        if not listing.sizes:
            raise NoRowsError(
                f"There are no files at {where}. Names that start with _ or a dot are skipped."
            )
        return listing

    def _without_excluded_partitions(self, listing: Listing, condition: str | None) -> Listing:
        """Drop the files whose folders' names already fail the condition, so that none is opened."""
        if not condition or not listing.partitions or not self._row_filter:
            return listing
        from ldaspark.inputs import conditions  # whose SQL parser is slow to load

        values = files.partition_table(listing)
        if not (on_partitions := conditions.about(condition, values.column_names)):
            return listing
        rows = (
            columnar.with_origin(values, "", 0)
            .drop_columns(FILE)
            .append_column(FILE, [list(listing.sizes)])
        )
        passed = self._row_filter(
            self._backend.parallelize([[rows]]), values.schema, on_partitions, ()
        )
        names = sorted(name for table in passed.collect() for name in table[FILE].to_pylist())
        if not names:
            raise NoRowsError("The input has no rows. Check --input and --where.")
        return listing.keeping(names)

    def _open_text(self, listing: Listing, kind: str | None, settings: InputSettings) -> Relation:
        parser = self._parser(listing, kind, settings)
        if kind == UNSURE:
            (kind,) = self._peek(listing, parser, parser.formats_within)
            if kind == PROSE:
                log.warning(
                    "The input looks like prose that is wrapped at a margin, but each line is read"
                    " as a document. Save a paragraph to a line, or a document to a file in a"
                    " folder. If the lines are the documents, say so with --format lines."
                )
                kind = "lines"
            parser = parser._replace(kind=kind)
        elif kind is None:
            first_archive = listing.keeping(list(listing.sizes)[:1])
            (kind,) = self._peek(first_archive, parser, parser.formats_within)

        parser = parser._replace(max_bad_rows=bad_row_limit(kind, settings))

        def read(schema: pa.Schema) -> Dataset[pa.Table]:
            return self._parse(listing, parser, partial(parser.tables, schema=schema))

        return Relation(self._columns(listing, parser, kind, settings), read, kind)

    def _columns(
        self, listing: Listing, parser: Parser, kind: str, settings: InputSettings
    ) -> pa.Schema:
        if columns := FORMATS[kind].columns:
            return columns
        mentioned = plain(" ".join([*named_in(settings), settings.where or ""]))
        if not FORMATS[kind].has_header:  # so any row may bring another column
            surveys = self._parse(listing, parser, lambda own: [parser.survey(own, mentioned)])
            return surveys.reduce(merge_surveys).schema()
        # The first header names the columns, though each file is later read by its own.
        some = listing.keeping(sorted(listing.sizes, key=lambda name: not listing.sizes[name])[:3])
        headers = self._peek(
            some, parser, lambda own: [parser.survey(own, mentioned, first_only=True)]
        )
        names = next((each.kinds for each in headers if each.kinds), None)
        return pa.schema(dict.fromkeys(names or merge_surveys(headers).schema().names, pa.string()))

    def _parse(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> Dataset[Item]:
        splitting = parser.splitting(listing.sizes)
        return self._backend.files(listing.base).map_bytes(listing.sizes, splitting, step)

    def _peek(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> list[Item]:
        """Apply a function that looks only at the first rows: here, unless it needs whole files."""
        if parser.splitting(listing.sizes).whole:
            return self._parse(listing, parser, step).collect()
        streams = ((name, (listing.base / name).open_stream()) for name in listing.sizes)
        return list(step(Opened(name, 0, chunks_of(stream, name)) for name, stream in streams))

    def _parser(self, listing: Listing, kind: str | None, settings: InputSettings) -> Parser:
        words = []
        if file := settings.vocabulary_file:
            text = self._backend.read_text(file, "--vocabulary-file")
            words = [line.strip() for line in text.rstrip().split("\n")]
        wanted = (settings.tokens_column,) if settings.tokens_column else settings.text_column
        dialect = settings.model_dump(
            include={"encoding", "delimiter", "quotes", "header", "sheet"}
        )
        if "quotes" not in settings.model_fields_set:
            dialect["quotes"] = None
        options = Options(
            wanted=wanted, tokens=bool(settings.tokens_column), words=words, **dialect
        )
        return Parser(str(listing.base), kind, options, settings.max_bad_rows)


def bad_row_limit(kind: str | None, settings: InputSettings) -> int:
    """Return how many rows may be broken. Unless a limit is given, any number of whole documents may."""
    are_documents = kind in FORMATS and FORMATS[kind].file_a_row
    is_given = "max_bad_rows" in settings.model_fields_set
    return sys.maxsize if are_documents and not is_given else settings.max_bad_rows


def stored_table(backend: Backend, table: Location) -> Relation:
    """Open one of ldaspark's own tables."""
    table_files = backend.files(table)
    relation = table_files.read_columnar(dict(sorted(table_files.matching("").items())), "parquet")
    return relation._replace(schema=columnar.outer(relation.schema))


def stored_rows(backend: Backend, table: Location) -> Any:
    """Return one of ldaspark's own tables as the backend gives rows to a caller."""
    stored = stored_table(backend, table)
    return backend.result(stored.read(stored.schema), stored.schema, stored_in=table)


def _filtered(relation: Relation, condition: str | None, row_filter: RowFilter | None) -> Relation:
    if not condition or not row_filter:
        return relation
    unquoted = plain(condition).replace("`", "")
    mentioned = [
        field for field in columnar.outer(relation.schema) if plain(field.name) in unquoted
    ]

    def read(schema: pa.Schema) -> Dataset[pa.Table]:
        wider = pa.schema(
            [*schema, *(field for field in mentioned if field.name not in schema.names)]
        )
        return row_filter(relation.read(wider), wider, condition, relation.schema.names)

    return relation._replace(read=read)


def _with_partitions(relation: Relation, listing: Listing) -> Relation:
    """Folders named `key=value` give columns, in place of the files' own of those names."""
    values = files.partition_table(listing)
    names = pa.array(list(listing.sizes))
    given = set(map(plain, values.column_names))

    def attach(wanted: list[str], table: pa.Table) -> pa.Table:
        rows = pc.index_in(table[FILE], names)
        for name in wanted:
            table = table.append_column(name, values[name].take(rows))
        return table

    def read(schema: pa.Schema) -> Dataset[pa.Table]:
        own = pa.schema([field for field in schema if plain(field.name) not in given])
        return relation.read(own).map(
            partial(attach, [name for name in schema.names if plain(name) in given])
        )

    own = [field for field in relation.schema if plain(field.name) not in given]
    return relation._replace(schema=pa.schema([*own, *values.schema]), read=read)
