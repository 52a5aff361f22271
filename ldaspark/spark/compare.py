"""Two models compared, by their assignments and by their words."""

import logging
import os
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

from ldaspark.metrics.matching import match
from ldaspark.metrics.variation import shared_tokens, variation
from ldaspark.model import store
from ldaspark.model.folder import Place
from ldaspark.model.topic_model import TopicModel
from ldaspark.spark.batches import share, sum_arrays
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place, read_parquet

log = logging.getLogger(__name__)


def compare(
    spark: SparkSession, first: str | os.PathLike[str], second: str | os.PathLike[str]
) -> dict[str, Any]:
    """Variation of information over the tokens that two models share, and their topics paired."""
    with explained():
        folders = [store.resolve(place(spark, path)) for path in (first, second)]
        ours, theirs = map(store.load, folders)
        table = contingency(spark, folders, ours, theirs)
    shared = int(table.sum())
    if shared < max(ours.word_counts.sum(), theirs.word_counts.sum()):
        log.warning(
            f"The corpora differ: variation of information covers the {shared:,} tokens in both."
        )
    pairs = match(ours, theirs)
    matches = [
        {
            "first": ours.topic_ids[pair.first],
            "second": theirs.topic_ids[pair.second],
            "first_name": ours.names[pair.first],
            "second_name": theirs.names[pair.second],
            "similarity": pair.similarity,
        }
        for pair in pairs
    ]
    bits = variation(table)
    return (bits if shared else dict.fromkeys(bits)) | {
        "shared_tokens": shared,
        "mean_similarity": float(np.mean([pair.similarity for pair in pairs])),
        "matches": matches,
    }


def contingency(
    spark: SparkSession, folders: list[Place], ours: TopicModel, theirs: TopicModel
) -> NDArray[np.int64]:
    """Tokens by their topic in each model. Documents are paired by their text, and tokens by word."""
    shared = share(spark, (ours.encoder.ids(theirs.vocabulary), ours.topic_ids, theirs.topic_ids))
    shape = ours.n_topics, theirs.n_topics

    def side(folder: Place, name: str) -> DataFrame:
        copy = sql.row_number().over(Window.partitionBy("doc_hash").orderBy("doc_id", "topics"))
        tokens = (
            sql.col("word_ids").alias(f"{name}_words"),
            sql.col("topics").alias(f"{name}_topics"),
        )
        return read_parquet(spark, folder / "assignments").select(
            "doc_hash", copy.alias("copy"), *tokens
        )

    def count(batch: pa.RecordBatch) -> list[Any]:
        in_ours, *ids = shared()
        keys, topics = [], []
        for name, topic_ids in zip(("our", "their"), ids, strict=True):
            lists = batch[f"{name}_words"]
            words = lists.flatten().to_numpy()
            owners = pc.list_parent_indices(lists).to_numpy()
            keys.append((owners << 32) + (words if name == "our" else in_ours[words]))
            topics.append(np.searchsorted(topic_ids, batch[f"{name}_topics"].flatten().to_numpy()))
        left, right = shared_tokens(*keys)
        return [
            np.bincount(
                topics[0][left] * shape[1] + topics[1][right], minlength=shape[0] * shape[1]
            )
        ]

    pairs = side(folders[0], "our").join(
        side(folders[1], "their").hint("merge"), ["doc_hash", "copy"]
    )
    return sum_arrays(pairs, [shape], count)[0]
