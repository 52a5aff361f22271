"""The grouped kernel for many topics, against posteriors that are enumerated in full."""

import itertools
from collections import Counter

import numpy as np
import planted
import pytest
from scipy import stats
from scipy.special import gammaln

from ldaspark.gibbs.kernels import grouped_sparse
from ldaspark.gibbs.kernels.counts import add, from_cells
from ldaspark.gibbs.kernels.draws import stream
from ldaspark.gibbs.kernels.tally import word_delta
from ldaspark.gibbs.priors import DocumentPriors, Steer, classical, shape_of_priors
from ldaspark.gibbs.transposing import pack

COPIES = 30_000  # of a document, each with words of its own, which are as many independent chains


class Chains:
    """Copies of one document, against counts that are never swept.

    A word that no other document has is exact under this kernel, if the topics' totals stand still.
    """

    def __init__(self, words, n_topics, steered=False, masses=None):
        random = np.random.default_rng(n_topics)
        self.words, self.n_topics = np.array(words), n_topics
        width = max(words) + 1
        self.n_words = COPIES * width
        self.table = random.integers(1, 4, (width, n_topics)) * (
            random.random((width, n_topics)) < 0.5
        )
        whole = np.tile(self.table, (COPIES, 1))
        self.carried = from_cells(*np.nonzero(whole), whole[whole > 0], self.n_words)
        firsts = list(range(0, self.n_words, width))
        steers = [Steer(1, firsts * (steered and k == 1), 0.8) for k in range(n_topics)]
        alpha = random.uniform(0.2, 3, n_topics) / n_topics
        self.priors = classical(shape_of_priors(steers, self.n_words), alpha, 0.3, self.n_words)
        self.totals = random.integers(0, 4 * self.n_words, n_topics)
        self.shard = pack(0, planted.documents((self.words + np.array(firsts)[:, None]).tolist()))
        self.own = DocumentPriors.plain(self.priors, self.shard.doc_lengths)
        self.alpha = alpha.copy()
        if masses:
            self.alpha[list(masses)] += list(masses.values())
            self.own = self.own._replace(
                topics=np.tile(np.array(list(masses), np.int32), (COPIES, 1)),
                masses=np.tile(np.array(list(masses.values()), np.float32), (COPIES, 1)),
            )
        self.states = np.array(list(itertools.product(range(n_topics), repeat=len(words))))
        exact = np.exp([self._log_joint(state) for state in self.states])
        self.exact = exact / exact.sum()

    def _log_joint(self, state):
        beta = self.table + [self.priors.word_beta(word) for word in range(len(self.table))]
        n_wk = np.zeros_like(beta)
        np.add.at(n_wk, (self.words, state), 1)
        of_words = (gammaln(n_wk + beta) - gammaln(beta)).sum()
        of_totals = np.log(self.totals + self.priors.beta_totals)[state].sum()
        return gammaln(n_wk.sum(axis=0) + self.alpha).sum() + of_words - of_totals

    def run(self, sweeps, fault=lambda chains: chains.priors):
        """Start every chain in the least likely state, and count the states in which they end."""
        topics = np.tile(self.states[self.exact.argmin()], COPIES).astype(np.uint16)
        for number in range(sweeps):
            shard = self.shard._replace(topics=topics)
            own_counts = word_delta([], [shard], self.n_words, self.n_topics)
            counts = add([self.carried, own_counts], self.n_topics)
            [topics] = grouped_sparse.sweep(
                [shard], counts, self.totals, fault(self), [self.own], [stream(3, number)]
            )
        seen = Counter(map(tuple, topics.reshape(COPIES, -1).tolist()))
        return np.array([seen[tuple(state)] for state in self.states.tolist()])

    def p_value(self, observed):
        """States in order of probability are pooled, so that each cell expects 60 chains or more."""
        expected = self.exact * COPIES
        order = np.argsort(expected)
        cells = np.unique(np.cumsum(expected[order]) // 60, return_inverse=True)[1]
        pooled = (np.bincount(cells, each[order]) for each in (observed, expected))
        return stats.chisquare(*pooled).pvalue


@pytest.mark.parametrize(
    "case",
    [
        {"words": [0, 1, 2, 3], "n_topics": 3},
        {"words": [0, 1, 2], "n_topics": 4, "steered": True},
        {"words": [0, 1, 2], "n_topics": 5, "masses": {1: 0.5, 4: 1.25}},
        # The masses fill two vectors of the list, so a token that takes another topic lengthens it.
        {"words": [0, 1], "n_topics": 40, "masses": dict.fromkeys(range(32), 1 / 64)},
    ],
    ids=["plain", "priority words", "evidence", "a list that grows"],
)
def test_the_chains_reach_the_posterior(case):
    chains = Chains(**case)
    assert chains.p_value(chains.run(30)) > 1e-3


def test_a_planted_fault_fails_the_same_test():
    chains = Chains([0, 1, 2, 3], 3)
    observed = chains.run(30, lambda own: own.priors._replace(alpha=1.15 * own.priors.alpha))
    assert chains.p_value(observed) < 1e-6


def test_copies_of_a_word_share_a_topic_about_as_often_as_they_should():
    """They are weighed together, which is approximate. Drawn blindly, they would mostly stay apart."""
    chains = Chains([0, 0, 1], 6)
    together = chains.states[:, 0] == chains.states[:, 1]
    seen = chains.run(30)[together].sum() / COPIES
    assert seen == pytest.approx(chains.exact[together].sum(), abs=0.05)


def test_shards_that_are_swept_together_get_the_topics_that_each_gets_alone():
    random = np.random.default_rng(0)
    shards = []
    for number, sizes in enumerate([[900, 3, 200], [1], [70] * 40]):
        docs = [(random.zipf(1.3, size) % 150).tolist() for size in sizes]
        shard = pack(number, planted.documents(docs))
        shards.append(shard._replace(topics=random.integers(300, size=sum(sizes), dtype=np.uint16)))
    priors = classical(shape_of_priors([Steer()] * 300, 150), np.full(300, 0.1), 0.01, 150)
    counts = word_delta([], shards, 150, 300)

    def swept(some):
        own = [DocumentPriors.plain(priors, shard.doc_lengths) for shard in some]
        streams = [stream(shard.number) for shard in some]
        return grouped_sparse.sweep(some, counts, counts.totals(300), priors, own, streams)

    together = swept(shards)
    assert [each.tolist() for each in together] == [swept([each])[0].tolist() for each in shards]
    assert (together[0] != shards[0].topics).mean() > 0.5
    assert max(each.max() for each in together) < 300
