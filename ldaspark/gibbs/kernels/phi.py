"""φ for some words, as the kernels that score documents read it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import starts_of
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH
from ldaspark.gibbs.priors import Priors

Floats = NDArray[np.float32]


class Phi(NamedTuple):
    """Some words have a row over all topics. The others have cells only where they have counts.

    Both forms hold the same bits. Rows over topics are padded to whole vectors with zeros.
    """

    row_of: NDArray[np.int32]  # [words] or −1
    rows: Floats  # [words with a row, row]
    starts: NDArray[np.int64]  # [words + 1] where the cells of a word with no row begin
    topics: NDArray[np.uint16]  # [cells]
    values: Floats  # [cells]
    unseen: Floats  # [row] φ where there is no count


def phi_of(
    counts: Counts,
    samples: int,
    priors: Priors,
    mass: NDArray[np.float64],
    words: NDArray[np.int64],
    has_row: NDArray[np.bool_],
) -> Phi:
    """Return φ for ascending words. A word with priors of its own always gets a row."""
    has_row = has_row | np.isin(words, priors.special_words)
    width = lanes.padded(priors.n_topics)
    starts = starts_of((counts.starts[words + 1] - counts.starts[words]) * ~has_row)
    phi = Phi(
        np.where(has_row, np.cumsum(has_row) - 1, -1).astype(np.int32),
        lanes.aligned_zeros(int(has_row.sum()) * width, np.float32).reshape(-1, width),
        starts,
        np.empty(starts[-1], np.uint16),
        np.empty(starts[-1], np.float32),
        lanes.aligned_zeros(width, np.float32),
    )
    phi.unseen[: priors.n_topics] = priors.beta / mass
    phi.rows[:] = phi.unseen
    _fill(counts, samples, priors, mass, words, phi)
    return phi


@kernel
def _fill(
    counts: Counts,
    samples: int,
    priors: Priors,
    mass: NDArray[np.float64],
    words: NDArray[np.int64],
    phi: Phi,
) -> None:
    special = 0
    for number, word in enumerate(words):
        row = phi.row_of[number]
        while special < len(priors.special_words) and priors.special_words[special] <= word:
            if priors.special_words[special] == word:
                own = priors.special_topics[special]
                phi.rows[row, own] = priors.special_beta[special] / mass[own]
            special += 1
        for cell in range(counts.starts[word], counts.starts[word + 1]):
            topic = counts.topics[cell]
            counted = counts.values[cell] / (samples * mass[topic])
            if row >= 0:
                phi.rows[row, topic] += counted
            else:
                place = phi.starts[number] + cell - counts.starts[word]
                phi.topics[place] = topic
                phi.values[place] = phi.unseen[topic] + counted


@inline
def look_up(
    phi: Phi, word: int, topics: NDArray[np.uint16], size: int, row: Floats, out: Floats, at: int
) -> None:
    """Write a word's φ for the first `size` topics, a whole number of vectors, into `out` from `at`.

    `row` is scratch that holds `phi.unseen`, before and after.
    """
    if phi.row_of[word] >= 0:
        own = phi.rows[phi.row_of[word]]
        for part in range(0, size, WIDTH):
            lanes.store(out, at + part, lanes.gather(own, topics, part))
        return
    cells = range(np.uint64(phi.starts[word]), np.uint64(phi.starts[word + 1]))
    for cell in cells:
        row[phi.topics[cell]] = phi.values[cell]
    for part in range(0, size, WIDTH):
        lanes.store(out, at + part, lanes.gather(row, topics, part))
    for cell in cells:
        row[phi.topics[cell]] = phi.unseen[phi.topics[cell]]
