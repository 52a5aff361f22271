"""Each topic's likeliest words, from the sparse counts."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.priors import Priors

Floats = NDArray[np.float64]


def likeliest_words(
    counts: Counts, samples: int, priors: Priors, mass: Floats, count: int
) -> tuple[NDArray[np.int64], Floats]:
    """Return each topic's likeliest word ids, ties going to the lower id, and their φ."""
    words = np.zeros((priors.n_topics, count), np.int64)
    phi = np.full(words.shape, -1.0)
    # Past so many words, a topic has enough with its plain β, and only a cell of its own can add one.
    n_first = count + np.bincount(priors.special_topics).max(initial=0)
    is_whole = np.arange(counts.n_rows) < n_first
    is_whole[priors.special_words] = True
    if count:
        _rank(counts, samples, priors, mass, is_whole, priors.beta.copy(), words, phi)
    return words, phi


@inline
def _offer(words: NDArray[np.int64], phi: Floats, topic: int, word: int, value: float) -> None:
    """Put a word into a topic's descending list, after those that are as likely."""
    at = words.shape[1] - 1
    if value > phi[topic, at]:
        while at and value > phi[topic, at - 1]:
            phi[topic, at] = phi[topic, at - 1]
            words[topic, at] = words[topic, at - 1]
            at -= 1
        phi[topic, at] = value
        words[topic, at] = word


@kernel
def _rank(
    counts: Counts,
    samples: int,
    priors: Priors,
    mass: Floats,
    is_whole: NDArray[np.bool_],
    row: Floats,
    words: NDArray[np.int64],
    phi: Floats,
) -> None:
    special = 0
    for word in range(len(is_whole)):
        cells = range(counts.starts[word], counts.starts[word + 1])
        if not is_whole[word]:
            for cell in cells:
                own = counts.topics[cell]
                value = (priors.beta[own] + counts.values[cell] / samples) / mass[own]
                _offer(words, phi, own, word, value)
            continue
        for topic in range(len(row)):
            row[topic] = priors.beta[topic]
        while special < len(priors.special_words) and priors.special_words[special] == word:
            row[priors.special_topics[special]] = priors.special_beta[special]
            special += 1
        for cell in cells:
            row[counts.topics[cell]] += counts.values[cell] / samples
        for topic in range(len(row)):
            _offer(words, phi, topic, word, row[topic] / mass[topic])
