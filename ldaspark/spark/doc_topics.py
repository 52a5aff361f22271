"""Each document's topic mixture, and each token's topic."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, DoubleType, IntegerType, StringType

from ldaspark.formats.records import plain
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.counts import starts_of
from ldaspark.gibbs.shard import Documents, Shard
from ldaspark.gibbs.step import Sweep, samples
from ldaspark.gibbs.tally import doc_topic_counts
from ldaspark.model.topic_model import TopicModel
from ldaspark.spark.batches import cached, share, with_columns
from ldaspark.spark.sharding import Sharded

_CELLS = 1 << 21  # of θ in one Arrow batch
_SUM = np.dtype([("topic", "<u2"), ("count", "<f4")])
_ADDED = {
    "top_topic": IntegerType(),
    "topic_distribution": ArrayType(DoubleType()),
    "top_topic_name": StringType(),
    "top_weight": DoubleType(),
}
_COLUMNS = ["doc_id", "status", "n_tokens", *_ADDED, "held_out"]


def kept_name(name: str) -> str:
    """What an input column is called in doc_topics."""
    return f"input_{name}" if plain(name) in _COLUMNS else name


def sampled(
    sharded: Sharded,
    shards: "RDD[Shard]",
    task: Sweep,
    positions: NDArray[np.int64],
    stack: ExitStack,
) -> DataFrame:
    """The training rows, with `topics` (of their words, sorted) and `sums` (mean n_dk, sparse)."""
    spark = sharded.documents.sparkSession
    shared = share(spark, task)

    def by_document(shard: Shard) -> Iterator[tuple[Any, ...]]:
        sweep, n_topics = shared(), len(positions)
        counts = doc_topic_counts(
            shard, n_topics, *samples(shard, sweep, sweep.counts.totals(n_topics))
        )
        sums = np.empty(len(counts.topics), _SUM)
        sums["topic"], sums["count"] = positions[counts.topics], counts.values / sweep.sweeps
        topics = positions.astype("<u2")[shard.topics[np.argsort(shard.docs, kind="stable")]]
        spans = (
            pairwise(starts.tolist()) for starts in (starts_of(shard.doc_lengths), counts.starts)
        )
        for position, (tokens, cells) in enumerate(zip(*spans, strict=True)):
            yield (
                shard.number,
                position,
                topics[slice(*tokens)].tobytes(),
                sums[slice(*cells)].tobytes(),
            )

    schema = "shard int, position int, topics binary, sums binary"
    results = spark.createDataFrame(shards.flatMap(by_document), schema, verifySchema=False)
    # A broadcast join would take one side, which grows with the documents, through the driver.
    return cached(sharded.placed().join(results.hint("merge"), ["shard", "position"]), stack)


def assignments(training: DataFrame, model: TopicModel) -> DataFrame:
    ids = np.array(model.topic_ids, np.int32)

    def as_arrays(batch: pa.RecordBatch) -> list[pa.Array]:
        documents = Documents.from_bytes(batch["words"].to_pylist())
        words = np.sort(documents.owners() << 32 | documents.words).astype(np.int32)
        topics = ids[np.frombuffer(b"".join(batch["topics"].to_pylist()), "<u2")]
        return [pa.ListArray.from_arrays(documents.starts, values) for values in (words, topics)]

    added = dict.fromkeys(["word_ids", "topics"], ArrayType(IntegerType()))
    return with_columns(
        training.select("doc_id", "doc_hash", "words", "topics"), added, as_arrays, ["words"]
    )


def mixtures(batch: pa.RecordBatch, model: TopicModel) -> NDArray[np.float64]:
    """θ for each row: from its samples if it was trained on, and otherwise inferred."""
    priors = model.estimate.priors
    sums = batch["sums"].to_pylist() if "sums" in batch.schema.names else [None] * len(batch)
    trained = np.array([cells is not None for cells in sums], bool)
    words = batch["words"].to_pylist()
    lengths = np.array([len(ids) // 4 for ids in words])
    theta = priors.doc_scales(np.maximum(lengths, 1))[:, None] * priors.alpha
    cells = np.frombuffer(b"".join(filter(None, sums)), _SUM)
    rows = np.repeat(np.arange(len(sums)), [len(each or b"") // _SUM.itemsize for each in sums])
    theta[rows, cells["topic"]] += cells["count"]
    theta /= theta.sum(axis=1, keepdims=True)
    if len(others := np.flatnonzero(~trained & (lengths > 0))):
        theta[others] = fold_in.mixtures(
            model.estimate, Documents.from_bytes([words[i] for i in others])
        )
    return np.asarray(theta)


def table(frame: DataFrame, model: TopicModel, kept: Sequence[str]) -> DataFrame:
    """doc_topics, from encoded rows."""
    shared = share(frame.sparkSession, model)

    def describe(batch: pa.RecordBatch) -> list[pa.Array]:
        model, empty = shared(), batch["n_tokens"].to_numpy() == 0
        theta = mixtures(batch, model)
        top = pa.array(theta.argmax(axis=1), mask=empty)
        starts = starts_of(~empty * model.n_topics)
        return [
            pa.array(model.topic_ids, pa.int32()).take(top),
            pa.ListArray.from_arrays(starts, theta[~empty].ravel(), mask=pa.array(empty)),
            pa.array(model.names, pa.string()).take(top),
            pa.array(theta.max(axis=1), mask=empty),
        ]

    carried = [f"kept_{number}" for number in range(len(kept))]
    frame = frame.select(
        *(name for name in frame.columns if name in (*_COLUMNS, *carried, "words", "sums"))
    )
    frame = with_columns(frame, _ADDED, describe, ["words", "sums"], _CELLS // model.n_topics)
    renamed = (
        sql.col(ours).alias(kept_name(name)) for ours, name in zip(carried, kept, strict=True)
    )
    return frame.select(*(name for name in _COLUMNS if name in frame.columns), *renamed)
