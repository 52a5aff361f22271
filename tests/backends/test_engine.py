"""Spark, a plain loop, retried tasks and resumed runs agree exactly."""

import os
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import planted
import pytest
from py4j.protocol import Py4JError
from pyspark import BarrierTaskContext

import ldaspark
from ldaspark import InputError
from ldaspark.backends.spark import failures, internals
from ldaspark.backends.spark.broadcasts import Snapshot, Transport
from ldaspark.backends.spark.engine import SparkEngine
from ldaspark.backends.spark.shared_counts import shared
from ldaspark.backends.spark.spark_backend import spark_backend
from ldaspark.errors import LdasparkError
from ldaspark.execution.layout import lay_out
from ldaspark.gibbs.kernels.packing import Packed
from ldaspark.gibbs.step import Sweep
from ldaspark.gibbs.threads import ThreadEngine

VOCABULARY, DOCS = planted.encode(planted.texts())
SAMPLER, SHARDS = planted.sampler_and_shards(DOCS, 48, topics=5, iterations=12, shards=5)
DIRECT = Transport(None, crosses_a_network=False, is_shared=False)


def in_partitions(spark, count):
    with spark_backend(spark) as backend:
        return backend.parallelize([SHARDS[first::count] for first in range(count)])


@pytest.mark.parametrize(
    ("partitions", "transport"),
    [
        (2, DIRECT),
        (5, Transport([0, 20, 30, 48], crosses_a_network=True, is_shared=False)),
        (5, Transport([0, 20, 20, 48], crosses_a_network=False, is_shared=True)),
    ],
    ids=["direct", "tree", "shared"],
)
def test_spark_equals_a_plain_loop(spark, partitions, transport):
    engine = SparkEngine(in_partitions(spark, partitions), 5, transport)
    ours, plain = planted.finish(SAMPLER, engine), planted.finish(SAMPLER, ThreadEngine(SHARDS, 1))
    engine.close()
    assert ours.count_sums.equals(plain.count_sums)
    assert [row[:3] for row in ours.trace] == [row[:3] for row in plain.trace]


def test_the_workers_of_an_executor_map_one_copy_of_the_snapshot(spark):
    counts = SAMPLER.start(ThreadEngine(SHARDS)).counts
    sweep = Sweep(0, 0, 1, counts, SAMPLER.prior_shape)
    context = spark.sparkContext
    snapshot = Snapshot.broadcast(context, sweep, Transport([0, 20, 48], True, is_shared=True))

    def look(_):
        with snapshot.task() as task:
            files = list(Path(snapshot.head._path).parent.glob("*.counts"))
            seen = os.getpid(), [each.stat().st_ino for each in files], task.counts.equals(counts)
            BarrierTaskContext.get().barrier()
        yield seen

    pids, inodes, agreeing = zip(
        *context.parallelize([0, 1], 2).barrier().mapPartitions(look).collect(), strict=True
    )
    assert (len(set(pids)), len(inodes[0]), inodes[0] == inodes[1]) == (2, 1, True)
    assert all(agreeing)
    assert not list(Path(context._temp_dir).glob("*.counts"))
    snapshot.destroy()


def test_a_shared_snapshot_is_unpacked_once_and_a_torn_one_again(tmp_path):
    counts = SAMPLER.start(ThreadEngine(SHARDS)).counts
    size = counts.n_rows, len(counts.topics)
    file = tmp_path / "counts"
    file.write_bytes(b"\xff" * sum(array.nbytes for array in counts))
    unread = [[Packed.of(counts, compress=False)]]
    with (
        shared(str(file), *size, unread.pop) as first,
        shared(str(file), *size, unread.pop) as second,
    ):
        assert first.equals(counts)
    assert second.equals(counts)
    assert not file.exists()


def test_nothing_piles_up_from_round_to_round(spark):
    context = spark.sparkContext
    engine = SparkEngine(in_partitions(spark, 2), 5, DIRECT)

    def held():
        lineage = engine.state().rdd.toDebugString().count(b"\n")
        files = len(os.listdir(Path(context._temp_dir)))
        return lineage, files, context._jsc.getPersistentRDDs().size()

    sizes = [held() for _ in SAMPLER.rounds(engine, SAMPLER.start(engine))]
    engine.close()
    assert all(late <= early for early, late in zip(sizes[1], sizes[-1], strict=True))


def test_a_dataset_is_computed_in_advance_and_only_once(spark, tmp_path):
    def leave_a_mark(number):
        with (tmp_path / str(number)).open("a") as marks:
            marks.write(".")
        return number

    others = set(spark._jsc.getPersistentRDDs())
    with spark_backend(spark) as backend:
        get = backend.in_advance(lambda: backend.parallelize([[0], [1]]).map(leave_a_mark))
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        assert len(list(tmp_path.iterdir())) == 2
        assert get().collect() == [0, 1]
    assert [file.read_text() for file in tmp_path.iterdir()] == [".", "."]
    assert set(spark._jsc.getPersistentRDDs()) <= others


def test_a_run_that_cannot_fit_is_refused_by_name(spark):
    huge = lay_out(2, np.full(2_000_000, 10**6), 20_000, np.full(1000, 2 * 10**9))
    small = lay_out(2, np.full(100, 10), 20, np.full(2, 500))
    with spark_backend(spark) as backend:
        with pytest.raises(InputError, match="--topics or --max-vocabulary"):
            backend.check_fits(huge)
        with pytest.raises(InputError, match=r"spark\.driver\.maxResultSize"):
            backend.check_fits(small._replace(needs=small.needs._replace(snapshot=2 << 30)))


def test_idle_cores_are_pointed_out(caplog):
    lay_out(8, np.full(100, 10**4), 20, np.full(2, 500_000))
    assert not caplog.text
    lay_out(8, np.full(100, 10**5), 20, np.full(2, 5_000_000))
    assert "8 cores but shards for only 2" in caplog.text


def test_scoring_again_and_again_leaves_nothing_behind(spark, trained):
    context, frame = (
        spark.sparkContext,
        spark.createDataFrame([("apple plum",), ("star",)], ["text"]),
    )

    def held_after_scoring():
        assert [row.doc_id for row in ldaspark.infer(spark, frame, trained).collect()] == [0, 1]
        return len(os.listdir(context._temp_dir)), context._jsc.getPersistentRDDs().size()

    assert held_after_scoring() == held_after_scoring() == held_after_scoring()


def test_the_plain_paths_of_the_tricks_give_the_same_chain(spark, monkeypatch):
    monkeypatch.setattr(internals, "RDD", None)
    monkeypatch.setattr(internals, "pickled_singly", lambda rdd: rdd)
    monkeypatch.setattr(internals, "compute", lambda rdd: rdd.count())
    with closing(SparkEngine(in_partitions(spark, 2), 5, DIRECT)) as engine:
        ours = planted.finish(SAMPLER, engine)
    assert ours.count_sums.equals(planted.finish(SAMPLER, ThreadEngine(SHARDS)).count_sums)


def test_later_rounds_store_only_the_topics(spark):
    def stored():
        return {each.id(): each.memSize() for each in spark._jsc.sc().getRDDStorageInfo()}

    others = set(spark._jsc.getPersistentRDDs())
    with closing(SparkEngine(in_partitions(spark, 2), 5, DIRECT)) as engine:
        planted.finish(SAMPLER, engine)
        tokens, topics = sorted(set(spark._jsc.getPersistentRDDs()) - others)
        assert stored()[topics] < stored()[tokens] / 2
        assert sorted(shard.number for shard in engine.state().collect()) == [0, 1, 2, 3, 4]
    assert set(spark._jsc.getPersistentRDDs()) <= others


@pytest.mark.parametrize(("shard_bytes", "is_on_disk"), [(10**6, False), (10**11, True)])
def test_shards_that_outgrow_a_local_heap_stay_off_it(spark, shard_bytes, is_on_disk):
    layout = lay_out(2, np.ones(48, np.int64), 5, np.ones(5, np.int64))
    layout = layout._replace(needs=layout.needs._replace(shards=shard_bytes))
    others = set(spark._jsc.getPersistentRDDs())
    with (
        spark_backend(spark) as backend,
        closing(backend.engine(in_partitions(spark, 2), layout, replicate=False)) as engine,
    ):
        ours = planted.finish(SAMPLER, engine)
        stored = [each for each in spark._jsc.sc().getRDDStorageInfo() if each.id() not in others]
        assert {each.memSize() == 0 for each in stored} == {is_on_disk}
    assert ours.count_sums.equals(planted.finish(SAMPLER, ThreadEngine(SHARDS)).count_sums)


def test_a_jvm_that_ends_in_mid_job_is_explained_and_not_retried():
    error = Py4JError("SparkException: Job 194 cancelled because SparkContext was shut down")
    assert failures.is_hopeless(error)
    with pytest.raises(LdasparkError, match=r"larger spark\.driver\.memory"), failures.explained():
        raise error


@pytest.mark.slow
def test_large_items_are_shuffled_whole_in_small_records(spark):
    def large(number):
        return number % 2, np.full(12_000_000, number, np.uint8)

    with spark_backend(spark) as backend:
        shuffled = backend.parallelize([[0, 1, 2, 3], [4, 6]]).map(large).shuffle(2)
        sums = shuffled.map_partitions(lambda items: [sorted(item.mean() for item in items)])
        assert sums.collect() == [[0, 2, 4, 6], [1, 3]]
        records = shuffled.rdd.prev._jrdd.collect()
        assert max(map(len, records)) < 12_000_000
