"""The inputs that only Spark has: DataFrames, catalog tables, Hadoop's file systems, and filters."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.backends.spark import frames, where
from ldaspark.backends.spark.hadoop import HadoopLocation, literal
from ldaspark.errors import InputError
from ldaspark.execution.backend import Source
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.inputs import columnar, files
from ldaspark.inputs.decoding import newline_width
from ldaspark.inputs.files import Listing
from ldaspark.inputs.parsing import SPLITTABLE, Opened, Parser, chunks_of
from ldaspark.inputs.records import FILE, OFFSET, ORIGIN, plain
from ldaspark.pipeline.reading import Reader, is_path
from ldaspark.settings import InputSettings
from ldaspark.storage.location import Location, plain_uri

if TYPE_CHECKING:
    from ldaspark.backends.spark.backend import SparkBackend

WHOLE_BYTES = 64_000_000  # a larger text file on Hadoop comes line by line


class SparkReader(Reader):
    backend: "SparkBackend"

    def addresses(self, data: Any, settings: InputSettings) -> list[str]:
        frame = self._frame(data, settings)
        if frame is None:
            return super().addresses(data, settings)
        return [] if self.backend.is_connect else list(map(unquote, frame.inputFiles()))

    def source(self, data: Any, settings: InputSettings, named: Sequence[str]) -> Source:
        if (frame := self._frame(data, settings)) is not None:
            # The filter goes first: Spark would not push it below the partition id.
            frame = where.filtered(frame, settings.where)
            origin = {FILE: sql.lit(""), OFFSET: sql.spark_partition_id().cast("long")}
            return Source(frames.schema_of(frame), partial(self._tables, frame.withColumns(origin)))
        if is_path(data):
            source = self.of_files(
                self._pruned(self.listing(data), settings.where), settings, named
            )
        else:
            source = self.of_memory(data, named)
        return (
            source._replace(tables=partial(self._filtered, source, settings.where))
            if settings.where
            else source
        )

    def list_files(self, base: Location, pattern: str, alone: bool) -> Listing:
        if not isinstance(base, HadoopLocation):
            return super().list_files(base, pattern, alone)
        if alone:
            return files.listing_of(base, [(pattern, (base / pattern).size())], alone)
        try:
            # As a pattern, or Spark would list a streaming sink by the addresses in its log.
            found = self.backend.spark.read.load(
                f"{literal(base)}/{pattern or '{[^_.]*,_*=*}'}",
                "binaryFile",
                recursiveFileLookup=True,
            )
        except AnalysisException:
            return files.listing_of(base, [])
        sizes = dict.fromkeys((_below(base.uri, unquote(uri)) for uri in found.inputFiles()), 0)
        sizes |= {
            _below(base.uri, path): size for path, size in found.select("path", "length").collect()
        }
        return files.listing_of(base, sizes.items())

    def of_columnar(self, listing: Listing, kind: str) -> Source:
        if not isinstance(listing.base, HadoopLocation):
            return super().of_columnar(listing, kind)
        frame = self._load(listing, listing.sizes, kind, mergeSchema=True)
        origin = {
            FILE: sql.col("_metadata.file_path"),
            OFFSET: sql.col("_metadata.file_block_start"),
        }
        with_origin, rename = frame.withColumns(origin), partial(_with_names, listing.base.uri)
        return Source(
            frames.schema_of(frame, "UTC"),
            lambda schema: self._tables(with_origin, schema).map(rename),
            kind,
        )

    def parsed(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> Dataset[Item]:
        if not isinstance(listing.base, HadoopLocation):
            return super().parsed(listing, parser, step)
        base, by_line = listing.base.uri, parser.kind not in ("text", "xlsx", None)
        large = {
            name
            for name, size in listing.sizes.items()
            if by_line and size > WHOLE_BYTES and not files.is_archive(name)
        }
        small = [name for name, size in listing.sizes.items() if size and name not in large]
        # Spark gives no row for a file of no bytes.
        empty = [name for name, size in listing.sizes.items() if not size]
        parts = [
            self.backend.parallelize([empty]).map_partitions(
                lambda names: step(Opened(name, 0, iter(())) for name in names)
            )
        ] * bool(empty)
        if small:
            whole = self._load(listing, small, "binaryFile").select("path", "content")
            parts.append(
                self.backend.of_rdd(whole.rdd).map_partitions(
                    lambda rows: step(_whole_files(base, rows))
                )
            )
        if large:
            lines = self.backend.from_frame(self._lines(listing, large, parser), iter)
            parts.append(
                lines.map_partitions(
                    lambda batches: step(_joined_lines(base, parser.encoding, batches))
                )
            )
        for other in parts[1:]:
            parts[0] = parts[0].union(other)
        return parts[0]

    def peek(
        self, listing: Listing, parser: Parser, step: Callable[[Iterator[Opened]], Iterable[Item]]
    ) -> list[Item]:
        base = listing.base
        if not isinstance(base, HadoopLocation):
            return super().peek(listing, parser, step)
        whole = parser.kind in ("xlsx", None) or any(map(files.is_archive, listing.sizes))
        if whole:
            return self.parsed(listing, parser, step).collect()
        openings = ((name, (base / name).opening()) for name in listing.sizes)
        return list(
            step(
                Opened(name, 0, chunks_of(pa.PythonFile(stream, "r"), name))
                for name, stream in openings
            )
        )

    def _frame(self, data: Any, settings: InputSettings) -> DataFrame | None:
        if not (is_path(data) and settings.format == "table"):
            if getattr(data, "isStreaming", False):
                raise InputError(
                    "A stream can only be scored, by `infer` with no output. Use writeStream on its result."
                )
            return data if hasattr(data, "mapInArrow") else None
        try:
            frame = self.backend.spark.table(os.fspath(data))
            _ = frame.schema  # Spark Connect looks only now
        except (AnalysisException, ParseException):
            raise InputError(
                f"The catalog has no table {os.fspath(data)!r}. Check the name; a Hive metastore needs"
                " spark.sql.catalogImplementation=hive."
            ) from None
        return frame

    def _tables(self, frame: DataFrame, schema: pa.Schema) -> Dataset[pa.Table]:
        schema = pa.schema([*schema, *ORIGIN])
        return self.backend.from_frame(
            frames.narrowed(frame, schema), partial(frames.tables_of, schema)
        )

    def _filtered(self, source: Source, condition: str, schema: pa.Schema) -> Dataset[pa.Table]:
        outer = columnar.outer(source.schema).names
        mentioned = [
            field
            for field in source.schema
            if plain(field.name) in plain(condition) and field.name in outer
        ]
        read = pa.schema(
            [*schema, *(field for field in mentioned if field.name not in schema.names)]
        )
        frame = frames.to_frame(source.tables(read), pa.schema([*read, *ORIGIN]))
        texts = [field.name for field in read if field.type == pa.string()]
        return self._tables(where.filtered(frame, condition, source.schema.names, texts), schema)

    def _pruned(self, listing: Listing, condition: str | None) -> Listing:
        """So that the partitions that the condition rules out are never opened."""
        values = files.partition_table(listing)
        if not condition or not (own := where.about(condition, values.column_names)):
            return listing
        values = values.append_column(FILE, [list(listing.sizes)])
        frame = frames.to_frame(self.backend.parallelize([[values]]), values.schema)
        texts = [field.name for field in values.schema if field.type == pa.string()]
        kept = sorted(
            name for (name,) in where.filtered(frame, own, (), texts).select(FILE).collect()
        )
        if not kept:
            raise InputError("The input has no rows. Check --input and --where.")
        return listing.keeping(kept)

    def _load(self, listing: Listing, names: Iterable[str], kind: str, **options: Any) -> DataFrame:
        paths = [literal(listing.base / name) for name in names]
        return self.backend.spark.read.load(paths, kind, recursiveFileLookup=True, **options)

    def _lines(self, listing: Listing, names: Iterable[str], parser: Parser) -> DataFrame:
        lines = self._load(listing, names, "text", lineSep="\n").select(
            sql.col("_metadata.file_path").alias(FILE),
            sql.col("_metadata.file_block_start").alias(OFFSET),
            sql.col("value").cast("binary"),
        )
        if parser.kind in SPLITTABLE and newline_width(parser.encoding) == 1:
            return lines
        # Spark splits files wherever it likes, but a quoted field can hold line breaks.
        numbered = lines.withColumn("line", sql.monotonically_increasing_id())
        whole = numbered.repartition(FILE).sortWithinPartitions(FILE, OFFSET, "line")
        return whole.drop("line").withColumn(OFFSET, sql.lit(0).cast("long"))


def _below(base: str, uri: str) -> str:
    return plain_uri(uri)[len(plain_uri(base)) + 1 :]


def _with_names(base: str, table: pa.Table) -> pa.Table:
    uris = table[FILE].combine_chunks().dictionary_encode()
    names = pa.array(
        [_below(base, unquote(uri)) for uri in uris.dictionary.to_pylist()], pa.string()
    )
    return table.set_column(table.column_names.index(FILE), FILE, names.take(uris.indices))


def _whole_files(base: str, rows: Iterable[Any]) -> Iterator[Opened]:
    for path, content in rows:
        yield Opened(_below(base, path), 0, chunks_of(pa.BufferReader(content), path))


def _joined_lines(base: str, encoding: str, batches: Iterable[pa.RecordBatch]) -> Iterator[Opened]:
    """Spark has unpacked each file, and cut it at every byte 10."""

    def chunks(lines: Iterator[bytes]) -> Iterator[bytes]:
        held = bytearray(next(lines))
        width, size = newline_width(encoding, bytes(held[:2])), 0
        for line in lines:
            held += b"\n" + line
            if len(held) > 1 << 20:
                yield bytes(held)
                size += len(held)
                held.clear()
        yield bytes(held) + b"\n" * (width == 1 or (size + len(held)) % width != 0)

    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    for (uri, offset), own in groupby(rows, itemgetter(0, 1)):
        yield Opened(_below(base, unquote(uri)), offset, chunks(map(itemgetter(2), own)))
