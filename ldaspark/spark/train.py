"""The training job."""

import logging
import os
from contextlib import ExitStack
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from ldaspark.formats.records import find_column
from ldaspark.model import steering, store
from ldaspark.model.folder import Place
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import TrainSettings, flag
from ldaspark.spark import analyst_tables, resources, runs
from ldaspark.spark.corpus import Corpus, prepare
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place, read_text
from ldaspark.spark.modelling import Modelling, Wishes
from ldaspark.spark.output import Output, check_apart, check_ours, locked
from ldaspark.spark.session import require_classic
from ldaspark.spark.sources import Data

log = logging.getLogger(__name__)


def train(
    spark: SparkSession, data: Data, output: str | os.PathLike[str], **settings: Any
) -> TopicModel:
    """Train on a DataFrame or a path, write the model folder, and return the model.

    The settings are the flags of `ldaspark train`, with underscores: `topics=100`.
    """
    chosen = TrainSettings.of(settings)
    require_classic(spark)
    with explained():
        given = place(spark, output)
        root, folder = (given, given / chosen.run) if chosen.run else (None, given)
        check_apart(spark, given, data, chosen.format == "table")
        if root:
            runs.check_root(root)
        check_ours(folder)
        with locked(given) as lock, ExitStack() as stack:
            target = Output(folder, "model", lock)
            if _is_done(target, chosen):
                model = store.load(folder)
            else:
                target.claim(chosen.overwrite)
                wishes = _wishes(spark, chosen, root)
                corpus = _corpus(spark, data, chosen, stack)
                if root:
                    runs.mark_root(root)
                model = Modelling(corpus, wishes, target).run()
            if root and chosen.run:
                runs.advance(root, chosen.run, chosen.keep_runs)
            return model


def dry_run(spark: SparkSession, data: Data, **settings: Any) -> dict[str, Any]:
    """What training would work on, and the memory that it would need."""
    chosen = TrainSettings.of(settings)
    require_classic(spark)
    with explained(), ExitStack() as stack:
        topics = _wishes(spark, chosen.model_copy(update={"previous": None}), None).topics
        corpus = _corpus(spark, data, chosen, stack)
        words, counts, _, _ = corpus.lexicon
        steering.steer(topics, corpus.rules, words)
        layout = resources.lay_out(spark, counts, chosen.topics, corpus.sharded.n_shards)
        resources.check(spark, layout, chosen.engine == "threads")
        return (
            corpus.rows.report
            | corpus.sizes()
            | {
                "statuses": corpus.sharded.statuses,
                "commonest_words": dict(zip(words[:30], counts[:30].tolist(), strict=True)),
                "memory_bytes": layout.needs._asdict(),
            }
        )


def _is_done(target: Output, settings: TrainSettings) -> bool:
    """Whether this very run finished before: in a root, or all but for its publication."""
    recovered = target.recover()
    manifest = store.manifest_of(target.folder) if settings.run else recovered
    if not manifest or settings.overwrite:
        return False
    given = settings.model_dump(mode="json", exclude_unset=True)
    changed = [
        flag(name) for name, value in given.items() if manifest["settings"].get(name) != value
    ]
    if changed and not settings.run:
        return False
    log.info("%s is already finished.", target.folder)
    if changed:
        log.warning(
            "It was trained with another %s. Add --overwrite to train it again.", ", ".join(changed)
        )
    return True


def _wishes(spark: SparkSession, settings: TrainSettings, root: Place | None) -> Wishes:
    entries, names, previous = [], {}, None
    if file := settings.topics_file:
        entries = steering.parse_topics(read_text(spark, file, "--topics-file"), file)
    if file := settings.names:
        names = steering.parse_names(read_text(spark, file, "--names"), file)
    if settings.previous:
        if folder := runs.previous_model(place(spark, settings.previous), root):
            previous = store.load(folder)
            log.info("Starting from %s.", folder)
        else:
            log.info("%s has no finished run yet, so this one starts cold.", settings.previous)
    return Wishes(settings, steering.lay_out(entries, settings), names, previous)


def _corpus(spark: SparkSession, data: Data, settings: TrainSettings, stack: ExitStack) -> Corpus:
    keys = {"--date-column": settings.date_column, "--group-column": settings.group_column}
    corpus = prepare(
        spark, data, settings, stack, {flag: name for flag, name in keys.items() if name}
    )
    if settings.date_column:
        kept = corpus.rows.kept
        dates = sql.col(f"kept_{kept.index(find_column(settings.date_column, kept, ''))}")
        analyst_tables.check_dates(corpus.sharded.documents, dates, settings.date_column)
    return corpus
