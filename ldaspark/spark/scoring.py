"""The jobs that apply a model to documents. They need only DataFrames, so they run on Spark Connect."""

import logging
import os
from contextlib import ExitStack
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.model import store
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import EvaluateSettings, InferSettings, InputSettings
from ldaspark.spark import doc_topics, lexicon, measures, rows
from ldaspark.spark.batches import cached
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place, read_parquet
from ldaspark.spark.output import check_apart, claimed
from ldaspark.spark.sources import Data
from ldaspark.spark.versions import versions

log = logging.getLogger(__name__)

Model = TopicModel | str | os.PathLike[str]


def infer(
    spark: SparkSession,
    data: Data,
    model: Model,
    output: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> DataFrame:
    """The doc_topics table of new documents, also written to `output` if that is given.

    Without an output, the encoded rows stay cached for the result to be computed from.
    """
    chosen = InferSettings.of(settings)
    with explained(), ExitStack() as stack:
        model = _opened(spark, model)
        if output is None:
            loaded, frame, _ = _encoded(spark, data, model, chosen, ExitStack())
            return doc_topics.table(frame, model, loaded.kept)
        folder = place(spark, output)
        check_apart(spark, folder, data, chosen.format == "table")
        target = stack.enter_context(claimed(folder, "scores", chosen.overwrite))
        loaded, frame, account = _encoded(spark, data, model, chosen, stack)
        with target.staging() as staged:
            doc_topics.table(frame, model, loaded.kept).write.parquet((staged / "doc_topics").uri)
        manifest = {
            "ldaspark": "scores",
            "format_version": store.FORMAT_VERSION,
            "settings": chosen.model_dump(mode="json"),
            "model": {"finished": model.manifest.get("finished"), "topic_ids": model.topic_ids},
            "versions": versions(spark),
        }
        target.publish(manifest | account)
        return read_parquet(spark, folder / "doc_topics")


def evaluate(spark: SparkSession, data: Data, model: Model, **settings: Any) -> dict[str, Any]:
    """Perplexity, coherence, exclusivity and diversity, with the documents as held-out text."""
    chosen = EvaluateSettings.of(settings)
    with explained(), ExitStack() as stack:
        model = _opened(spark, model)
        _, frame, account = _encoded(spark, data, model, chosen, stack)
        if not account["known_tokens"]:
            raise InputError(
                "No row has a word that the model knows. Check --input and --text-column."
            )
        overall, by_topic = measures.measure(
            frame.withColumn("held_out", sql.lit(True)), model, chosen.particles
        )
    topics = [
        {"topic": topic, "name": name}
        | {measure: float(values[position]) for measure, values in by_topic.items()}
        for position, (topic, name) in enumerate(zip(model.topic_ids, model.names, strict=True))
    ]
    return overall | account | {"topics": topics}


def _opened(spark: SparkSession, model: Model) -> TopicModel:
    return model if isinstance(model, TopicModel) else store.load(place(spark, model))


def _encoded(
    spark: SparkSession, data: Data, model: TopicModel, settings: InputSettings, stack: ExitStack
) -> tuple[rows.Rows, DataFrame, dict[str, Any]]:
    with ExitStack() as until_encoded:
        loaded = rows.load(spark, data, settings, model.rules, until_encoded)
        frame = cached(lexicon.encode(loaded.frame, model.rules, model.vocabulary), stack)
        sums = sql.count("*"), sql.sum("n_tokens"), sql.sum("n_unknown")
        groups = sorted(frame.groupBy("status").agg(*sums).collect())
    statuses = {status: count for status, count, _, _ in groups}
    known, unknown = (sum(group[field] for group in groups) for field in (2, 3))
    log.info(
        f"{statuses.get(rows.OK, 0):,} of {loaded.report['rows']:,} rows can be scored;"
        f" {unknown:,} of {known + unknown:,} tokens are unknown to the model."
    )
    if unknown > known:
        log.warning("Most words are unknown to the model. Is this the right model and text column?")
    return (
        loaded,
        frame,
        {
            "input": loaded.report,
            "statuses": statuses,
            "known_tokens": known,
            "unknown_tokens": unknown,
        },
    )
