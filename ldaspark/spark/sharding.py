"""Documents into token-balanced shards, by their content alone."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

from ldaspark.errors import InputError
from ldaspark.gibbs.shard import Documents, Shard, default_shards, doc_type, pack, topic_type
from ldaspark.settings import MAX_SHARD_TOKENS
from ldaspark.spark.rows import OK

_SHARD_ROW = "number int, " + ", ".join(f"{name} binary" for name in Shard._fields[1:])


class Sharded(NamedTuple):
    """`documents` has a `shard` for each training row, and null for the others."""

    documents: DataFrame
    n_shards: int
    n_docs: int
    n_tokens: int
    statuses: dict[str, int]
    fingerprint: str  # of all rows' ids and tokens, whatever their order

    def placed(self) -> DataFrame:
        """The training rows, with their `position` in their shard."""
        order = Window.partitionBy("shard").orderBy("key", "words", "doc_id")
        training = self.documents.where("shard is not null")
        return training.withColumn("position", sql.row_number().over(order) - 1)

    def shard_rows(self) -> DataFrame:
        training = self.documents.where("shard is not null").select("shard", "key", "words")
        ordered = training.repartition("shard").sortWithinPartitions("shard", "key", "words")
        return ordered.drop("key").mapInArrow(_pack, _SHARD_ROW)


def assign(encoded: DataFrame, wanted: int | None) -> Sharded:
    """`encoded` is cached, with doc_id, key, status, held_out, words and n_tokens.

    Keys fall into a fixed number of buckets, and the driver deals out the buckets, largest first.
    """
    n_buckets = max(4096, 8 * (wanted or 0))
    training = (sql.col("status") == OK) & ~sql.col("held_out")
    bucket = sql.when(training, sql.pmod(sql.xxhash64("key"), sql.lit(n_buckets))).cast("int")
    digest = sql.xxhash64("key", sql.col("doc_id").cast("string")).cast("decimal(38, 0)")
    sums = sql.count("*"), sql.sum("n_tokens"), sql.sum(digest)
    groups = encoded.groupBy(bucket, "status").agg(*sums).collect()
    statuses: Counter[str] = Counter()
    for _, status, rows, _, _ in groups:
        statuses[status] += rows
    buckets = sorted(
        (-tokens, number, rows) for number, _, rows, tokens, _ in groups if number is not None
    )
    if not buckets:
        raise InputError("No document is left to train on. Check the input, and lower --holdout.")
    n_tokens = -sum(bucket[0] for bucket in buckets)
    n_shards = min(wanted or default_shards(n_tokens), len(buckets))
    loads, shard_of = [(0, shard) for shard in range(n_shards)], [0] * n_buckets
    for minus_tokens, number, _ in buckets:
        load, shard_of[number] = loads[0]
        heapq.heapreplace(loads, (load - minus_tokens, shard_of[number]))
    if max(loads)[0] > MAX_SHARD_TOKENS:
        raise InputError(
            f"A shard would pass the limit of {MAX_SHARD_TOKENS:,} tokens. Raise --shards."
        )
    # As one string: a literal array would take a call to the JVM for each element.
    table = sql.split(sql.lit(",".join(map(str, shard_of))), ",").cast("array<int>")
    return Sharded(
        encoded.withColumn("shard", table[bucket]),
        n_shards,
        sum(bucket[2] for bucket in buckets),
        n_tokens,
        dict(sorted(statuses.items())),
        f"{int(sum(group[4] for group in groups)) % 2**64:016x}",
    )


def _pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    for number, group in groupby(rows, itemgetter(0)):
        _, *arrays = _as_row(pack(number, Documents.from_bytes([words for _, words in group])))
        columns = [pa.array([number], pa.int32()), *(pa.array([data]) for data in arrays)]
        yield pa.record_batch(columns, list(Shard._fields))


def _as_row(shard: Shard) -> tuple[Any, ...]:
    return shard.number, *(array.tobytes() for array in shard[1:])


def to_frame(spark: SparkSession, shards: "RDD[Shard]") -> DataFrame:
    """One row a shard, and one column of raw bytes for each of its arrays."""
    return spark.createDataFrame(shards.map(_as_row), _SHARD_ROW, verifySchema=False)


def from_frame(frame: DataFrame, n_topics: int, partitions: int) -> "RDD[Shard]":
    def as_shard(row: Any) -> Shard:
        types: tuple[type[np.integer[Any]], ...] = (
            np.int32,
            np.int32,
            doc_type(len(row.doc_lengths) // 4),
            topic_type(n_topics),
            np.int32,
        )
        arrays: Any = (
            np.frombuffer(data, kind).copy() for data, kind in zip(row[1:], types, strict=True)
        )
        return Shard(row.number, *arrays)

    return frame.rdd.map(as_shard).keyBy(itemgetter(0)).partitionBy(partitions, int).values()
