"""The model folder, and the jobs that read it."""

import json
import shutil

import numpy as np
import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from planted import table

import ldaspark
from ldaspark import InputError


def test_every_row_is_kept_with_a_status(trained):
    docs = table(trained, "doc_topics").sort_values("doc_id")
    assert docs.doc_id.tolist() == [f"{row:03d}" for row in range(243)]
    assert docs.status.tolist() == ["ok"] * 240 + ["null_text", "empty_text", "no_known_words"]
    assert docs[240:][["top_topic", "topic_distribution"]].isna().all(axis=None)
    scored = docs[:240]
    assert np.stack(scored.topic_distribution).sum(axis=1) == pytest.approx(1)
    assert scored.n_tokens.tolist() == [len(text.split()) for text in planted.texts()]
    themes = planted.themes_of(ldaspark.load(trained))
    assert [themes[int(topic)] for topic in scored.top_topic] == scored.input_status.tolist()
    assert 10 < scored.held_out.sum() < 40


def test_the_tables_agree_with_the_model(trained):
    model, topics, words = (
        ldaspark.load(trained),
        table(trained, "topics"),
        table(trained, "topic_words"),
    )
    assert topics.topic.tolist() == [0, 1, 2, 3]
    assert topics.share.sum() == pytest.approx(1)
    assert (topics.npmi > 0).all()
    ids = [model.vocabulary.index(word) for word in words.word]
    assert words.probability.to_numpy() == pytest.approx(model.topic_word[words.topic, ids])
    assert words[words["rank"] == 1].word.tolist() == [top[0] for top in topics.top_words]
    assignments = table(trained, "assignments")
    counts = np.bincount(np.concatenate(assignments.word_ids.tolist()))
    assert counts.tolist() == table(trained, "vocabulary")["count"].tolist()
    pairs = np.zeros((48, 4))
    np.add.at(
        pairs,
        tuple(np.concatenate(assignments[name].tolist()) for name in ("word_ids", "topics")),
        1,
    )
    assert pairs.argmax(axis=1).tolist() == model.topic_word.argmax(axis=0).tolist()
    assert table(trained, "trace").iteration.tolist() == list(range(1, 31))
    manifest = json.loads((trained / "manifest.json").read_text())
    assert manifest["corpus"]["tokens"] == counts.sum()
    assert 12 < manifest["measures"]["perplexity"] < 25
    assert sorted(path.name for path in trained.iterdir()) == sorted(
        [*manifest["tables"], "manifest.json"]
    )


def test_the_analysts_tables(trained):
    docs = table(trained, "doc_topics").dropna(subset="top_topic").set_index("doc_id")
    long = table(trained, "doc_topic_weights")
    assert len(long) == (np.stack(docs.topic_distribution) >= 0.01).sum()
    assert long.weight.tolist() == [
        docs.topic_distribution[d][k] for d, k in zip(long.doc_id, long.topic, strict=True)
    ]
    typical = table(trained, "typical_documents")
    assert len(typical) == 40
    assert typical.excerpt.tolist() == docs.text[typical.doc_id].tolist()
    assert typical.topic.tolist() == docs.top_topic[typical.doc_id].tolist()
    january = docs[docs.day == "2026-01-15"]
    found = (
        table(trained, "topics_over_time")
        .astype({"period": str})
        .query("period == '2026-01-01'")
        .sort_values("topic")
    )
    assert found.share.to_numpy() == pytest.approx(
        np.average(np.stack(january.topic_distribution), 0, january.n_tokens)
    )
    assert (table(trained, "topics_by_group").groupby("group").share.max() > 0.7).all()


def test_both_backends_write_the_same_tables_in_few_jobs(spark, trained, corpus_file, tmp_path):
    tracker = spark.sparkContext.statusTracker()
    spark.sparkContext.setJobGroup("counted", "")
    ldaspark.train(
        spark, corpus_file, tmp_path, **planted.SMALL, **planted.EXTRAS, checkpoint_interval=99
    )
    jobs = len(tracker.getJobIdsForGroup("counted"))
    spark.sparkContext.setJobGroup("others", "")
    assert 0 < jobs - planted.SMALL["iterations"] <= 12
    assert planted.contents(tmp_path) == planted.contents(trained)
    ours, theirs = (ldaspark.load(each).manifest for each in (tmp_path, trained))
    assert [ours[key] == theirs[key] for key in ("corpus", "measures", "checksums")] == [True] * 3


def test_a_text_gets_one_answer_from_training_infer_and_plain_python(
    either, trained, corpus_file, tmp_path
):
    ldaspark.infer(either, corpus_file, trained, tmp_path / "scores", keep_columns="text")
    scores = table(tmp_path / "scores", "doc_topics").sort_values("doc_id")
    assert scores.status.tolist()[239:] == ["ok", "null_text", "empty_text", "no_known_words"]
    theta = np.stack(scores.topic_distribution[:240])
    assert np.array_equal(theta, ldaspark.load(trained).infer(scores.text[:240]))
    sampled = np.stack(table(trained, "doc_topics").sort_values("doc_id").topic_distribution[:240])
    assert np.array_equal(theta, sampled)
    with pytest.raises(InputError, match="another job's output"):
        ldaspark.infer(either, corpus_file, trained, trained, overwrite=True)


def test_evaluate_counts_unknown_words(either, trained):
    texts = planted.texts(40, seed=9)
    found = ldaspark.evaluate(either, [f"{text} zebra" for text in texts], trained)
    assert (found["unknown_tokens"], found["known_tokens"]) == (40, len(" ".join(texts).split()))
    assert 12 < found["perplexity"] < 25
    assert found["left_to_right_perplexity"] == pytest.approx(found["perplexity"], rel=0.1)
    assert [topic["name"] for topic in found["topics"]] == ldaspark.load(trained).names


def test_select_and_compare(either, trained, corpus_file, tmp_path):
    found = ldaspark.select(
        either, corpus_file, tmp_path, topics=[2, 4], iterations=60, engine="threads"
    )
    two, four = found["candidates"]
    assert (found["recommended"], found["try_next"], four["recurrence"]) == (4, [6, 8], 1)
    sizes = [
        ldaspark.load(tmp_path / f"k4-seed{seed}").manifest["corpus"]["documents"]
        for seed in (0, 1)
    ]
    assert 0.8 < sizes[1] / sizes[0] < 0.97
    assert four["perplexity"] < two["perplexity"]
    assert four["variation_of_information"] < 0.6
    assert table(tmp_path, "selection").topics.tolist() == [2, 4]
    coarse = ldaspark.compare(either, trained, tmp_path / two["model"])
    assert coarse["entropy_first"] == pytest.approx(2, abs=0.05)
    assert 0.8 < coarse["variation_of_information"] < 2
    assert len(coarse["matches"]) == 2
    assert ldaspark.compare(either, trained, trained)["variation_of_information"] == 0


def test_one_document_fewer_than_shards_and_topics(either, tmp_path):
    frame = pa.table({"id": pa.array([7], pa.int32()), "text": ["apple pear apple"]})
    topics = tmp_path / "topics.json"
    topics.write_text('[{"name": "pears", "priority_words": ["pear"]}]')
    model = ldaspark.train(
        either,
        frame,
        tmp_path / "m",
        topics=300,
        shards=8,
        iterations=4,
        background=True,
        topics_file=topics,
    )
    assert model.topic_word.shape == (300, 2)
    assert model.names[:2] == ["background", "pears"]
    assert pq.read_table(tmp_path / "m/doc_topics").schema.field("doc_id").type == "int32"


@pytest.mark.dev
def test_pyldavis_with_topics_that_hold_no_token():
    pyldavis = pytest.importorskip("pyLDAvis")
    model = ldaspark.fit(["apple pear apple"], 30, iterations=4)
    arguments = ldaspark.pyldavis_arguments(model.folder.path)
    shown = pyldavis.prepare(**arguments, n_jobs=1, R=2, lambda_step=1)
    assert len(shown.topic_coordinates) == 30


@pytest.mark.dev
def test_pyldavis_with_empty_documents(trained):
    pyldavis = pytest.importorskip("pyLDAvis")
    arguments = ldaspark.pyldavis_arguments(trained)
    assert arguments["doc_topic_dists"].shape == (240, 4)
    shown = pyldavis.prepare(**arguments, sort_topics=False, n_jobs=1)
    assert shown.topic_coordinates.Freq.to_numpy() == pytest.approx(
        ldaspark.load(trained).shares * 100, abs=2
    )
    assert len(ldaspark.pyldavis_arguments(trained, 50)["doc_lengths"]) == 50


@pytest.mark.skipif(not shutil.which("mallet"), reason="MALLET is not installed")
def test_mallet_reads_the_state(command, trained, tmp_path):
    from benchmarks.mallet_tool import run_mallet

    assert (
        command("export-mallet", "--model", trained, "--output", tmp_path / "out").returncode == 0
    )
    data, keys = tmp_path / "data", tmp_path / "counts"
    run_mallet(
        "cc.mallet.classify.tui.Csv2Vectors",
        "--input",
        tmp_path / "out/corpus.txt",
        "--output",
        data,
        "--keep-sequence",
        "--preserve-case",
        "--token-regex",
        r"\S+",
    )
    run_mallet(
        "cc.mallet.topics.tui.TopicTrainer",
        "--input",
        data,
        "--input-state",
        tmp_path / "out/state.gz",
        "--num-topics",
        4,
        "--no-inference",
        "--word-topic-counts-file",
        keys,
    )
    model = ldaspark.load(trained)
    likeliest = {
        word: int(top.split(":")[0])
        for _, word, top, *_ in map(str.split, keys.read_text().splitlines())
    }
    assert likeliest == dict(zip(model.vocabulary, model.topic_word.argmax(axis=0), strict=True))


def test_dry_run(either, corpus_file):
    found = ldaspark.train(either, corpus_file, dry_run=True, topics=4, max_doc_fraction=0.3)
    assert found["vocabulary"] + found["pruning"]["common"]["words"] == 48
    assert found["rows"] == 243
    assert len(found["commonest_words"]) == min(30, found["vocabulary"])
    assert found["memory_bytes"]["shards"] > 3 * found["tokens"]
