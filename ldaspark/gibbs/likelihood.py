"""The joint log-likelihood, log P(z) + log P(w|z): two products of Pólya distributions."""

import math

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.counts import Counts
from ldaspark.gibbs.jit import inline, kernel
from ldaspark.gibbs.priors import Priors


def documents_part(doc_counts: Counts, doc_lengths: NDArray[np.int32], priors: Priors) -> float:
    """log P(z) of some documents."""
    return _documents_part(doc_counts, doc_lengths, priors.doc_scales(doc_lengths), priors.alpha)


@inline
def _log_rising(mass: float, count: int) -> float:
    """lnΓ(mass + count) − lnΓ(mass). For small counts, one logarithm is several times faster."""
    if count > 12:
        return math.lgamma(mass + count) - math.lgamma(mass)
    product = 1.0
    for step in range(count):
        product *= mass + step
    return math.log(product)


@kernel
def _documents_part(
    counts: Counts,
    lengths: NDArray[np.int32],
    scales: NDArray[np.float32],
    alpha: NDArray[np.float64],
) -> float:
    total = alpha_sum = 0.0
    for mass in alpha:
        alpha_sum += mass
    for doc in range(len(lengths)):
        total -= _log_rising(alpha_sum * scales[doc], lengths[doc])
        for cell in range(counts.starts[doc], counts.starts[doc + 1]):
            total += _log_rising(alpha[counts.topics[cell]] * scales[doc], counts.values[cell])
    return total


@kernel
def words_part(counts: Counts, totals: NDArray[np.int64], priors: Priors) -> float:
    """log P(w|z)."""
    total, special = 0.0, 0
    for topic in range(len(totals)):
        total -= _log_rising(priors.beta_totals[topic], totals[topic])
    for word in range(len(counts.starts) - 1):
        first = special
        while special < len(priors.special_words) and priors.special_words[special] == word:
            special += 1
        for cell in range(counts.starts[word], counts.starts[word + 1]):
            beta = priors.beta[counts.topics[cell]]
            for index in range(first, special):
                if priors.special_topics[index] == counts.topics[cell]:
                    beta = priors.special_beta[index]
            total += _log_rising(beta, counts.values[cell])
    return total
