"""Each kernel's long-run frequencies against a posterior that is enumerated in full."""

import itertools
from collections import Counter
from functools import cache

import numpy as np
import planted
import pytest
from scipy import stats
from scipy.special import gammaln

from ldaspark.gibbs.kernels import dense, grouped, likelihood, sparse
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.kernels.draws import stream
from ldaspark.gibbs.kernels.tally import doc_topic_counts, word_delta
from ldaspark.gibbs.priors import DocumentPriors, Steer, annealed, classical, shape_of_priors
from ldaspark.gibbs.transposing import pack

SIX_TOKENS = [[0, 0, 1], [1, 2], [2]]
STEERS = [Steer(0.5, [0], 0.6), Steer(0.3), Steer(0.2, [1, 2], 0.9)]
CASES = {
    "annealed": (SIX_TOKENS, annealed(shape_of_priors(STEERS, 3), 6, 1.0, 0.7)),
    "two topics": (
        SIX_TOKENS,
        classical(shape_of_priors(STEERS[:2], 3), np.array([0.9, 0.3]), 0.2, 3),
    ),
    "excluded": (
        SIX_TOKENS,
        annealed(shape_of_priors([*STEERS[:2], Steer(1, (), 0, [1])], 3), 6, 1, 1),
    ),
    # More than one vector of topics, and no multiple of its width.
    "19 topics": (
        [[0, 1], [1]],
        annealed(shape_of_priors([Steer(1 + k % 5, [k % 2], 0.7) for k in range(19)], 2), 3, 3, 2),
    ),
}


def log_joint(shard, topics, priors, n_words):
    """The formula as it stands in the method, on dense tables."""
    beta = np.array([priors.word_beta(word) for word in range(n_words)])
    alpha = np.outer(
        shard.doc_lengths if priors.by_length else np.ones(len(shard.doc_lengths)), priors.alpha
    )
    n_wk, n_dk = np.zeros_like(beta), np.zeros_like(alpha)
    np.add.at(n_wk, (shard.token_words(), topics), 1)
    np.add.at(n_dk, (shard.docs, topics), 1)

    def polya(counts, prior):
        totals = gammaln(prior.sum(1)) - gammaln((counts + prior).sum(1))
        return totals.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()

    return polya(n_dk, alpha) + polya(n_wk.T, beta.T)


def plainly(kernel):
    """A kernel's sweep for documents that have no vectors."""

    def sweep(shard, counts, totals, priors, random):
        own = DocumentPriors.plain(priors, shard.doc_lengths)
        return kernel.sweep(shard, counts, totals, priors, own, random)

    return sweep


def p_value(case, sweep, draws=12_000):
    """Chi-squared, of one sweep from states drawn from the exact posterior, which it must keep.

    The draws are independent, so the test's own distribution holds. A sampler that never moved
    would keep the posterior too; `long_run_distance` rules that out.
    """
    _, states, exact, step = _setup(case, sweep)
    starts = np.random.default_rng(0).choice(len(states), draws, p=exact)
    seen = Counter(step(step(states[start], 2 * i), 2 * i + 1) for i, start in enumerate(starts))
    observed, expected = np.array([seen[state] for state in states]), exact * draws
    # States in order of probability are pooled, so that each cell expects about 60 draws or more.
    order = np.argsort(expected)
    cells = np.unique(np.cumsum(expected[order]) // 60, return_inverse=True)[1]
    return stats.chisquare(
        *(np.bincount(cells, each[order]) for each in (observed, expected))
    ).pvalue


def long_run_distance(case, sweep, sweeps=12_000):
    """The largest gap, in standard errors of batch means, in how often a token has a topic."""
    priors, states, exact, step = _setup(case, sweep)
    chain = [states[exact.argmax()]]
    for number in range(sweeps):
        chain.append(step(chain[-1], number))
    hot = np.eye(priors.n_topics)
    truth = np.tensordot(exact, hot[np.array(states)], 1)
    batches = hot[np.array(chain[1:])].reshape(40, -1, *truth.shape).mean(axis=1)
    return (
        abs(batches.mean(axis=0) - truth) / (batches.std(axis=0, ddof=1) / 40**0.5 + 1e-6)
    ).max()


@cache
def _setup(case, sweep):
    docs, priors = CASES[case]
    shard, n_words, n_topics = (
        pack(0, planted.documents(docs)),
        max(map(max, docs)) + 1,
        priors.n_topics,
    )
    states = list(itertools.product(range(n_topics), repeat=len(shard.docs)))
    exact = np.exp([log_joint(shard, np.array(state), priors, n_words) for state in states])

    @cache
    def counted(state):
        current = shard._replace(topics=np.array(state, np.uint8))
        counts = word_delta([], [current], n_words, n_topics)
        return current, counts, counts.totals(n_topics)

    def step(state, number):
        return tuple(sweep(*counted(state), priors, stream(7, number)).tolist())

    return priors, states, exact / exact.sum(), step


@pytest.mark.parametrize("kernel", [dense, sparse], ids=["dense", "sparse"])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_kernel_draws_from_the_posterior(case, kernel):
    assert p_value(case, plainly(kernel)) > 1e-3
    assert long_run_distance(case, plainly(kernel)) < 4.5


FAULTS = {
    "totals one too high": lambda s, c, totals, p, r: plainly(dense)(s, c, totals + 1, p, r),
    "alpha ignores length": lambda s, c, t, p, r: plainly(dense)(
        s, c, t, p._replace(by_length=False), r
    ),
    "no priority words": lambda s, c, t, p, r: plainly(sparse)(
        s, c, t, p._replace(special_beta=p.beta[p.special_topics]), r
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_the_same_test(fault):
    assert p_value("annealed", FAULTS[fault], 6000) < 1e-6


def test_a_sampler_that_never_moves_fails():
    assert long_run_distance("annealed", lambda shard, *_: shard.topics, 400) > 100


@pytest.mark.slow
def test_kernels_agree_where_lists_span_vectors_and_all_slots_are_open():
    """Too large to enumerate, so the two kernels' mean log-likelihoods are compared."""
    random = np.random.default_rng(1)
    docs = [random.integers(30, size=size).tolist() for size in [70, 50, *[4] * 20]]
    priors = annealed(shape_of_priors([Steer(1 + k % 3) for k in range(40)], 30), 200, 1.0, 1.0)
    means = []
    for kernel in (dense, sparse):
        shard, logs = pack(0, planted.documents(docs))._replace(topics=np.zeros(200, np.uint8)), []
        for number in range(4200):
            counts = word_delta([], [shard], 30, 40)
            shard = shard._replace(
                topics=plainly(kernel)(shard, counts, counts.totals(40), priors, stream(number))
            )
            logs.append(log_joint(shard, shard.topics, priors, 30))
        means.append(np.reshape(logs[200:], (20, -1)).mean(axis=1))
    assert stats.ttest_ind(*means).pvalue > 1e-3


@pytest.mark.parametrize("case", CASES)
def test_likelihood_matches_the_formula(case):
    docs, priors = CASES[case]
    docs, n_words = [doc * 9 for doc in docs], max(map(max, docs)) + 1
    shard = pack(0, planted.documents(docs))
    shard = shard._replace(topics=(np.arange(len(shard.docs)) % 7 == 0).astype(np.uint8))
    table = planted.dense(word_delta([], [shard], n_words, priors.n_topics), priors.n_topics)
    counts = from_cells(*np.nonzero(table), table[table > 0], n_words)
    found = likelihood.words_part(counts, counts.totals(priors.n_topics), priors)
    found += likelihood.documents_part(
        doc_topic_counts(shard, priors.n_topics), shard.doc_lengths, priors
    )
    assert found == pytest.approx(log_joint(shard, shard.topics, priors, n_words))


@pytest.mark.parametrize("n_topics", [3, 19, 40])
def test_the_grouped_kernel_makes_lius_step(n_topics):
    """The first word's two copies in a document are drawn given the same counts, which are known."""
    random = np.random.default_rng(n_topics)
    steers = [Steer(1 + k % 3, [0] * (k == 1), 0.3) for k in range(n_topics)]
    priors = annealed(shape_of_priors(steers, 3), 60, 0.5, 0.5)
    n_docs = 40_000
    olds = [1, n_topics - 1]
    shard = pack(0, planted.documents([[0, 0, 1, 1, 1]] * n_docs))
    shard = shard._replace(topics=np.array(olds * n_docs + [1] * 3 * n_docs, np.uint8))
    table = random.integers(0, 4, (3, n_topics))
    table[:, olds] += 2
    counts = from_cells(*np.nonzero(table), table[table > 0], 3)
    totals = counts.totals(n_topics)
    drawn = plainly(grouped)(shard, counts, totals, priors, stream(1))[: 2 * n_docs].reshape(-1, 2)
    for old, topics in zip(olds, drawn.T, strict=True):
        own = np.eye(n_topics)[old]
        theta = np.bincount([*olds, 1, 1, 1], minlength=n_topics) - own + 5 * priors.alpha
        p = theta * (table[0] - own + priors.word_beta(0)) / (totals + priors.beta_totals)
        p /= p.sum()
        moves = p / np.maximum(1 - p, 1 - p[old]) * (1 - own)
        expected = (moves + own * (1 - moves.sum())) * n_docs
        seen = np.bincount(topics, minlength=n_topics)
        assert (np.abs(seen - expected) <= 4.5 * np.sqrt(expected + 1e-3)).all()
