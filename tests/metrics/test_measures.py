import itertools
from dataclasses import replace

import numpy as np
import planted
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from scipy import stats
from sklearn.metrics import mutual_info_score

from ldaspark import InputError
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.cooccurrence import pair_counts
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.priors import Steer, classical, shape_of_priors
from ldaspark.metrics import coherence, perplexity
from ldaspark.metrics.variation import shared_tokens, variation
from ldaspark.model import matching


def estimate_of(table, alpha, beta=0.5):
    table = np.array(table)
    priors = classical(
        shape_of_priors([Steer()] * len(alpha), len(table)), np.array(alpha), beta, len(table)
    )
    return Estimate.of(from_cells(*np.nonzero(table), table[table > 0], len(table)), 1, priors)


@pytest.fixture(scope="module")
def model():
    return planted.train(planted.texts(), topics=4)


def test_completion_by_hand():
    """Word 0 proves topic 0, so θ = (1 + 1, 1) / 3, and word 1 has probability 1/3."""
    estimate = estimate_of([[100, 0], [0, 100]], [1.0, 1.0], beta=1e-6)
    tally = perplexity.completion(estimate, planted.documents([[0, 1], [0], []]))
    assert tally[0] == 1
    assert perplexity.perplexity(tally) == pytest.approx(3, rel=1e-4)


@pytest.mark.parametrize("doc", [[2], [0, 1], [0, 2, 1, 1], [1, 0, 0, 2, 1, 0]])
def test_left_to_right_against_enumeration(doc):
    alpha = np.array([0.6, 0.3, 0.9])
    estimate = estimate_of([[9, 1, 0], [0, 7, 2], [3, 0, 5]], alpha)
    phi, exact = estimate.rows(np.arange(3)), 0.0
    for topics in itertools.product(range(3), repeat=len(doc)):
        prior = [(topics[:i].count(k) + alpha[k]) / (i + alpha.sum()) for i, k in enumerate(topics)]
        exact += np.prod(prior) * np.prod(phi[doc, topics])
    # Each token's term has a standard error of under 0.4 / √particles: 0.005 for the sum.
    found = fold_in.left_to_right(estimate, planted.documents([doc]), 40_000)
    assert found[0] == pytest.approx(np.log(exact), abs=0.02)


def test_coherence_by_hand_and_never_nan():
    docs = planted.documents([[0, 1, 1, 4], [0, 1, 4], [0, 2, 4], [2, 4]])
    together = pair_counts(docs, np.array([[0, 1], [1, 2], [3, 0]]), 5)
    found = coherence.coherence(together, 4)
    assert found["npmi"] == pytest.approx([np.log(0.5 / (0.75 * 0.5)) / np.log(2), -1, -1])
    assert found["umass"] == pytest.approx(np.log([3 / 3, 1 / 2, 1 / 4]))
    assert coherence.coherence(np.full((1, 2, 2), 4), 4)["npmi"] == [1]
    assert np.isfinite(list(coherence.coherence(np.zeros((1, 2, 2), int), 0).values())).all()


def test_npmi_matches_gensim(model):
    texts = [text.split() for text in planted.texts()]
    together = pair_counts(
        planted.documents(planted.encode(planted.texts())[1]), coherence.top_words(model), 48
    )
    peer = CoherenceModel(
        topics=model.top_words(),
        texts=texts,
        dictionary=Dictionary(texts),
        coherence="c_npmi",
        window_size=99,
        processes=1,
    )
    assert coherence.coherence(together, len(texts))["npmi"] == pytest.approx(
        peer.get_coherence_per_topic(), abs=1e-6
    )


def test_exclusivity_and_diversity(model):
    phi, top = model.topic_word, coherence.top_words(model)
    expected = [(phi[k, top[k]] / phi[:, top[k]].sum(axis=0)).mean() for k in range(4)]
    assert coherence.exclusivity(model) == pytest.approx(expected)
    assert coherence.diversity(model) == 48 / 100


def test_variation_matches_scikit_learn_at_different_k():
    random = np.random.default_rng(0)
    first = random.integers(3, size=500)
    second = np.where(random.random(500) < 0.6, first, random.integers(5, size=500))
    found = variation(np.histogram2d(first, second, [range(4), range(6)])[0])
    entropies = [stats.entropy(np.bincount(each), base=2) for each in (first, second)]
    assert found["entropy_second"] == pytest.approx(entropies[1])
    assert found["variation_of_information"] == pytest.approx(
        sum(entropies) - 2 * mutual_info_score(first, second) / np.log(2)
    )


def test_variation_by_hand():
    assert variation(np.array([[0, 7], [3, 0]]))["variation_of_information"] == 0
    assert variation(np.ones((2, 2)))["variation_of_information"] == 2


def test_tokens_pair_by_word_and_copy():
    ours, theirs = shared_tokens(np.array([5, 5, 5, 7]), np.array([9, 5, 7, 5]))
    assert (ours.tolist(), theirs.tolist()) == ([0, 1, 3], [1, 3, 2])


def test_topics_match_across_corpora(model):
    other = planted.train(planted.texts(themes=("law", "sea", "fruit"), seed=4), topics=3)
    pairs = matching.match(model, other, at_least=0.6)
    themes = {(planted.themes_of(model)[a], planted.themes_of(other)[b]) for a, b, _ in pairs}
    assert themes == {("sea", "sea"), ("fruit", "fruit")}


def test_a_text_scores_the_same_alone_twice_and_in_any_batch(model, monkeypatch):
    texts = planted.texts(30, seed=2)
    together = model.infer([*texts, texts[3], "", None, "unheard"])
    assert np.array_equal(together[3], together[30])
    assert np.array_equal(together[3], model.infer([texts[3].upper()])[0])
    assert np.array_equal(together[3], model.infer([texts[3].split()])[0])
    assert np.isnan(together[31:]).all()
    assert [planted.themes_of(model)[k] for k in together[:4].argmax(axis=1)] == list(planted.FOUR)
    monkeypatch.setattr(fold_in, "_CELLS", 700)
    assert np.array_equal(together[:30], replace(model).infer(texts))
    assert model.infer([]).shape == (0, 4)
    with pytest.raises(InputError, match="list of texts"):
        model.infer("apple")


def test_phi_within_some_words_sums_to_one(model):
    words = np.arange(0, 48, 3)
    assert model.estimate.within(words).rows(words).sum(axis=0) == pytest.approx(1)


def test_shortlists_score_nearly_as_all_topics_do():
    """Past 256 topics, version 3 of the scoring chooses a text's topics from its words' shortlists."""
    random = np.random.default_rng(0)
    phi = random.dirichlet([0.01] * 2000, 400)
    estimate = estimate_of(np.rint(phi.T * 5000).astype(int), [0.01] * 400, beta=0.01)
    mixtures = random.dirichlet([0.01] * 400, 50)
    docs = planted.documents([random.choice(2000, 60, p=theta @ phi) for theta in mixtures])
    listed, whole = (
        fold_in.mixtures(estimate._replace(scoring=version), docs) for version in (3, 1)
    )
    assert 0 < np.abs(listed - whole).sum(axis=1).mean() < 0.15
