"""Learned priors: Minka's fixed-point updates on histograms of counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from ldaspark.gibbs.counts import Counts
from ldaspark.gibbs.priors import Priors, classical

_UPDATES = 20
_LIMITS = 1e-5, 1e4


def learn(unit: Priors, current: Priors, histogram: Counts, counts: Counts) -> Priors:
    """An asymmetric α and a symmetric β that fit the present state.

    `histogram` is `tally.doc_histogram`, summed over all shards.
    """
    n_topics, n_words = unit.n_topics, counts.n_rows
    sizes, is_length = histogram.rows(), histogram.topics == n_topics
    lengths, n_docs = sizes[is_length], histogram.values[is_length]
    sizes, topics, docs = (part[~is_length] for part in (sizes, *histogram[1:]))
    alpha = current.alpha * (np.average(lengths, weights=n_docs) if current.by_length else 1)
    for _ in range(_UPDATES):
        gains = np.bincount(topics, docs * _digamma_gap(alpha[topics], sizes), n_topics)
        cost = (n_docs * _digamma_gap(alpha.sum(), lengths)).sum()
        alpha = np.clip(alpha * gains / cost, *_LIMITS)

    # Priority words would drag β up, so the ordinary cells alone decide it.
    values = counts.values
    if len(unit.special_words):
        special = unit.special_words * n_topics + unit.special_topics
        values = values[~np.isin(counts.rows() * n_topics + counts.topics, special)]
    values, n_cells = np.unique(values, return_counts=True)
    totals = counts.totals(n_topics)
    beta = current.beta_totals.mean() / n_words
    for _ in range(_UPDATES):
        gain = (n_cells * _digamma_gap(beta, values)).sum()
        beta = np.clip(
            beta * gain / (n_words * _digamma_gap(beta * n_words, totals).sum()), *_LIMITS
        )
    return classical(unit, _rounded(alpha), float(_rounded(beta)), n_words)


def _digamma_gap(mass: Any, counts: NDArray[Any]) -> Any:
    return digamma(mass + counts) - digamma(mass)


def _rounded(values: Any) -> NDArray[np.float64]:
    """Without the last bits, in which one machine's digamma may differ from another's."""
    return np.asarray(values, np.float32).astype(np.float64)
