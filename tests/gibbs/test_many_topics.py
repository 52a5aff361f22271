"""Models with thousands of topics: their start, and the memory that describing them takes."""

import tracemalloc

import numpy as np
import planted
import pytest

import ldaspark
from ldaspark.gibbs import anchors
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.model import matching


def test_topics_past_those_that_are_solved_for_start_inside_one_theme(monkeypatch):
    monkeypatch.setattr(anchors, "_SOLVED_TOPICS", 4)
    vocabulary, docs = planted.encode(planted.texts(800))
    sample = planted.documents(docs)
    steers = [*[Steer()] * 11, Steer(priority=[vocabulary.index("comet")], priority_share=0.5)]
    shape = shape_of_priors(steers, len(vocabulary))
    counts = planted.dense(anchors.start(sample, np.bincount(sample.words), shape).count_sums, 12)
    by_theme = np.array(
        [counts[[*map(vocabulary.index, planted.WORDS[name])]].sum(axis=0) for name in planted.FOUR]
    )
    assert counts.sum() == len(sample.words)
    assert (by_theme.max(axis=0) > 0.8 * by_theme.sum(axis=0)).all()
    assert planted.FOUR[by_theme[:, 11].argmax()] == "space"


def test_blocks_and_the_greedy_pairing_agree_with_the_whole_table(monkeypatch):
    first, second = (planted.train(planted.texts(seed=seed), topics=4) for seed in (0, 1))
    whole = matching.similarities(first, first) - np.eye(4)
    best = matching.match(first, second)
    monkeypatch.setattr(matching, "_BLOCK_CELLS", 12)
    monkeypatch.setattr(matching, "_MAX_EXACT_CELLS", 0)
    nearest = matching.nearest(first)
    assert nearest.positions.tolist() == whole.argmax(axis=1).tolist()
    assert nearest.similarities == pytest.approx(whole.max(axis=1))
    assert matching.match(first, second) == best


@pytest.mark.slow
def test_no_table_grows_with_the_square_of_the_topics():
    texts = ["apple pear plum", "comet star orbit", "cello drum harp"]
    ldaspark.fit(texts, 600, iterations=2)  # loads the kernels
    tracemalloc.start()
    ldaspark.fit(texts, 6000, iterations=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 6000**2 / 2
