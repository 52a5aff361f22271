"""Interrupted runs."""

import logging
from contextlib import contextmanager

import numpy as np
import planted
import pytest

import ldaspark
from ldaspark import InputError
from ldaspark.storage.location import LocalLocation

SETTINGS = planted.SMALL


class InterruptionError(Exception):
    pass


@contextmanager
def at_sweep(sweep, action):
    """Call the action once, when that sweep is reported."""
    pending = [action]

    def watch(record):
        if pending and getattr(record, "progress", None) and record.progress.sweeps == sweep:
            pending.pop()()
        return True

    logger = logging.getLogger("ldaspark.steps.sample")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(watch)
    try:
        yield
    finally:
        logger.removeFilter(watch)
    assert not pending


def interrupt():
    raise InterruptionError


def assert_same(folder, trained):
    assert np.array_equal(ldaspark.load(folder).topic_word, ldaspark.load(trained).topic_word)
    for name, key, columns in [
        ("doc_topics", "doc_id", ["topic_distribution"]),
        ("trace", "iteration", ["log_likelihood"]),
    ]:
        ours, theirs = (
            LocalLocation(each / name).read_table().sort_by(key).select(columns)
            for each in (folder, trained)
        )
        assert ours.to_pylist() == theirs.to_pylist()


@pytest.mark.slow
def test_resuming_in_the_averaging_phase_past_a_torn_checkpoint(
    spark, trained, corpus_file, mounted, caplog
):
    caplog.set_level(logging.INFO, "ldaspark")
    (mounted / "corpus.parquet").write_bytes(corpus_file.read_bytes())
    data, output = "viewfs://tests/data/corpus.parquet", "viewfs://tests/data/resumed"
    with pytest.raises(InterruptionError), at_sweep(24, interrupt):
        ldaspark.train(spark, data, output, **SETTINGS, checkpoint_interval=23, engine="threads")
    with pytest.raises(InputError, match=r"--seed \(was 0\) changed"):
        ldaspark.train(spark, data, output, **SETTINGS, seed=1)
    with pytest.raises(InputError, match="the input changed"):
        ldaspark.train(spark, data, output, **SETTINGS, where="id != '005'")
    with pytest.raises(InterruptionError), at_sweep(29, interrupt):
        ldaspark.train(spark, data, output, **SETTINGS, checkpoint_interval=2)
    with pytest.raises(InputError, match="not a complete model"):
        ldaspark.load(output)
    older, newer = sorted((mounted / "resumed/_ldaspark/checkpoints").iterdir())
    assert (int(older.name), int(newer.name)) == (25, 27)
    max((newer / "shards").glob("part-*")).unlink()

    model = ldaspark.train(spark, data, output, **SETTINGS)
    assert "Resuming after sweep 25" in caplog.text
    assert np.array_equal(ldaspark.load(output).topic_word, model.topic_word)
    assert_same(mounted / "resumed", trained)
    assert not (mounted / "resumed/_ldaspark").exists()


def test_lost_shards_are_recovered_and_row_order_does_not_matter(
    spark, trained, corpus_file, tmp_path, caplog
):
    def lose_every_block():
        for rdd in spark.sparkContext._jsc.getPersistentRDDs().values():
            rdd.unpersist(True)

    shuffled = spark.read.parquet(str(corpus_file)).repartition(5, "text")
    with at_sweep(14, lose_every_block):
        ldaspark.train(spark, shuffled, tmp_path, **SETTINGS, checkpoint_interval=12)
    assert "Recovering" in caplog.text
    assert_same(tmp_path, trained)


@pytest.mark.parametrize("starts_on_spark", [True, False])
def test_either_backend_resumes_the_others_checkpoint(
    spark, trained, corpus_file, tmp_path, caplog, starts_on_spark
):
    caplog.set_level(logging.INFO, "ldaspark")
    first, second = (spark, None) if starts_on_spark else (None, spark)
    with pytest.raises(InterruptionError), at_sweep(26, interrupt):
        ldaspark.train(first, corpus_file, tmp_path, **SETTINGS, checkpoint_interval=25)
    ldaspark.train(second, corpus_file, tmp_path, **SETTINGS)
    assert "Resuming after sweep 25" in caplog.text
    assert_same(tmp_path, trained)


@pytest.mark.parametrize("as_frame", [False, True])
def test_an_input_that_changed_is_named_and_not_retried(
    spark, tmp_path, caplog, monkeypatch, as_frame
):
    """With a task a file there is no shuffle, whose files would have kept the old corpus."""
    monkeypatch.setattr("ldaspark.execution.layout._FILE_COST", 10**7)
    (folder := tmp_path / "input").mkdir()

    def write(seed):
        for name in "ab":
            (folder / name).write_text("\n".join(planted.texts(seed=seed)))

    def rewrite_and_lose_every_block():
        write(1)
        for rdd in spark.sparkContext._jsc.getPersistentRDDs().values():
            rdd.unpersist(True)

    write(0)
    data = spark.read.text(str(folder)).toDF("text") if as_frame else folder
    with (
        pytest.raises(InputError, match="gave other rows" if as_frame else "input changed"),
        at_sweep(3, rewrite_and_lose_every_block),
    ):
        ldaspark.train(spark, data, tmp_path / "model", format="lines", **SETTINGS)
    assert caplog.text.count("Recovering") == 1


def test_grouped_sweeps_resume_under_momentum_to_one_model_on_any_backend(
    either, corpus_file, tmp_path
):
    settings = SETTINGS | {"kernel": "grouped", "iterations": 16, "checkpoint_interval": 4}
    whole = ldaspark.train(None, corpus_file, tmp_path / "whole", **settings)
    exact = ldaspark.fit(corpus_file, **settings | {"kernel": "exact"})
    assert not np.array_equal(whole.topic_word, exact.topic_word)
    with at_sweep(6, interrupt), pytest.raises(InterruptionError):
        ldaspark.train(either, corpus_file, tmp_path / "resumed", **settings)
    assert list((tmp_path / "resumed").rglob("ahead"))
    ldaspark.train(None, corpus_file, tmp_path / "resumed", **settings)
    assert_same(tmp_path / "resumed", tmp_path / "whole")
