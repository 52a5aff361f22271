"""From a path, a table or a DataFrame to the user's rows, filtered."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.settings import InputSettings
from ldaspark.spark import parsing
from ldaspark.spark.batches import column
from ldaspark.spark.hadoop import check_visible, literal, place
from ldaspark.spark.parsing import FILE, FLAW, OFFSET, REASON
from ldaspark.spark.session import parallelism

Data = DataFrame | str | os.PathLike[str]

_EXTENSIONS = {
    **dict.fromkeys(["parquet", "pq", "parq"], "parquet"),
    **dict.fromkeys(["jsonl", "ndjson"], "jsonl"),
    **dict.fromkeys(["tsv", "tab"], "tsv"),
    **dict.fromkeys(["ldac", "lda-c"], "ldac"),
    **dict.fromkeys(["txt", "text", "md", "html", "htm"], "text"),
    **{name: name for name in ("orc", "csv", "json", "uci", "mallet")},
}
_PATTERN = r"[*?\[{]"


class Source(NamedTuple):
    frame: DataFrame  # the user's columns, then FILE, OFFSET, FLAW and REASON
    few_files: bool  # too few to keep every core busy


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def read(spark: SparkSession, data: Data, settings: InputSettings, named: Sequence[str]) -> Source:
    """`named` are the columns that the job will ask for."""
    few_files = False
    if isinstance(data, str | os.PathLike) and settings.format != "table":
        frame, n_files = _read_files(spark, os.fspath(data), settings, named)
        few_files = n_files < parallelism(spark)
    else:
        given = _table(spark, os.fspath(data)) if isinstance(data, str | os.PathLike) else data
        if not hasattr(given, "mapInArrow"):
            raise InputError(
                f"The input is a {type(data).__name__}. Pass a Spark DataFrame or a path."
            )
        # The filter goes first: Spark would not push it below the partition id.
        frame = _filtered(given, settings.where).withColumns(
            {FILE: sql.lit(""), OFFSET: sql.spark_partition_id().cast("long")}
        )
    if FLAW not in frame.columns:
        frame = frame.withColumns(dict.fromkeys([FLAW, REASON], sql.lit(None).cast("string")))
    return Source(_filtered(frame, settings.where), few_files)


def _table(spark: SparkSession, name: str) -> DataFrame:
    try:
        frame = spark.table(name)
        _ = frame.schema  # Spark Connect looks only now
    except (AnalysisException, ParseException):
        raise InputError(
            f"The catalog has no table {name!r}. Check the name; a Hive metastore needs"
            " spark.sql.catalogImplementation=hive."
        ) from None
    return frame


def _filtered(frame: DataFrame, where: str | None) -> DataFrame:
    """Broken rows have no values to test, and stay so that they are counted."""
    if not where:
        return frame
    try:
        kept = frame.where(
            sql.expr(where) | sql.col(FLAW).isNotNull() if FLAW in frame.columns else where
        )
        _ = kept.schema
    except (AnalysisException, ParseException) as error:
        reason = re.sub(r"\[[\w.]+\] |\s*SQLSTATE.*", "", str(error).strip().splitlines()[0])
        names = ", ".join(name for name in frame.columns if not name.startswith("_ldaspark"))
        reason = reason.split("Did you mean")[0].strip()
        raise InputError(
            f"--where {where!r} cannot be used: {reason} The columns are {names}."
        ) from None
    return kept


def _read_files(
    spark: SparkSession, path: str, settings: InputSettings, named: Sequence[str]
) -> tuple[DataFrame, int]:
    where = place(spark, path)
    is_pattern = not where.exists() and bool(re.search(_PATTERN, path))
    if not is_pattern and not where.exists():
        raise InputError(
            f"There is no input at {where}. Check the path; a table needs --format table."
        )
    address = where.uri if is_pattern else literal(where)
    base = re.split(_PATTERN, where.uri)[0].rsplit("/", 1)[0] if is_pattern else where.uri
    check_visible(spark, place(spark, f"{base}/") if is_pattern else where)
    try:
        listing = spark.read.load(address, "binaryFile", recursiveFileLookup=True)
        files = sorted(listing.inputFiles())
    except AnalysisException:
        files = []
    if not files:
        raise InputError(
            f"There are no files at {where}. Spark skips names that start with _ or a dot."
        )
    one_file = not is_pattern and not where.is_folder()
    kind = settings.format or _format_of(files, one_file)
    if kind == "text":
        base = base.rsplit("/", 1)[0] if one_file else base
        return parsing.whole_files(spark, listing, files, base, settings.encoding), len(files)

    # Spark reads folders named `key=value` as columns, but only if it does not recurse.
    depth = len(re.sub(r"^\w+:/+", "", base))
    partitioned = "=" in re.sub(r"^\w+:/+", "", unquote(files[0]))[depth:].rpartition("/")[0]
    reader = spark.read.option("recursiveFileLookup", not partitioned)
    if partitioned and is_pattern:
        reader = reader.option("basePath", base)
    columnar = kind in ("parquet", "orc")
    raw = reader.load(address, kind) if columnar else reader.text(address, lineSep="\n")
    origin = (
        sql.col("_metadata.file_path").alias(FILE),
        sql.col("_metadata.file_block_start").alias(OFFSET),
    )
    raw = raw.select(*map(column, raw.columns), *origin)
    if columnar:
        return raw, len(files)
    if partitioned and settings.where:
        try:  # so that other partitions are never opened
            _filtered(raw.drop("value"), settings.where)
            raw = raw.where(settings.where)
        except InputError:
            pass  # it needs the files' own columns, and is applied after parsing
    return parsing.parse_lines(spark, raw, kind, settings, named), len(files)


def _format_of(files: Sequence[str], one_file: bool) -> str:
    examples = {}
    for file in files:
        name = re.sub(r"\.(gz|bz2)$", "", PurePosixPath(unquote(file)).name.lower())
        kind = "uci" if name.startswith("docword.") else _EXTENSIONS.get(name.rpartition(".")[2])
        examples[kind] = PurePosixPath(unquote(file)).name
        if re.search(r"\.GZ$|\.Gz$", file) and kind != "text":
            raise InputError(
                f"Spark unpacks only files that end in .gz, not {examples[kind]!r}. Rename it."
            )
    if None in examples:
        raise InputError(
            f"The format of {examples[None]!r} is not clear from its name. Give --format, or a"
            " pattern such as 'folder/*.csv'; save a spreadsheet as CSV first."
        )
    if len(examples) > 1:
        raise InputError(
            f"The input mixes formats ({', '.join(map(repr, examples.values()))})."
            " Choose files with a pattern such as 'folder/*.csv', or give --format."
        )
    (kind,) = examples
    return "lines" if kind == "text" and one_file else str(kind)
