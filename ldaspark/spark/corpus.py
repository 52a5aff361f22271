"""From the user's input to a corpus that is ready to train on."""

import logging
import time
from contextlib import ExitStack
from typing import Any, NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.settings import SelectSettings, TrainSettings, flag
from ldaspark.spark import lexicon, rows, sharding
from ldaspark.spark.batches import cached
from ldaspark.spark.hadoop import read_text
from ldaspark.spark.sources import Data
from ldaspark.text.languages import rules_for
from ldaspark.text.rules import TextRules

log = logging.getLogger(__name__)

_TEXT_ONLY = "stop_words", "stem", "phrases", "token_pattern"


class Corpus(NamedTuple):
    rows: rows.Rows
    rules: TextRules
    lexicon: lexicon.Lexicon
    sharded: sharding.Sharded
    seconds: float

    def sizes(self) -> dict[str, Any]:
        sharded = self.sharded
        return {
            "documents": sharded.n_docs,
            "held_out_documents": sharded.statuses[rows.OK] - sharded.n_docs,
            "tokens": sharded.n_tokens,
            "vocabulary": len(self.lexicon.words),
            "shards": sharded.n_shards,
            "phrases": len(self.rules.phrases),
            "pruning": self.lexicon.pruning,
            "fingerprint": sharded.fingerprint,
        }


def prepare(
    spark: SparkSession,
    data: Data,
    settings: TrainSettings | SelectSettings,
    stack: ExitStack,
    also_keep: dict[str, str] | None = None,
) -> Corpus:
    began = time.perf_counter()
    own_list = read_text(spark, settings.stop_words, "--stop-words") if settings.stop_words else ""
    rules = rules_for(settings, own_list)
    with ExitStack() as until_encoded:
        loaded = rows.load(spark, data, settings, rules, until_encoded, also_keep)
        if not loaded.n_with_tokens:
            raise InputError(
                f"The corpus is empty: none of its {loaded.report['rows']:,} rows has a word that is"
                " not a stop word. Check --input, --text-column, --where and --language."
            )
        if loaded.as_given:
            rules = TextRules(as_given=True)
            for name in filter(vars(settings).get, _TEXT_ONLY):
                log.warning("%s is ignored: tokens are taken as given.", flag(name))
        # By content, so that copies of a text fall on one side, and on the same side every night.
        key = sql.xxhash64("tokens")
        held_out = sql.pmod(key, sql.lit(1_000_000)) < round(settings.holdout * 1_000_000)
        frame = loaded.frame.withColumns(
            {"key": key, "held_out": held_out & (sql.col("status") == rows.OK)}
        )
        training, n_docs = frame.where("not held_out"), loaded.n_with_tokens
        if settings.holdout:
            n_docs = training.where(sql.col("status") == rows.OK).count()
        if settings.phrases and not loaded.as_given:
            rules = rules._replace(phrases=lexicon.find_phrases(training, rules))
        words = lexicon.build(training, n_docs, rules, settings)
        encoded = cached(lexicon.encode(frame, rules, words.words), stack)
        sharded = sharding.assign(encoded, settings.shards)

    total, usable = loaded.report["rows"], sharded.statuses[rows.OK]
    if usable < total / 2:
        log.warning(
            "Most rows end up empty (%s). Check --text-column, --language and --min-doc-count.",
            ", ".join(f"{count:,} {status}" for status, count in sharded.statuses.items()),
        )
    log.info(
        f"{sharded.n_docs:,} of {total:,} rows to train on: {sharded.n_tokens:,} tokens,"
        f" {len(words.words):,} words, {sharded.n_shards} shard{'s' * (sharded.n_shards > 1)}."
    )
    return Corpus(loaded, rules, words, sharded, time.perf_counter() - began)
