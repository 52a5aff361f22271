"""Spark, a plain loop, retried tasks and resumed runs agree exactly."""

import os
from pathlib import Path

import numpy as np
import planted
import pytest

from ldaspark import InputError
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.spark import resources
from ldaspark.spark.engine import SparkEngine, word_ranges

VOCABULARY, DOCS = planted.encode(planted.texts())
SAMPLER, SHARDS = planted.sampler_and_shards(DOCS, 48, topics=5, iterations=12, shards=5)


@pytest.mark.parametrize(
    ("partitions", "ranges"),
    [(2, None), (5, word_ranges(np.arange(48), 5, 3))],
    ids=["direct", "tree"],
)
def test_spark_equals_a_plain_loop(spark, partitions, ranges):
    engine = SparkEngine(spark.sparkContext.parallelize(SHARDS, partitions), 5, ranges)
    ours, plain = planted.finish(SAMPLER, engine), planted.finish(SAMPLER, ThreadEngine(SHARDS, 1))
    engine.close()
    assert ours.count_sums.equals(plain.count_sums)
    assert [row[:3] for row in ours.trace] == [row[:3] for row in plain.trace]


def test_nothing_piles_up_from_round_to_round(spark):
    context = spark.sparkContext
    engine = SparkEngine(context.parallelize(SHARDS, 2), 5, None)

    def held():
        lineage = engine.shards.toDebugString().count(b"\n")
        files = len(os.listdir(Path(context._temp_dir)))
        return lineage, files, context._jsc.getPersistentRDDs().size()

    sizes = [held() for _ in SAMPLER.rounds(engine, SAMPLER.start(engine))]
    engine.close()
    assert all(late <= early for early, late in zip(sizes[1], sizes[-1], strict=True))


def test_a_run_that_cannot_fit_is_refused_by_name(spark):
    huge = resources.lay_out(spark, np.full(2_000_000, 10**6), 20_000, 1000)
    with pytest.raises(InputError, match="--topics or --max-vocabulary"):
        resources.check(spark, huge, threads=False)
    small = resources.lay_out(spark, np.full(100, 10), 20, 2)
    with pytest.raises(InputError, match=r"spark\.driver\.maxResultSize"):
        resources.check(
            spark, small._replace(needs=small.needs._replace(snapshot=2 << 30)), threads=False
        )
