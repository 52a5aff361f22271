"""The joint log-likelihood, log P(z) + log P(w|z): two products of Pólya distributions."""

import math

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.pool import on_threads
from ldaspark.gibbs.kernels.counts import Counts, row_ranges
from ldaspark.gibbs.priors import Priors

_RANGE_CELLS = 100_000


def documents_part(doc_counts: Counts, doc_lengths: NDArray[np.int32], priors: Priors) -> float:
    """Return log P(z) of some documents."""
    return _documents_part(doc_counts, doc_lengths, priors.doc_scales(doc_lengths), priors.alpha)


def words_part(
    counts: Counts, totals: NDArray[np.int64], priors: Priors, threads: int = 1
) -> float:
    """Return log P(w|z). The ranges that are summed depend on the counts, and not on the threads."""
    bounds = row_ranges(counts, min(len(counts.topics) // _RANGE_CELLS + 1, 64))
    specials = np.searchsorted(priors.special_words, bounds).tolist()
    parts = on_threads(
        lambda at: _cells_part(counts, priors, bounds[at], bounds[at + 1], specials[at]),
        range(len(bounds) - 1),
        threads,
    )
    pairs = zip(priors.beta_totals.tolist(), totals.tolist(), strict=True)
    return math.fsum(
        [*parts, *(math.lgamma(mass) - math.lgamma(mass + count) for mass, count in pairs)]
    )


@inline
def _log_rising(mass: float, count: int) -> float:
    """Return lnΓ(mass + count) − lnΓ(mass). For small counts, one logarithm is several times faster."""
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
def _cells_part(
    counts: Counts, priors: Priors, first_word: int, end_word: int, special: int
) -> float:
    total = 0.0
    for word in range(first_word, end_word):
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
