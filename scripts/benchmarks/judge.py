"""One evaluator for every system. It sees only φ, and shares no code with ldaspark's own."""

from typing import NamedTuple

import numpy as np
from corpora import Corpus
from scipy import optimize, sparse

_ALPHA_SUM = 5.0  # MALLET's default
_DOCUMENTS = 2500


class Quality(NamedTuple):
    perplexity: float
    npmi: float


class Judge:
    def __init__(self, corpus: Corpus) -> None:
        self._held_out = [doc for doc in corpus.held_out if len(doc) > 1][:_DOCUMENTS]
        docs = np.repeat(np.arange(len(corpus.train)), [len(doc) for doc in corpus.train])
        cells = np.ones(len(docs)), (docs, np.concatenate(corpus.train))
        shape = len(corpus.train), len(corpus.vocabulary)
        self._occurs = (sparse.csc_array(cells, shape=shape) > 0).astype(np.float64)

    def __call__(self, topic_word: np.ndarray) -> Quality:
        topic_word = topic_word / topic_word.sum(axis=1, keepdims=True)
        return Quality(self._perplexity(np.ascontiguousarray(topic_word.T)), self._npmi(topic_word))

    def _perplexity(self, phi: np.ndarray) -> float:
        """Document completion: θ by EM from the even tokens, and the odd ones scored."""
        n_topics, logs = phi.shape[1], []
        for doc in self._held_out:
            seen, theta = phi[doc[0::2]], np.full(n_topics, 1 / n_topics)
            for _ in range(50):
                theta = theta * (1 / (seen @ theta) @ seen) + _ALPHA_SUM / n_topics
                theta /= theta.sum()
            logs.append(np.log(phi[doc[1::2]] @ theta))
        return float(np.exp(-np.concatenate(logs).mean()))

    def _npmi(self, topic_word: np.ndarray) -> float:
        """Over each topic's top ten words, in the training documents."""
        scores, pairs = [], np.triu_indices(10, 1)
        for row in topic_word:
            top = self._occurs[:, np.argsort(-row, kind="stable")[:10]]
            joint = (top.T @ top).toarray() / top.shape[0] + 1e-12
            alone = np.diag(joint)
            scores.append((np.log(joint / np.outer(alone, alone)) / -np.log(joint))[pairs].mean())
        return float(np.mean(scores))


def recurrence(first: np.ndarray, second: np.ndarray) -> float:
    """The share of topics that, paired one to one, have six of their top ten words in common."""
    ours, theirs = (np.argsort(-each, axis=1, kind="stable")[:, :10] for each in (first, second))
    shared = np.array([[len(np.intersect1d(a, b)) for b in theirs] for a in ours])
    return float((shared[optimize.linear_sum_assignment(shared, maximize=True)] >= 6).mean())
