"""Files on Hadoop's file systems, which Spark brings to Python as bytes or as Arrow batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.backends.spark import frames
from ldaspark.backends.spark.hadoop import literal
from ldaspark.backends.spark.rdd_dataset import RddDatasets
from ldaspark.execution.dataset import Dataset, Item
from ldaspark.execution.source import Relation
from ldaspark.inputs import columnar, periods
from ldaspark.inputs.decoding import newline_width
from ldaspark.inputs.formats import Opened
from ldaspark.inputs.parsing import Splitting, chunks_of
from ldaspark.inputs.records import FILE, OFFSET
from ldaspark.storage.location import Location, is_hidden, plain_uri

WHOLE_BYTES = 64_000_000  # a larger file of lines comes line by line
# A pattern for all that is not hidden. Given a folder itself, Spark would list a streaming sink
# by the addresses in its log, which may be another file system's.
_EVERYTHING = "{[^_.]*,_*=*}"


class HadoopFiles:
    def __init__(self, datasets: RddDatasets, folder: Location) -> None:
        self._datasets = datasets
        self._folder = folder

    def matching(self, pattern: str) -> dict[str, int]:
        base = self._folder.uri
        try:
            found = self._datasets.spark.read.load(
                f"{literal(self._folder)}/{pattern or _EVERYTHING}",
                "binaryFile",
                recursiveFileLookup=True,
            )
        except AnalysisException:
            return {}
        # Spark gives no row for a file of no bytes, but it does list it.
        sizes = dict.fromkeys((_below(base, unquote(uri)) for uri in found.inputFiles()), 0)
        sizes |= {
            _below(base, path): size for path, size in found.select("path", "length").collect()
        }
        # Spark reads a hidden folder, such as a writer's _temporary, if a wildcard matches it.
        return {name: size for name, size in sizes.items() if not is_hidden(name)}

    def read_columnar(self, sizes: Mapping[str, int], kind: str) -> Relation:
        frame = self._load(sizes, kind, mergeSchema=True)
        origin = {
            FILE: sql.col("_metadata.file_path"),
            OFFSET: sql.col("_metadata.file_block_start"),
        }

        as_spark_has_it = frames.schema_of(frame, "UTC")
        written = self._times_as_written(list(sizes)) if kind == "parquet" else {}

        def read(schema: pa.Schema) -> Dataset[pa.Table]:
            wire = pa.schema(
                as_spark_has_it.field(f.name) if f.name in written else f for f in schema
            )
            tables = frames.read(self._datasets, frame.withColumns(origin), wire)
            return tables.map(partial(_with_names, self._folder.uri)).map(
                partial(_as_written, written)
            )

        fields = (periods.as_start(written.get(field.name, field)) for field in as_spark_has_it)
        return Relation(pa.schema(fields), read, kind)

    def _times_as_written(self, names: list[str]) -> dict[str, pa.Field]:
        """Return the columns whose zone or period Spark's reader drops, by the files' own footers."""

        def of_file(name: str) -> dict[str, pa.Field]:
            file = self._folder / name
            length = int.from_bytes(file.end(8)[:4], "little")
            schema = columnar.parquet_schema(file.end(length + 8))
            zoned = (
                f
                for f in columnar.with_nested(schema)
                if getattr(f.type, "tz", None) not in (None, "UTC")
            )
            return {field.name: field for field in [*zoned, *periods.fields_in(schema)]}

        found = of_file(names[0])
        for name in names[1:]:
            others = of_file(name) if found else {}
            found = {key: field for key, field in found.items() if others.get(key) == field}
        return found

    def map_bytes(
        self,
        sizes: Mapping[str, int],
        splitting: Splitting,
        step: Callable[[Iterator[Opened]], Iterable[Item]],
    ) -> Dataset[Item]:
        base = self._folder.uri
        large = {name for name, size in sizes.items() if size > WHOLE_BYTES} - splitting.whole
        small = [name for name, size in sizes.items() if size and name not in large]
        empty = [name for name, size in sizes.items() if not size]
        results = []
        if empty:
            names = self._datasets.parallelize([empty])
            results.append(
                names.map_partitions(lambda own: step(Opened(name, 0, iter(())) for name in own))
            )
        if small:
            whole = self._datasets.of_rdd(
                self._load(small, "binaryFile").select("path", "content").rdd
            )
            results.append(whole.map_partitions(lambda rows: step(_whole_files(base, rows))))
        if large:
            lines = self._datasets.of_frame(self._lines(large, splitting), iter)
            results.append(
                lines.map_partitions(
                    lambda batches: step(_joined_lines(base, splitting.encoding, batches))
                )
            )
        return reduce(lambda first, second: first.union(second), results)

    def _load(self, names: Iterable[str], kind: str, **options: Any) -> DataFrame:
        paths = [literal(self._folder / name) for name in names]
        return self._datasets.spark.read.load(paths, kind, recursiveFileLookup=True, **options)

    def _lines(self, names: Iterable[str], splitting: Splitting) -> DataFrame:
        lines = self._load(names, "text", lineSep="\n").select(
            sql.col("_metadata.file_path").alias(FILE),
            sql.col("_metadata.file_block_start").alias(OFFSET),
            sql.col("value").cast("binary"),
        )
        if splitting.at_any_line:
            return lines
        # Spark splits files wherever it likes, so each file's lines are put together again.
        with_numbers = lines.withColumn("line", sql.monotonically_increasing_id())
        whole = with_numbers.repartition(FILE).sortWithinPartitions(FILE, OFFSET, "line")
        return whole.drop("line").withColumn(OFFSET, sql.lit(0).cast("long"))


def _below(base: str, uri: str) -> str:
    return plain_uri(uri)[len(plain_uri(base)) + 1 :]


def _with_names(base: str, table: pa.Table) -> pa.Table:
    uris = table[FILE].combine_chunks().dictionary_encode()
    names = pa.array(
        [_below(base, unquote(uri)) for uri in uris.dictionary.to_pylist()], pa.string()
    )
    return table.set_column(table.column_names.index(FILE), FILE, names.take(uris.indices))


def _as_written(written: Mapping[str, pa.Field], table: pa.Table) -> pa.Table:
    return periods.as_starts(
        table.cast(pa.schema(written.get(field.name, field) for field in table.schema))
    )


def _whole_files(base: str, rows: Iterable[Any]) -> Iterator[Opened]:
    for path, content in rows:
        yield Opened(_below(base, path), 0, chunks_of(pa.BufferReader(content), path))


def _joined_lines(base: str, encoding: str, batches: Iterable[pa.RecordBatch]) -> Iterator[Opened]:
    """Put files back together from the lines into which Spark has unpacked and cut them."""

    def chunks(lines: Iterator[bytes]) -> Iterator[bytes]:
        held = bytearray(next(lines))
        width = newline_width(encoding, bytes(held[:2]))
        size = 0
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
