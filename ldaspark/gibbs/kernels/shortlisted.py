"""A document's expected tokens by topic where there are many, with no table of words by topics.

EM looks only at each word's commonest topics, and CVB0 then works on the document's likeliest ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel, signed
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.draws import total
from ldaspark.gibbs.kernels.expectation import (
    EM_PASSES,
    LEAST_COUNT,
    Kept,
    kept_pass,
    limits,
    room_to_keep,
)
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.kernels.phi import Phi, look_up
from ldaspark.gibbs.priors import DocumentPriors

Floats = NDArray[np.float32]

_SHORTLIST = 2 * WIDTH
# A document keeps so many topics, and one more for so many of its distinct words.
_MIN_TOPICS = 48
_WORD_DIVISOR = 2
_LOOKAHEAD = 4  # words between asking for a shortlist and needing it


class Shortlists(NamedTuple):
    """For each word, the topics in which it is commonest. Unused places hold zeros."""

    topics: NDArray[np.uint16]  # [words, 32]
    phi: Floats  # [words, 32] without the prior
    lengths: NDArray[np.uint8]  # [words]


class WordBags(NamedTuple):
    """Documents as distinct words."""

    starts: NDArray[np.int64]  # [documents + 1]
    words: NDArray[np.int64]  # [cells]
    repeats: Floats  # [cells]


class Listed(NamedTuple):
    """The topics that each document keeps, or that its own prior favours."""

    sizes: NDArray[np.int64]  # [documents]
    topics: NDArray[np.uint16]  # [cells]
    masses: Floats  # [cells] n_dk + α_dk


class _Rows(NamedTuple):
    """One document's working rows over all topics."""

    alpha: Floats  # shared by all documents
    prior: Floats  # α_dk
    theta: Floats
    counts: Floats
    phi: Floats  # the scratch of `look_up`
    touched: NDArray[np.uint16]  # the topics that have a count
    touched_counts: Floats
    n_topics: int


def shortlists_of(
    counts: Counts, scales: NDArray[np.float64], words: NDArray[np.int64]
) -> Shortlists:
    """Return these words' shortlists. A topic's `scale` turns its counts into φ."""
    size = len(words) * _SHORTLIST
    shortlists = Shortlists(
        aligned_zeros(size, np.uint16).reshape(-1, _SHORTLIST),
        aligned_zeros(size, np.float32).reshape(-1, _SHORTLIST),
        np.minimum(counts.starts[words + 1] - counts.starts[words], _SHORTLIST).astype(np.uint8),
    )
    _fill_shortlists(counts, scales, words, shortlists)
    return shortlists


def over_shortlists(
    bags: WordBags,
    phi: Phi,
    shortlists: Shortlists,
    alpha: NDArray[np.float64],
    own: DocumentPriors,
    passes: int,
) -> Listed:
    """Return each document's likeliest topics, after so many passes of CVB0 over them."""
    width = len(phi.unseen)
    cells = np.diff(bags.starts)
    sizes = np.minimum((_MIN_TOPICS + cells // _WORD_DIVISOR) // WIDTH * WIDTH, width)
    room = int(sizes.sum()) + own.masses.size
    listed = Listed(sizes, np.empty(room, np.uint16), np.empty(room, np.float32))
    rows = _Rows(
        aligned_zeros(width, np.float32),
        aligned_zeros(width, np.float32),
        aligned_zeros(width, np.float32),
        aligned_zeros(width, np.float32),
        phi.unseen.copy(),
        np.zeros(width, np.uint16),
        aligned_zeros(width + WIDTH, np.float32),
        len(alpha),
    )
    rows.alpha[: len(alpha)] = alpha
    kept = room_to_keep(cells * bool(passes), sizes, width)
    _list_topics(bags, phi, shortlists, own, passes, rows, kept, listed)
    return listed


@kernel
def _fill_shortlists(
    counts: Counts, scales: NDArray[np.float64], words: NDArray[np.int64], shortlists: Shortlists
) -> None:
    for row, word in enumerate(words):
        topics = shortlists.topics[row]
        values = shortlists.phi[row]
        for cell in range(counts.starts[word], counts.starts[word + 1]):
            value = np.float32(counts.values[cell])
            at = min(cell - counts.starts[word], _SHORTLIST - 1)
            if value > values[at]:
                while at and value > values[at - 1]:
                    values[at] = values[at - 1]
                    topics[at] = topics[at - 1]
                    at -= 1
                values[at] = value
                topics[at] = counts.topics[cell]
        for at in range(shortlists.lengths[row]):
            values[at] *= scales[topics[at]]


@inline
def _em_pass(bags: WordBags, shortlists: Shortlists, doc: int, rows: _Rows) -> None:
    """Replace a document's expected counts by those of one more pass of EM."""
    counts = rows.counts
    zero = lanes.splat(np.float32(0))
    for at in range(0, len(counts), WIDTH):
        lanes.store(rows.theta, at, lanes.add(lanes.load(counts, at), lanes.load(rows.prior, at)))
        lanes.store(counts, at, zero)
    for cell in range(bags.starts[doc], bags.starts[doc + 1]):
        upcoming = bags.words[np.uint64(min(cell + _LOOKAHEAD, len(bags.words) - 1))] * _SHORTLIST
        lanes.prefetch(shortlists.topics, upcoming)
        lanes.prefetch(shortlists.phi, upcoming)
        lanes.prefetch(shortlists.phi, upcoming + WIDTH)
        word = np.uint64(bags.words[np.uint64(cell)])
        topics = shortlists.topics[word]
        phi = shortlists.phi[word]
        sums = lanes.splat(np.float32(1e-30))
        for at in range(0, _SHORTLIST, WIDTH):
            weights = lanes.multiply(lanes.gather(rows.theta, topics, at), lanes.load(phi, at))
            sums = lanes.add(sums, weights)
        factor = bags.repeats[np.uint64(cell)] / total(sums)
        for at in range(np.uint64(shortlists.lengths[word])):
            counts[topics[at]] += phi[at] * factor
    for at in range(0, len(counts), WIDTH):
        lanes.store(counts, at, lanes.multiply(lanes.load(counts, at), lanes.load(rows.theta, at)))


@inline
def _choose(rows: _Rows, size: int, topics: NDArray[np.uint16]) -> None:
    """Pick the `size` topics with the largest counts. Only those that have a count are compared."""
    n_touched = 0
    for at in range(0, len(rows.counts), WIDTH):
        found = lanes.at_least(rows.counts, at, LEAST_COUNT)
        while found:
            topic = np.uint64(at + lanes.lowest_bit(found))
            found &= found - 1
            rows.touched[np.uint64(n_touched)] = topic
            rows.touched_counts[np.uint64(n_touched)] = rows.counts[topic]
            n_touched += 1
    lanes.store(rows.touched_counts, n_touched, lanes.splat(np.float32(0)))
    low, high = limits(rows.touched_counts, (n_touched + WIDTH - 1) // WIDTH * WIDTH, size)
    filled = 0
    for least, most in ((high, np.float32(np.inf)), (low, high)):
        for place in range(np.uint64(n_touched if filled < size else 0)):
            count = rows.touched_counts[place]
            topics[np.uint64(filled)] = rows.touched[place]
            filled = min(filled + int((count > least) & (count <= most)), size)
    spare = 0
    while filled < size:
        topics[filled] = spare
        filled += int(rows.counts[spare] <= low)
        spare += 1


@inline
def _list(listed: Listed, first: int, end: int, topic: int, mass: np.float32) -> int:
    """Add a topic to the list between two cells unless it is there. Return the list's new end."""
    for cell in range(first, end):
        if listed.topics[cell] == topic:
            return end
    listed.topics[end] = topic
    listed.masses[end] = mass
    return end + 1


@kernel
def _list_topics(
    bags: WordBags,
    phi: Phi,
    shortlists: Shortlists,
    own: DocumentPriors,
    passes: int,
    rows: _Rows,
    kept: Kept,
    listed: Listed,
) -> None:
    zero = lanes.splat(np.float32(0))
    end = 0
    for doc in range(len(listed.sizes)):
        scale = lanes.splat(own.scales[doc])
        for at in range(0, len(rows.prior), WIDTH):
            lanes.store(rows.prior, at, lanes.multiply(lanes.load(rows.alpha, at), scale))
            lanes.store(rows.counts, at, zero)
        for extra in range(own.masses.shape[1]):
            rows.prior[own.topics[doc, extra]] += own.masses[doc, extra]
        for _ in range(EM_PASSES):
            _em_pass(bags, shortlists, doc, rows)

        size = listed.sizes[doc]
        _choose(rows, size, kept.topics)
        for at in range(size):
            kept.alpha[at] = rows.prior[kept.topics[at]]
            kept.counts[at] = rows.counts[kept.topics[at]]
        words = bags.words[bags.starts[doc] : bags.starts[doc + 1]]
        for cell in range(len(words) if passes else 0):
            look_up(phi, words[cell], kept.topics, size, rows.phi, kept.phi, cell * size)
            for at in range(0, size, WIDTH):
                lanes.store(kept.weights, cell * size + at, zero)
            kept.factors[cell] = 0
        for _ in range(passes):
            kept_pass(kept, bags.repeats[bags.starts[doc] : bags.starts[doc + 1]], size)

        first = end
        for at in range(size):
            listed.topics[np.uint64(end)] = kept.topics[at]
            listed.masses[np.uint64(end)] = kept.counts[at] + kept.alpha[at]
            end += int(signed(kept.topics[at]) < rows.n_topics)
        for topic in own.topics[doc]:
            end = _list(listed, first, end, topic, rows.prior[topic])
        listed.sizes[doc] = end - first
