"""Text files as DataFrames. Spark fetches raw lines, and `ldaspark.formats` decodes and parses them.

Spark's own CSV and JSON readers replace undecodable bytes in silence, and do not say where a row broke.
"""

import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from ldaspark.errors import InputError
from ldaspark.formats import corpus_files, delimited, json_records
from ldaspark.formats.decoding import decode, lines_of, newline_width
from ldaspark.formats.records import BROKEN, UNREADABLE, Flaw, Record, plain
from ldaspark.settings import InputSettings
from ldaspark.spark.batches import column, share
from ldaspark.spark.hadoop import read_text

# Columns that every source has beside the user's: where a row came from, and what is wrong with it.
FILE, OFFSET, FLAW, REASON = (
    "_ldaspark_file",
    "_ldaspark_offset",
    "_ldaspark_flaw",
    "_ldaspark_reason",
)

_SPLITTABLE = {"jsonl", "lines", "ldac", "mallet"}
_FIXED_COLUMNS = {
    "lines": {"text": "string"},
    "mallet": {"id": "string", "label": "string", "text": "string"},
    "ldac": {"tokens": "array<string>"},
    "uci": {"id": "bigint", "tokens": "array<string>"},
}
_ARROW_TYPES = {
    "string": pa.string(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "array<string>": pa.list_(pa.string()),
}
_BATCH = 2000


class _Reader(NamedTuple):
    parse: Callable[[Iterator[str]], Iterator[Record]]
    encoding: str
    max_bad_rows: int

    def records(
        self, batches: Iterable[pa.RecordBatch]
    ) -> Iterator[tuple[tuple[Any, ...], Record]]:
        """Each record after its origin: the file, the offset of its split, and partition values."""
        for origin, runs in groupby(_runs(batches), itemgetter(0)):
            bad_rows = 0
            try:
                for record in self.parse(lines_of(map(itemgetter(1), runs), self.encoding)):
                    yield origin, record
                    bad_rows += isinstance(record, Flaw) and record.kind == BROKEN
                    if bad_rows > self.max_bad_rows:
                        break
            except InputError as error:
                yield origin, Flaw(UNREADABLE, 0, str(error))


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[tuple[Any, ...], bytes]]:
    """Consecutive lines from one split of one file, joined."""
    for batch in batches:
        lines, first = batch.column(0).to_pylist(), 0
        for _, run in groupby(zip(batch[FILE].to_pylist(), batch[OFFSET].to_pylist(), strict=True)):
            end = first + sum(1 for _ in run)
            yield (
                tuple(part[first].as_py() for part in batch.columns[1:]),
                b"\n".join(lines[first:end]),
            )
            first = end


def _reason(origin: Sequence[Any], flaw: Flaw) -> str:
    file, offset, *_ = origin
    line = f", line {flaw.line}" if flaw.line and not offset else ""
    return f"{unquote(file).removeprefix('file://').removeprefix('file:')}{line}: {flaw.reason}"


def parse_lines(
    spark: SparkSession, raw: DataFrame, kind: str, settings: InputSettings, named: Sequence[str]
) -> DataFrame:
    """`raw` is Spark's text source. `named` are the columns that the job will ask for."""
    folders = [name for name in raw.columns if name not in ("value", FILE, OFFSET)]
    lines = raw.select(sql.col("value").cast("binary"), FILE, OFFSET, *map(column, folders))
    reader = _Reader(_parser(spark, kind, settings), settings.encoding, settings.max_bad_rows)
    opening = lines.where(sql.col(OFFSET) == 0)
    if kind not in _SPLITTABLE or newline_width(settings.encoding) > 1:
        # Spark splits files wherever it likes, but a quoted field can hold line breaks.
        numbered = lines.withColumn("_line", sql.monotonically_increasing_id())
        whole = numbered.repartition(FILE).sortWithinPartitions(FILE, OFFSET, "_line")
        lines = whole.drop("_line").withColumn(OFFSET, sql.lit(0).cast("long"))
    if kind in ("csv", "tsv"):
        columns = _header_columns(opening, kind, settings)
    else:
        columns = _FIXED_COLUMNS.get(kind) or _json_columns(lines, reader, settings, named)
    columns = {
        name: kind for name, kind in columns.items() if plain(name) not in map(plain, folders)
    }
    exact = len(set(map(plain, columns))) < len(columns)

    def convert(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        records = reader.records(batches)
        while chunk := list(islice(records, _BATCH)):
            rows = [
                {}
                if isinstance(row, Flaw)
                else row
                if exact
                else {plain(k): v for k, v in row.items()}
                for _, row in chunk
            ]
            arrays = []
            for name, kind in columns.items():
                key = name if exact else plain(name)
                values = [json_records.as_type(row.get(key), kind) for row in rows]
                arrays.append(pa.array(values, _ARROW_TYPES[kind]))
            flaws = [
                (r.kind, _reason(at, r)) if isinstance(r, Flaw) else (None, None) for at, r in chunk
            ]
            arrays += [pa.array(part, pa.string()) for part in zip(*flaws, strict=True)]
            file, offset, *values = zip(*(origin for origin, _ in chunk), strict=True)
            arrays += [pa.array(file, pa.string()), pa.array(offset, pa.int64())]
            arrays += [pa.array(part, pa.string()) for part in values]
            yield pa.record_batch(arrays, [f"c{number}" for number in range(len(arrays))])

    kinds = [*columns.values(), "string", "string", "string", "bigint", *["string"] * len(folders)]
    as_text = lines.withColumns({name: column(name).cast("string") for name in folders})
    schema = ", ".join(f"c{number} {kind}" for number, kind in enumerate(kinds))
    parsed = as_text.mapInArrow(convert, schema).toDF(
        *columns, FLAW, REASON, FILE, OFFSET, *folders
    )
    return parsed.withColumns(
        {name: column(name).cast(raw.schema[name].dataType) for name in folders}
    )


def _wanted(settings: InputSettings) -> Sequence[str]:
    return [settings.tokens_column] if settings.tokens_column else settings.text_column


def _delimiters(kind: str, settings: InputSettings) -> str:
    return settings.delimiter or ("\t,;|" if kind == "tsv" else ",;\t|")


def _parser(spark: SparkSession, kind: str, settings: InputSettings) -> Any:
    if kind in ("csv", "tsv"):
        options = {"wanted": _wanted(settings), "delimiters": _delimiters(kind, settings)}
        return partial(delimited.parse, quotes=settings.quotes, **options)  # type: ignore[arg-type]
    if kind in ("uci", "ldac"):
        file = settings.vocabulary_file
        lines = read_text(spark, file, "--vocabulary-file").rstrip().split("\n") if file else []
        words = share(spark, [line.strip() for line in lines])
        parse = corpus_files.parse_uci if kind == "uci" else corpus_files.parse_ldac
        return lambda lines: parse(lines, words())
    return {
        "json": json_records.parse,
        "jsonl": json_records.parse_lines,
        "lines": corpus_files.parse_lines,
        "mallet": corpus_files.parse_mallet,
    }[kind]


def _header_columns(opening: DataFrame, kind: str, settings: InputSettings) -> dict[str, str]:
    """The columns of one file. Each file is then read by its own header."""
    rows = opening.select("value", FILE).head(delimited.HEADER_WITHIN)
    if not rows:
        raise InputError("The input has no rows. Check --input and --where.")
    file = rows[0][FILE]
    try:
        pieces = (bytes(row.value) for row in rows if row[FILE] == file)
        lines = list(lines_of(pieces, settings.encoding))
        header = delimited.find_header(lines, _wanted(settings), _delimiters(kind, settings))
    except InputError as error:
        raise InputError(_reason((file, 0), Flaw(UNREADABLE, 0, str(error)))) from None
    return dict.fromkeys(filter(None, header.columns), "string")


def _json_columns(
    lines: DataFrame, reader: _Reader, settings: InputSettings, named: Sequence[str]
) -> dict[str, str]:
    """The types of the keys in use, and of a few others for error messages to list."""
    mentioned = plain(" ".join([*named, settings.where or ""]))

    def survey(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        found: set[tuple[str, str]] = set()
        flaw = None
        for origin, record in reader.records(batches):
            if not isinstance(record, Flaw):
                found.update(
                    (key, "" if value is None else json_records.spark_type(value))
                    for key, value in record.items()
                    if key and (len(found) < 30 or plain(key) in mentioned)
                )
            elif record.reason and (not flaw or record.kind == UNREADABLE):
                flaw = record.kind, _reason(origin, record)
        rows = [("", *pair) for pair in found] + ([(flaw[0], flaw[1], "")] if flaw else [])
        if rows:
            yield pa.record_batch(list(map(list, zip(*rows, strict=True))), ["flaw", "key", "kind"])

    found = lines.mapInArrow(survey, "flaw string, key string, kind string").distinct().collect()
    kinds: dict[str, set[str]] = {}
    for flaw, key, kind in sorted(found):
        if flaw == UNREADABLE or (flaw and not kinds):
            raise InputError(key)
        if not flaw:
            first_spelling = next((known for known in kinds if plain(known) == plain(key)), key)
            kinds.setdefault(first_spelling, set()).update(filter(None, [kind]))
    if not kinds:
        raise InputError("The input has no rows. Check --input and --where.")
    return {key: json_records.common_type(kinds[key]) for key in kinds}


def whole_files(
    spark: SparkSession, raw: DataFrame, files: Sequence[str], base: str, encoding: str
) -> DataFrame:
    """One document a file, whose id is its path below `base`. `raw` is Spark's binaryFile source."""
    # Spark gives no row for a file of no bytes, so the rows come from the list of files.
    listed = spark.createDataFrame([(_path_of(file),) for file in files], "path string")
    found = raw.select(sql.regexp_replace("path", "^file:/+", "file:/").alias("path"), "content")

    def convert(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows: list[tuple[Any, ...]] = []
            for path, content in zip(*batch.to_pydict().values(), strict=True):
                name = path.removeprefix(base).lstrip("/")
                try:
                    data = content or b""
                    data = gzip.decompress(data) if path.lower().endswith(".gz") else data
                    rows.append((name, decode(data, encoding), None, None, path))
                except (InputError, OSError, EOFError, zlib.error) as error:
                    rows.append(
                        (name, None, UNREADABLE, f"{path.removeprefix('file:')}: {error}", path)
                    )
            arrays = [pa.array(part, pa.string()) for part in zip(*rows, strict=True)]
            yield pa.record_batch(arrays, schema.names)

    schema = StructType()
    for name in ("id", "text", FLAW, REASON, FILE):
        schema.add(name, "string")
    texts = listed.join(found.hint("shuffle_hash"), "path", "left").mapInArrow(convert, schema)
    return texts.withColumn(OFFSET, sql.lit(0).cast("long"))


def _path_of(uri: str) -> str:
    return unquote(uri).replace("file:///", "file:/", 1)
