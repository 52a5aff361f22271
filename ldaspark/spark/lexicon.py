"""The vocabulary and the phrases of a corpus, counted on the executors."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import BinaryType, IntegerType

from ldaspark.errors import InputError
from ldaspark.settings import TextSettings
from ldaspark.spark.batches import cached, share, with_columns
from ldaspark.spark.rows import NO_WORDS, OK
from ldaspark.text import vocabulary
from ldaspark.text.languages import likely_language
from ldaspark.text.rules import TextRules

log = logging.getLogger(__name__)

_PHRASE_NPMI, _PHRASE_COUNT, _MAX_PHRASES = 0.5, 10, 50_000


class Lexicon(NamedTuple):
    """Words in order of id: the commonest first, ties broken by the word."""

    words: list[str]
    counts: NDArray[np.int64]
    doc_counts: NDArray[np.int64]
    pruning: dict[str, Any]


def _counted(
    frame: DataFrame,
    rules: TextRules,
    count: Callable[[vocabulary.Batch], pa.RecordBatch],
    schema: str,
) -> DataFrame:
    def each(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield count(vocabulary.unpack_batch(batch["tokens"].to_pylist(), rules))

    return frame.select("tokens").mapInArrow(each, schema)


def _word_counts(frame: DataFrame, rules: TextRules) -> DataFrame:
    schema = "term string, word string, count long, doc_count long"
    return _counted(frame, rules, lambda batch: vocabulary.word_counts(batch, rules), schema)


def find_phrases(frame: DataFrame, rules: TextRules) -> frozenset[tuple[str, str]]:
    """Neighbours that meet often, and far more often than chance: an NPMI of a half or more."""
    count = sql.sum("count").alias("count")
    with ExitStack() as stack:
        words = cached(_word_counts(frame, rules).groupBy("word").agg(count), stack)
        total = float(words.agg(count).collect()[0][0] or 1)
        pairs = _counted(
            frame, rules, vocabulary.pair_counts, "first string, second string, count long"
        )
        pairs = pairs.groupBy("first", "second").agg(count).where(sql.col("count") >= _PHRASE_COUNT)
        for side in ("first", "second"):
            pairs = pairs.join(words.toDF(side, f"n_{side}"), side)
        joint = sql.col("count") / total
        lift = joint * total * total / sql.col("n_first") / sql.col("n_second")
        strong = pairs.where(sql.log(lift) >= -_PHRASE_NPMI * sql.log(joint))
        best = strong.orderBy(sql.desc("count"), "first", "second").limit(_MAX_PHRASES)
        return frozenset(
            (first, second) for first, second in best.select("first", "second").collect()
        )


def build(frame: DataFrame, n_docs: int, rules: TextRules, settings: TextSettings) -> Lexicon:
    """`n_docs` is how many of the rows have tokens."""
    least = settings.min_doc_count or (1 if n_docs < 100 else 2 if n_docs < 1000 else 5)
    most = math.floor(settings.max_doc_fraction * n_docs + 1e-9)
    sums = sql.sum("count").alias("count"), sql.sum("doc_count").alias("doc_count")
    terms = _word_counts(frame, rules).groupBy("term", "word").agg(*sums)
    if rules.stemmer:
        commonest = sql.min(sql.struct(-sql.col("count"), "word"))["word"].alias("word")
        terms = terms.groupBy("term").agg(commonest, *sums)
    doc_count = sql.col("doc_count")
    fate = sql.when(doc_count < least, "rare").when(doc_count > most, "common").otherwise("kept")
    with ExitStack() as stack:
        terms = cached(terms.select("word", "count", "doc_count", fate.alias("fate")), stack)
        example = sql.min(sql.struct(-sql.col("count"), "word"))["word"]
        fates = {
            row[0]: row[1:]
            for row in terms.groupBy("fate").agg(sql.count("*"), sums[0], example).collect()
        }
        best = terms.where("fate = 'kept'").orderBy(sql.desc("count"), "word")
        rows = best.limit(settings.max_vocabulary).drop("fate").collect()
    if not rows:
        raise InputError(
            f"The vocabulary is empty: no word is in at least {least} and at most {most} of the"
            f" {n_docs:,} documents. Lower --min-doc-count, or raise --max-doc-fraction."
        )
    words, counts, doc_counts = zip(*rows, strict=True)
    n_kept, kept_tokens, _ = fates.pop("kept")
    pruning = {
        "min_doc_count": least,
        **{
            fate: dict(
                zip(("words", "tokens", "commonest"), fates.get(fate, (0, 0, None)), strict=True)
            )
            for fate in ("rare", "common")
        },
        "over_cap": {"words": n_kept - len(words), "tokens": kept_tokens - sum(counts)},
    }
    if (
        not rules.as_given
        and "none" not in settings.language
        and (code := likely_language(words[:30]))
    ):
        log.warning(
            "The commonest words (%s) look like stop words of another language. Try --language %s.",
            ", ".join(words[:6]),
            code,
        )
    return Lexicon(list(words), np.array(counts), np.array(doc_counts), pruning)


def encode(frame: DataFrame, rules: TextRules, words: list[str]) -> DataFrame:
    """Replace `tokens` by `words` (ids as int32 bytes), `n_tokens` and `n_unknown`."""
    encoder = share(frame.sparkSession, vocabulary.Encoder(rules, words))

    def ids(batch: pa.RecordBatch) -> list[pa.Array]:
        encoded, unknown = encoder()(batch["tokens"].to_pylist())
        return [pa.array(encoded, pa.binary()), pa.array(unknown, pa.int32())]

    frame = with_columns(
        frame, {"words": BinaryType(), "n_unknown": IntegerType()}, ids, ["tokens"]
    )
    n_tokens = sql.shiftright(sql.length("words"), 2)
    status = sql.when((sql.col("status") == OK) & (n_tokens == 0), NO_WORDS).otherwise(
        sql.col("status")
    )
    return frame.withColumns({"n_tokens": n_tokens, "status": status})
