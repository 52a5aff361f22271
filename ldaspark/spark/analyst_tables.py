"""The tables that are derived from doc_topics."""

import logging

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.model.topic_model import TopicModel
from ldaspark.spark.batches import column

log = logging.getLogger(__name__)

_LEAST_WEIGHT = 0.01
_TYPICAL = 10
_EXCERPT = 400


def _by_topic(frame: DataFrame, model: TopicModel) -> DataFrame:
    """Turn `position` into `topic` and `name`."""
    topics = list(zip(range(model.n_topics), model.topic_ids, model.names, strict=True))
    names = frame.sparkSession.createDataFrame(topics, "position int, topic int, name string")
    return frame.join(sql.broadcast(names), "position")


def _exploded(doc_topics: DataFrame, *columns: Column | str) -> DataFrame:
    return doc_topics.select(
        *columns, sql.posexplode("topic_distribution").alias("position", "weight")
    )


def weights(doc_topics: DataFrame, model: TopicModel) -> DataFrame:
    """The long form: weights of a hundredth or more, and always a document's largest."""
    long = _exploded(doc_topics, "doc_id", "top_weight")
    long = long.where(sql.col("weight") >= sql.least(sql.lit(_LEAST_WEIGHT), "top_weight"))
    return _by_topic(long, model).select("doc_id", "topic", "weight", "name")


def typical(doc_topics: DataFrame, text_columns: list[str]) -> DataFrame:
    """Of the documents that a topic leads. A few words can all fall in one topic, so length counts."""
    score = sql.col("top_weight") * sql.col("n_tokens") / (sql.col("n_tokens") + 20)
    text = (
        sql.concat_ws(" ", *map(column, text_columns))
        if text_columns
        else sql.lit(None).cast("string")
    )
    leaders = doc_topics.where("top_topic is not null").select(
        sql.col("top_topic").alias("topic"),
        sql.col("top_topic_name").alias("name"),
        "doc_id",
        sql.col("top_weight").alias("weight"),
        score.alias("score"),
        sql.substring(text, 1, _EXCERPT).alias("excerpt"),
    )
    rank = sql.row_number().over(Window.partitionBy("topic").orderBy(sql.desc("score"), "doc_id"))
    ranked = leaders.withColumn("rank", rank).where(sql.col("rank") <= _TYPICAL)
    return ranked.select("topic", "rank", "doc_id", "weight", "excerpt", "name").coalesce(1)


def period_of(dates: Column, period: str) -> Column:
    """Null where the value is no ISO date, nor eight digits."""
    text = sql.regexp_replace(sql.trim(dates.cast("string")), r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
    # Only the date as written counts, so that the session's time zone cannot move it.
    day = sql.try_to_timestamp(sql.regexp_extract(text, r"^\d{4}(-\d\d?){0,2}(?=$|[ T])", 0))
    return sql.date_trunc(period, day).cast("date")


def check_dates(frame: DataFrame, dates: Column, name: str) -> None:
    given = sql.trim(dates.cast("string")) != ""
    bad = sql.when(given & period_of(dates, "day").isNull(), dates.cast("string"))
    total, unread, example = frame.agg(
        sql.count(sql.when(given, 1)), sql.count(bad), sql.min(bad)
    ).collect()[0]
    message = f"{unread:,} values of --date-column {name!r} are not dates, such as {example!r}."
    if unread > total / 2:
        raise InputError(f"{message} Write them as 2026-12-31, or use --group-column.")
    if unread:
        log.warning("%s They count under a null period.", message)


def shares(doc_topics: DataFrame, model: TopicModel, key: Column, name: str) -> DataFrame:
    """Each topic's share of the tokens that have the same key."""
    # Whole millionths of a token sum the same in any order.
    tokens = sql.round(sql.col("weight") * sql.col("n_tokens") * 1e6).cast("long")
    long = _exploded(doc_topics, key.alias(name), "n_tokens")
    sums = long.groupBy(name, "position").agg(
        sql.sum(tokens).alias("part"), sql.count("*").alias("documents")
    )
    share = sql.col("part") / sql.sum("part").over(Window.partitionBy(name))
    return _by_topic(sums, model).select(name, "topic", share.alias("share"), "documents", "name")
