"""Scores at many topics, which list a few topics for each document, against plain dense arithmetic."""

import numpy as np
import planted
import pytest

import ldaspark
from ldaspark.errors import InputError
from ldaspark.gibbs import fold_in, phi_cache
from ldaspark.gibbs.priors import Steer

TEXTS = planted.texts(600)


@pytest.fixture(scope="module")
def model():
    return ldaspark.fit(TEXTS, 520, iterations=12)


@pytest.fixture(scope="module")
def documents(model):
    return next(model.encoded([*TEXTS[:40], "unheard"]))[0]


def test_what_the_tables_take_from_the_mixtures_is_what_the_dense_ones_have(model, documents):
    listed = fold_in.sparse_mixtures(model.estimate, documents)
    theta = listed.dense()
    assert (listed.ends - listed.starts).max() < 100
    assert theta.sum(axis=1) == pytest.approx(1, abs=1e-12)

    among = np.arange(520) % 3 > 0
    positions, weights = listed.largest(3, among)
    assert np.array_equal(positions, np.argsort(-theta * among, axis=1, kind="stable")[:, :3])
    assert np.array_equal(weights, np.take_along_axis(theta, positions, 1))
    assert listed.weight_in(np.flatnonzero(among)) == pytest.approx(theta[:, among].sum(axis=1))

    least = np.geomspace(1e-6, 0.1, len(theta))
    rows, columns, found = listed.at_least(least)
    assert np.array_equal([rows, columns], np.nonzero(theta >= least[:, None]))
    assert np.array_equal(found, theta[rows, columns])

    targets = np.arange(520) % 8 - 1
    expected = np.column_stack([theta[:, targets == target].sum(axis=1) for target in range(7)])
    assert listed.summed(targets, 7).dense() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("most_cells", [0, 10**6], ids=["rows", "cells"])
def test_both_forms_of_phi_give_the_same_bits(model, documents, monkeypatch, most_cells):
    def scores():
        phi_cache.clear()
        listed = fold_in.sparse_mixtures(model.estimate, documents)
        logs = fold_in.log_probabilities(model.estimate, documents, listed)
        return listed.dense(), logs, fold_in.token_probabilities(model.estimate, documents, listed)

    usual = scores()
    monkeypatch.setattr(phi_cache, "_MAX_LOOKED_UP", most_cells)
    theta, logs, of_the_largest = scores()
    phi_cache.clear()
    assert all(map(np.array_equal, usual, (theta, logs, of_the_largest)))

    terms = theta[documents.owners()] * model.topic_word.T[documents.words]
    assert logs == pytest.approx(np.bincount(documents.owners(), np.log(terms.sum(1)), len(logs)))
    largest = np.argsort(-theta, axis=1, kind="stable")[documents.owners(), :4]
    assert of_the_largest == pytest.approx(np.take_along_axis(terms, largest, 1).sum(axis=1))


def test_distributions_are_left_out_unless_they_are_asked_for(model):
    assert model.table("doc_topics")["topic_distribution"].null_count == len(TEXTS)
    asked = ldaspark.fit(TEXTS, 520, iterations=12, distributions=True)
    rows = asked.table("doc_topics").sort_by("doc_id")
    assert np.array_equal(rows["topic_distribution"].to_pylist(), model.infer(TEXTS))
    assert rows["top_topic"] == model.table("doc_topics").sort_by("doc_id")["top_topic"]


def test_similar_needs_no_distributions(model):
    found = model.similar(TEXTS[7], 5)
    assert found.column_names[:2] == ["doc_id", "similarity"]
    listed = model.infer(TEXTS)
    listed[listed < np.minimum(listed.max(axis=1, keepdims=True), 0.01)] = 0
    roots = np.sqrt(listed / listed.sum(axis=1, keepdims=True))
    expected = roots @ roots[7]
    assert found["doc_id"].to_pylist() == np.argsort(-expected)[:5].tolist()
    assert found["similarity"].to_pylist() == pytest.approx(np.sort(expected)[::-1][:5])


def test_pyldavis_names_the_flag_that_it_needs(model):
    with pytest.raises(InputError, match="Train with --distributions"):
        ldaspark.pyldavis_arguments(str(model.folder))


@pytest.mark.parametrize("count", [1, 7, 48])
def test_ranked_words_are_those_of_the_dense_rows(count):
    steers = [Steer(1, [40, 3], 0.5, {0, 1, 2, 30}), Steer(excluded={5}), *[Steer()] * 28]
    own = planted.train(planted.texts(12), steers, topics=30, iterations=4)
    rows = np.array(list(own.topic_rows()))
    words, probabilities = own.ranked(count)
    assert np.array_equal(words, np.argsort(-rows, axis=1, kind="stable")[:, :count])
    assert np.array_equal(probabilities, np.take_along_axis(rows, words, 1))
