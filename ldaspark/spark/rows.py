"""Every input row, tokenised and accounted for."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, BinaryType, DataType, MapType, StringType, StructType

from ldaspark.errors import InputError
from ldaspark.formats.decoding import decode
from ldaspark.formats.records import BROKEN, SKIPPED, UNREADABLE, find_column, find_columns, plain
from ldaspark.settings import MAX_DOC_TOKENS, InputSettings
from ldaspark.spark import sources
from ldaspark.spark.batches import cached, column, with_columns
from ldaspark.spark.parsing import FILE, FLAW, OFFSET, REASON
from ldaspark.spark.session import parallelism
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import END, Tokenizer, pack

log = logging.getLogger(__name__)

OK, NULL, EMPTY, NO_WORDS = "ok", "null_text", "empty_text", "no_known_words"
_ROW = "_ldaspark_row"


class Rows(NamedTuple):
    """`frame` has doc_id, doc_hash (of the raw text), status, packed tokens, and kept_0, kept_1..."""

    frame: DataFrame
    kept: list[str]  # the input's names for the kept columns
    text_columns: list[str]
    as_given: bool  # the input was tokens
    report: dict[str, int]
    n_with_tokens: int


def load(
    spark: SparkSession,
    data: sources.Data,
    settings: InputSettings,
    rules: TextRules,
    stack: ExitStack,
    also_keep: dict[str, str] | None = None,
) -> Rows:
    """`also_keep` maps flags to further columns to keep. `stack` frees what is cached."""
    also_keep = also_keep or {}
    named = [*settings.text_column, settings.tokens_column or "tokens", settings.id_column or "id"]
    frame, few_files = sources.read(
        spark, data, settings, [*named, *settings.keep_columns, *also_keep.values()]
    )
    names = [name for name in frame.columns if name not in (FILE, OFFSET, FLAW, REASON)]
    content, text_columns = _content(frame, names, settings)
    kept = find_columns(settings.keep_columns, names, "--keep-columns")
    kept += [find_column(name, names, flag) for flag, name in also_keep.items()]
    kept = list(dict.fromkeys(kept))
    has_ids = bool(settings.id_column) or "id" in map(plain, names)
    doc_id = sql.lit(0)
    if has_ids:
        id_name = find_column(settings.id_column or "id", names, "--id-column")
        if isinstance(frame.schema[id_name].dataType, MapType):
            raise InputError(f"The id column {id_name!r} is a map. Name another with --id-column.")
        doc_id = column(id_name)

    frame = frame.select(
        doc_id.alias("doc_id"),
        content.alias("content"),
        sql.xxhash64(content).alias("doc_hash"),
        *(column(name).alias(f"kept_{number}") for number, name in enumerate(kept)),
        *(FLAW, REASON, OFFSET),
        # Only numbering needs the file, and the name would otherwise be held for every row.
        (sql.lit("") if has_ids else sql.col(FILE)).alias(FILE),
        sql.monotonically_increasing_id().alias(_ROW),
    )
    if few_files:
        frame = frame.repartition(parallelism(spark), _ROW)
    added = {"tokens": BinaryType(), **dict.fromkeys(["status", FLAW, REASON], StringType())}
    frame = cached(
        with_columns(frame, added, _tokenising(rules, settings.encoding), ["content"]), stack
    )
    report, n_with_tokens = _account(frame, settings, has_ids)
    frame = frame.where(~sql.col(FLAW).eqNullSafe(SKIPPED))
    if not has_ids:
        frame = _numbered(frame, gaps=bool(report["skipped_lines"]))
    frame = frame.drop(FILE, OFFSET, FLAW, REASON, _ROW)
    return Rows(frame, kept, text_columns, not text_columns, report, n_with_tokens)


def _content(
    frame: DataFrame, names: Sequence[str], settings: InputSettings
) -> tuple[Column, list[str]]:
    """An array of tokens, or one of texts as bytes: Spark does not check that its strings are UTF-8."""
    default_text = "text_column" not in settings.model_fields_set
    tokens = settings.tokens_column
    if tokens and not default_text:
        raise InputError("--text-column and --tokens-column cannot go together. Drop one.")
    if not tokens and default_text and names and set(names) <= {"id", "tokens"}:
        tokens = "tokens"
    if tokens:
        name = find_column(tokens, names, "--tokens-column")
        kind: DataType = frame.schema[name].dataType
        if isinstance(kind, StringType):
            return sql.split(column(name), r"\s+"), []
        if not isinstance(kind, ArrayType) or isinstance(
            kind.elementType, ArrayType | MapType | StructType
        ):
            raise InputError(
                f"{name!r} holds {kind.simpleString()}, not tokens. See --tokens-column."
            )
        return column(name).cast("array<string>"), []
    found = find_columns(settings.text_column, names, "--text-column")
    texts = []
    for name in found:
        kind = frame.schema[name].dataType
        if kind.typeName() not in ("string", "binary", "void", "varchar", "char"):
            cure = "--tokens-column" if isinstance(kind, ArrayType) else "another --text-column"
            raise InputError(
                f"The column {name!r} holds {kind.simpleString()}, not text. Use {cure}."
            )
        # The flag says whether --encoding applies: a string column has been decoded already.
        raw = sql.lit(isinstance(kind, BinaryType))
        texts.append(sql.struct(column(name).cast("binary").alias("data"), raw.alias("raw")))
    return sql.array(*texts), found


@lru_cache(maxsize=1)
def _tokenizer(rules: TextRules) -> Tokenizer:
    """One a worker, so that what it remembers outlives a batch."""
    return Tokenizer(rules)


def _tokenising(rules: TextRules, encoding: str) -> Callable[[pa.RecordBatch], list[pa.Array]]:
    def tokenise(batch: pa.RecordBatch) -> list[pa.Array]:
        tokenizer, is_text = _tokenizer(rules), pa.types.is_struct(batch["content"].type.value_type)
        rows = []
        for content, flaw, reason in zip(
            *batch.select(["content", FLAW, REASON]).to_pydict().values(), strict=True
        ):
            try:
                tokens, status = (
                    _from_texts(content, tokenizer, encoding) if is_text else _from_tokens(content)
                )
            except InputError as error:
                tokens, status, flaw, reason = (
                    b"",
                    BROKEN,
                    UNREADABLE,
                    f"A row of the input: {error}",
                )
            if len(tokens) > MAX_DOC_TOKENS and tokens.count(END) > MAX_DOC_TOKENS:
                limit = (
                    f"A document has over {MAX_DOC_TOKENS:,} tokens, which is the limit. Split it."
                )
                tokens, flaw, reason = b"", UNREADABLE, limit
            rows.append((tokens, flaw or status, flaw, reason))
        packed, *others = zip(*rows, strict=True)
        return [pa.array(packed, pa.binary()), *(pa.array(part, pa.string()) for part in others)]

    return tokenise


def _from_tokens(tokens: list[str | None] | None) -> tuple[bytes, str]:
    packed = pack(tokens or ())
    return packed, OK if packed else NULL if tokens is None else EMPTY


def _from_texts(
    parts: list[dict[str, Any]], tokenizer: Tokenizer, encoding: str
) -> tuple[bytes, str]:
    texts = [
        decode(part["data"], encoding if part["raw"] else "utf-8")
        for part in parts
        if part["data"] is not None
    ]
    packed = b"".join(map(tokenizer, texts))
    if packed:
        return packed, OK
    if not texts:
        return packed, NULL
    return packed, NO_WORDS if "".join(texts).strip() else EMPTY


def _account(
    frame: DataFrame, settings: InputSettings, has_ids: bool
) -> tuple[dict[str, int], int]:
    flaw, sound = sql.col(FLAW), sql.col(FLAW).isNull()
    ids = sql.when(sound, sql.col("doc_id"))
    found = frame.agg(
        sql.count(sql.when(sound, 1)).alias("sound"),
        sql.count(sql.when(sql.col("status") == OK, 1)).alias("with_tokens"),
        *(sql.count(sql.when(flaw == kind, 1)).alias(kind) for kind in (SKIPPED, BROKEN)),
        *(
            sql.min(sql.when(flaw == kind, sql.col(REASON))).alias(f"why_{kind}")
            for kind in (BROKEN, UNREADABLE)
        ),
        sql.count(ids).alias("ids"),
        (sql.count_distinct(ids) if has_ids else sql.count(ids)).alias("distinct_ids"),
    ).collect()[0]
    if found.why_unreadable:
        raise InputError(found.why_unreadable)
    if found.broken > settings.max_bad_rows:
        raise InputError(
            f"{found.why_broken} Mend the file, or raise --max-bad-rows (now"
            f" {settings.max_bad_rows}) to skip and count such rows."
        )
    report = {
        "rows": found.sound + found.broken,
        "broken_rows": found.broken,
        "skipped_lines": found.skipped,
        "null_ids": found.sound - found.ids,
        "duplicate_ids": found.ids - found.distinct_ids,
    }
    for count, message in [
        (found.broken, f"rows are broken and get no topics, such as {found.why_broken}"),
        (found.skipped, "blank or title lines were skipped."),
        (report["null_ids"], "rows have a null id. Each keeps its own row."),
        (report["duplicate_ids"], "rows have a duplicate id. Each keeps its own row."),
    ]:
        if count:
            log.warning("%s %s", f"{count:,}", message)
    return report, found.with_tokens


def _numbered(frame: DataFrame, gaps: bool) -> DataFrame:
    """doc_id from 0, by file name and then position, however Spark split the files."""
    split = [FILE, OFFSET]
    if gaps:
        frame = frame.withColumn(
            _ROW, sql.row_number().over(Window.partitionBy(*split).orderBy(_ROW))
        )
    sizes = frame.groupBy(*split).agg(sql.count("*").alias("size"), sql.min(_ROW).alias("first"))
    ends = sql.sum("size").over(Window.partitionBy(sql.lit(0)).orderBy(*split))
    shifts = sizes.select(*split, (ends - sql.col("size") - sql.col("first")).alias("shift"))
    return (
        frame.join(shifts, split)
        .withColumn("doc_id", sql.col(_ROW) + sql.col("shift"))
        .drop("shift")
    )
