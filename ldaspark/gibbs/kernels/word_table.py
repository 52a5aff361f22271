"""One word's φ at a time, with a table from which the prior's part of a token's weights is drawn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, signed
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.priors import Priors


class WordTable(NamedTuple):
    """The open word's φ and α_k·φ_wk. Rows over topics are padded to whole vectors with zeros."""

    phi: NDArray[np.float32]  # [K + 1] the last is zero, for the empty slots of a list
    prior_phi: NDArray[np.float32]  # [K + 1] of a word with no counts
    inverse: NDArray[np.float32]  # [K + 1] 1 / (n_k + B_k)
    alpha: NDArray[np.float32]  # [K + 1]
    alpha_inverse: NDArray[np.float32]  # [K + 1] α_k / (n_k + B_k)
    # The table has a row for each topic's β, which all words share, and then the word's own rows.
    table_ends: NDArray[np.float32]  # [2K + 1] the running sum of the rows' weights, from a zero
    table_topics: NDArray[np.uint16]  # [2K]


def word_table(totals: NDArray[np.int64], priors: Priors) -> WordTable:
    """Return the table with no word open. `totals` are the n_k of the snapshot."""
    n_topics = priors.n_topics
    width = lanes.padded(n_topics + 1)
    rows = aligned_zeros(5 * width, np.float32).reshape(5, width)
    table = np.zeros(2 * n_topics + 1, np.float32), np.tile(np.arange(n_topics, dtype=np.uint16), 2)
    word = WordTable(rows[0], rows[1], rows[2], rows[3], rows[4], *table)
    inverse = 1 / (totals + priors.beta_totals)
    word.phi[:n_topics] = word.prior_phi[:n_topics] = priors.beta * inverse
    word.inverse[:n_topics] = inverse
    word.alpha[:n_topics] = priors.alpha
    word.alpha_inverse[:n_topics] = priors.alpha * inverse
    word.table_ends[1 : n_topics + 1] = np.cumsum(priors.alpha * priors.beta * inverse)
    return word


@inline
def open_word(word: WordTable, counts: Counts, word_id: int, n_topics: int) -> int:
    """Work out a word's φ and its rows of the table. Return where those rows end."""
    row = np.uint64(n_topics)
    end = word.table_ends[row]
    for cell in range(np.uint64(counts.starts[word_id]), np.uint64(counts.starts[word_id + 1])):
        topic = counts.topics[cell]
        count = np.float32(counts.values[cell])
        word.phi[topic] = word.prior_phi[topic] + count * word.inverse[topic]
        end += count * word.alpha_inverse[topic]
        word.table_topics[row] = topic
        row += np.uint64(1)
        word.table_ends[row] = end
    return signed(row)


@inline
def open_special_word(word: WordTable, priors: Priors, first: int, end: int) -> None:
    """Apply a steered word's own β, and give the word a row of the table for every topic."""
    n_topics = len(priors.alpha)
    for special in range(first, end):
        topic = priors.special_topics[special]
        word.phi[topic] -= word.prior_phi[topic]
        word.phi[topic] += np.float32(priors.special_beta[special]) * word.inverse[topic]
    for topic in range(n_topics):
        weight = np.float32(priors.alpha[topic]) * word.phi[topic]
        word.table_topics[n_topics + topic] = topic
        word.table_ends[n_topics + topic + 1] = word.table_ends[n_topics + topic] + weight


@inline
def close_word(word: WordTable, n_topics: int, end_row: int) -> None:
    if (end_row - n_topics) * WIDTH > n_topics:
        for at in range(0, len(word.phi), WIDTH):
            lanes.store(word.phi, at, lanes.load(word.prior_phi, at))
    else:
        for row in range(np.uint64(n_topics), np.uint64(end_row)):
            word.phi[word.table_topics[row]] = word.prior_phi[word.table_topics[row]]
