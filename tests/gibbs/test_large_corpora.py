"""The fast path, on a corpus that is small but is treated as a large one."""

import hashlib
import logging
import pickle

import numpy as np
import planted
import pytest
from pyspark.ml.linalg import Vectors
from sklearn.feature_extraction.text import CountVectorizer

import ldaspark
import ldaspark.ml
import ldaspark.sklearn
from ldaspark.gibbs import loop, schedule
from ldaspark.gibbs.kernels.counts import Compressed, Counts, from_cells

TEXTS = planted.texts(1200)
# A change of this hash is a change of the chain that large corpora get: say why.
PINNED = "8880c0ff0b9837dcb0f9f19bde1792941061f5e464577e81c8cbccc6a3fa0553"
PINNED_FOR_MANY_TOPICS = "fbad6104416e2003ca3a5bcd478cbd5935023051237ff53700cc8356ff39051c"


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(schedule, "_LARGE_CORPUS", 1000)
    monkeypatch.setattr(schedule, "_MIN_SAMPLE", 6000)
    monkeypatch.setattr(schedule, "_SAMPLE_TOKENS_PER_TOPIC", 500)
    monkeypatch.setattr(schedule, "_MIN_TOKENS_PER_TOPIC", 500)
    monkeypatch.setattr(schedule, "_SAMPLE_SWEEPS", (24, 16))
    monkeypatch.setattr(schedule, "_SAMPLE_TOKENS", 6000)
    monkeypatch.setattr(schedule, "_FULL_SWEEPS", (12, 12))
    monkeypatch.setattr(schedule, "_MANY_TOPICS_SAMPLE_SWEEPS", (16,) * 4)
    monkeypatch.setattr(schedule, "_MANY_TOPICS_FULL_SWEEPS", (12,) * 4)
    monkeypatch.setattr(schedule, "_COLD_SWEEPS", {False: (16, 16), True: (16, 16)})
    monkeypatch.setattr(schedule, "_COLD_SAMPLES", {False: (4, 4), True: (4, 4)})


@pytest.mark.parametrize("init", ["anchors", "random"])
def test_the_grouped_kernel_with_momentum_recovers_planted_topics(init):
    random = np.random.default_rng(0)
    phi = random.dirichlet(np.full(400, 0.03), 10)
    mixtures = random.dirichlet(np.full(10, 0.1), 2000) @ phi
    docs = [[f"w{word}" for word in random.choice(400, 60, p=mixture)] for mixture in mixtures]
    model = ldaspark.fit(docs, 10, kernel="grouped", init=init, shards=4, min_doc_count=1)
    known = phi[:, [int(word[1:]) for word in model.vocabulary]]
    overlaps = (np.sqrt(known) @ np.sqrt(model.topic_word).T).max(axis=1)
    assert np.sort(overlaps)[0 if init == "anchors" else 2] > 0.97


def test_last_nights_model_stands_for_the_sample(large, tmp_path):
    first = ldaspark.train(None, TEXTS[:1000], tmp_path / "first", topics=4)
    model = ldaspark.train(
        None, TEXTS[200:], tmp_path / "next", topics=4, previous=tmp_path / "first"
    )
    assert (model.manifest["sweeps_of_a_sample"], model.manifest["sweeps"]) == (0, 20)
    assert model.topic_ids == first.topic_ids
    assert planted.themes_of(model) == planted.themes_of(first)


def test_a_sample_first_gives_one_model_on_every_backend(large, either, tmp_path):
    model = ldaspark.train(either, TEXTS, tmp_path, topics=4, shards=3)
    assert (model.manifest["sweeps_of_a_sample"], model.manifest["settings"]["kernel"]) == (
        16,
        "grouped",
    )
    assert sorted(planted.themes_of(model)) == sorted(planted.FOUR)
    assert len(model.table("assignments")) == len(TEXTS)
    assert hashlib.sha256(model.topic_word.tobytes()).hexdigest() == PINNED
    assert model.digest == ldaspark.fit(TEXTS, 4, shards=3).digest
    assert ldaspark.fit(TEXTS, 4, iterations=6).manifest["sweeps"] == 6


def test_a_sample_that_is_little_of_its_corpus_goes_further(large, monkeypatch):
    monkeypatch.setattr(schedule, "_SAMPLE_TOKENS", 2000)
    model = ldaspark.fit(TEXTS, 4)
    assert model.manifest["sweeps_of_a_sample"] == 24
    assert model.manifest["settings"]["word_temperature_ratio"] == 4
    assert sorted(planted.themes_of(model)) == sorted(planted.FOUR)


@pytest.mark.parametrize(
    ("n_topics", "stopped", "resumed"), [(4, 8, 6), (4, 17, 15), (4, 20, 18), (300, 20, 18)]
)
def test_both_stages_resume(large, tmp_path, monkeypatch, caplog, n_topics, stopped, resumed):
    caplog.set_level(logging.INFO, "ldaspark")
    real = loop.Sampler._plan_round
    with monkeypatch.context() as patched:
        patched.setattr(
            loop.Sampler,
            "_plan_round",
            lambda self, state: real(self, state if state.sweeps < stopped else 1 / 0),
        )
        with pytest.raises(ZeroDivisionError):
            ldaspark.train(None, TEXTS, tmp_path, topics=n_topics, checkpoint_interval=3)
    model = ldaspark.train(None, TEXTS, tmp_path, topics=n_topics, checkpoint_interval=3)
    assert f"Resuming after sweep {resumed}." in caplog.text
    assert model.digest == ldaspark.fit(TEXTS, n_topics).digest


def test_a_corpus_of_copies_gets_the_exact_kernel(large):
    assert ldaspark.fit(TEXTS[:100] * 10, 4).manifest["settings"]["kernel"] == "exact"


def test_many_topics_give_one_model_on_every_backend(large, either, tmp_path):
    model = ldaspark.train(either, TEXTS, tmp_path, topics=600, shards=3)
    settings = model.manifest["settings"]
    assert (settings["kernel"], settings["word_temperature_ratio"]) == ("grouped", 4)
    assert model.manifest["sweeps_of_a_sample"] == 16
    assert set(planted.themes_of(model)) >= set(planted.FOUR)
    assert hashlib.sha256(model.topic_word.tobytes()).hexdigest() == PINNED_FOR_MANY_TOPICS


@pytest.mark.parametrize("given", [{"priors": "annealed"}, {"word_temperature_ratio": 1}])
def test_beta_is_hotter_only_where_it_is_left_to_us_and_then_learned(large, given):
    assert ldaspark.fit(TEXTS, 300, **given).manifest["settings"]["word_temperature_ratio"] == 1


def test_hundreds_of_planted_topics_are_recovered_as_well_as_by_the_exact_kernel():
    random = np.random.default_rng(0)
    phi = random.dirichlet(np.full(3000, 0.004), 260)
    mixtures = phi[random.integers(260, size=(6000, 2))].mean(axis=1)
    docs = [[f"w{word}" for word in random.choice(3000, 40, p=mixture)] for mixture in mixtures]

    def recovered(kernel):
        model = ldaspark.fit(docs, 260, kernel=kernel, iterations=40, shards=4, min_doc_count=1)
        known = phi[:, [int(word[1:]) for word in model.vocabulary]]
        return ((np.sqrt(known) @ np.sqrt(model.topic_word).T).max(axis=1) > 0.9).mean()

    assert recovered("grouped") > max(recovered("exact") - 0.03, 0.8)


@pytest.mark.parametrize("n_cells", [0, 5000])
@pytest.mark.parametrize("n_topics", [100, 3000])
@pytest.mark.parametrize("sent_as", [Counts, Compressed])
def test_counts_survive_the_network(sent_as, n_topics, n_cells):
    random = np.random.default_rng(0)
    words, topics = np.divmod(random.choice(200 * n_topics, n_cells, replace=False), n_topics)
    counts = from_cells(
        words, topics, random.zipf(1.8, n_cells) * random.choice([-1, 1], n_cells), 200
    )
    counts.values[:2] = [-(2**63), 2**63 - 1][:n_cells]
    received = pickle.loads(pickle.dumps(sent_as(*counts)))
    assert (type(received), received.equals(counts), received.topics.dtype) == (
        Counts,
        True,
        np.uint16,
    )


def test_the_drop_in_classes_train_as_the_job_does_unless_the_sweeps_are_set(large, spark):
    counts = CountVectorizer().fit_transform(TEXTS)
    frame = spark.createDataFrame([(Vectors.dense(row),) for row in counts.toarray()], ["features"])
    sweeps = [
        ldaspark.sklearn.LDA(4).fit(counts).n_iter_,
        ldaspark.ml.LDA(k=4).fit(frame)._trained.metadata.sweeps,
        ldaspark.sklearn.LDA(4, max_iter=5).fit(counts).n_iter_,
        ldaspark.ml.LDA(k=4, maxIter=5).fit(frame)._trained.metadata.sweeps,
    ]
    assert sweeps == [16 + 12, 16 + 12, 5, 5]
