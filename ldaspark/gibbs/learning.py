"""Learned priors: Minka's fixed-point updates on histograms of counts."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.priors import Priors, classical

_UPDATES = 20
_COUNTED = 1 << 16
_LIMITS = 1e-5, 1e4


def learn(prior_shape: Priors, current: Priors, histogram: Counts, counts: Counts) -> Priors:
    """Return an asymmetric α and a symmetric β that fit the present state.

    `histogram` is `tally.doc_histogram`, summed over all shards.
    """
    n_docs = histogram.values[histogram.topics == prior_shape.n_topics].sum()
    alpha = current.alpha * (counts.values.sum() / n_docs if current.by_length else 1)
    beta = fit_beta(current.beta_totals.mean() / counts.n_rows, counts, prior_shape)
    alpha = fit_alpha(alpha, histogram, keep_shape=bool(np.ptp(prior_shape.alpha) > 0))
    return classical(prior_shape, _rounded(alpha), float(_rounded(beta)), counts.n_rows)


def fit_alpha(
    alpha: NDArray[np.float64], histogram: Counts, keep_shape: bool = False
) -> NDArray[np.float64]:
    """Fit α to the histogram. With `keep_shape`, for proportions that the user set, only its sum."""
    sizes = histogram.rows()
    is_length = histogram.topics == len(alpha)
    lengths = sizes[is_length]
    n_docs = histogram.values[is_length]
    sizes, topics, docs = (part[~is_length] for part in (sizes, *histogram[1:]))
    for _ in range(_UPDATES):
        gains = np.bincount(topics, docs * _digamma_gap(alpha[topics], sizes), len(alpha))
        cost = (n_docs * _digamma_gap(alpha.sum(), lengths)).sum()
        if keep_shape:
            gains = np.full(len(alpha), (alpha * gains).sum() / alpha.sum())
        alpha = np.clip(alpha * gains / cost, *_LIMITS)
    return alpha


def fit_beta(beta: float, counts: Counts, prior_shape: Priors) -> float:
    n_words = counts.n_rows
    n_topics = prior_shape.n_topics
    values = counts.values
    if len(
        prior_shape.special_words
    ):  # priority words would drag β up, so the other cells decide it
        special = prior_shape.special_words * n_topics + prior_shape.special_topics
        values = values[~np.isin(counts.rows() * n_topics + counts.topics, special)]
    small = np.bincount(np.minimum(values, _COUNTED))[
        :_COUNTED
    ]  # several times quicker than a sort
    large, n_large = np.unique(values[values >= _COUNTED], return_counts=True)
    values = np.append(np.flatnonzero(small), large)
    n_cells = np.append(small[small > 0], n_large)
    totals = counts.totals(n_topics)
    for _ in range(_UPDATES):
        gain = (n_cells * _digamma_gap(beta, values)).sum()
        cost = n_words * _digamma_gap(beta * n_words, totals).sum()
        beta = np.clip(beta * gain / cost, *_LIMITS)
    return beta


def _digamma_gap(mass: float | NDArray[np.float64], counts: Integers) -> NDArray[np.float64]:
    return digamma(mass + counts) - digamma(mass)


def _rounded(values: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """Drop the last bits, in which one machine's digamma may differ from another's."""
    return np.asarray(values, np.float32).astype(np.float64)
