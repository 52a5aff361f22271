"""A document's expected tokens by topic, against a fixed φ. Nothing here is random.

Both ways are CVB0: the Gibbs update, with probabilities in place of draws.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.draws import total
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros

Floats = NDArray[np.float32]

# A document keeps so many topics, and one more for so many of all topics, and of its distinct words.
_MIN_TOPICS = 32
_TOPIC_DIVISOR = 8
_WORD_DIVISOR = 4
EM_PASSES = 2
_BISECTIONS = 14
LEAST_COUNT = np.float32(1e-6)  # below which topics are not told apart
_LOOKAHEAD = 4  # cells between asking for a row of φ and needing it


class Bags(NamedTuple):
    """Documents as distinct words. Rows over topics are padded to whole vectors."""

    starts: NDArray[np.int64]  # [documents + 1]
    rows: NDArray[np.int64]  # [cells] of phi
    repeats: Floats  # [cells]
    phi: Floats
    alpha: Floats  # [1, row] shared by all documents, or [documents, row]
    scales: Floats  # [documents] what α is multiplied by


class Kept(NamedTuple):
    """The topics that one document keeps, with its working rows over those topics."""

    topics: NDArray[np.uint16]
    alpha: Floats
    counts: Floats
    phi: Floats  # [cells x row]
    weights: Floats  # [cells x row] of one token in the last pass
    factors: Floats  # [cells] what each one's weights are multiplied by
    lane_sums: Floats  # [16 x 16] of the weights of a block of cells, which are totalled together


def over_all_topics(bags: Bags, passes: int, mass: Floats) -> None:
    """Fill `mass` with expected counts, updating one word after another over every topic."""
    _expected_counts(
        bags,
        passes,
        aligned_zeros((np.diff(bags.starts).max() + 1) * bags.alpha.shape[1], np.float32),
        mass,
    )


def over_likeliest_topics(bags: Bags, passes: int, mass: Floats) -> None:
    """Fill `mass` with expected counts, over each document's likeliest topics alone.

    All words of a pass see the same counts, so that the CPU can overlap their work.
    """
    width = bags.alpha.shape[1]
    cells = np.diff(bags.starts)
    wanted = _MIN_TOPICS + width // _TOPIC_DIVISOR + cells // _WORD_DIVISOR
    sizes = np.minimum(wanted // WIDTH * WIDTH, width)
    _pruned_counts(bags, sizes, passes, room_to_keep(cells, sizes, width), mass)


def room_to_keep(cells: NDArray[np.int64], sizes: NDArray[np.int64], width: int) -> Kept:
    """Return working rows for documents with so many distinct words, which keep so many topics."""
    table = (cells * sizes).max(initial=0)
    counts = [width, width, table, table, cells.max(initial=0) + WIDTH, WIDTH * WIDTH]
    rows = [aligned_zeros(count, np.float32) for count in counts]
    return Kept(np.zeros(width + 1, np.uint16), *rows)


@inline
def row_of(alpha: Floats, doc: int) -> int:
    """Return a document's row of α, which may be the one that all share."""
    return min(doc, len(alpha) - 1)


@inline
def _em_pass(bags: Bags, doc: int, scratch: Kept, counts: Floats) -> None:
    """Replace a document's expected counts by those of one more pass of EM."""
    alpha = bags.alpha[row_of(bags.alpha, doc)]
    width = bags.alpha.shape[1]
    theta = scratch.counts
    zero = lanes.splat(np.float32(0))
    scale = lanes.splat(bags.scales[doc])
    for at in range(0, width, WIDTH):
        prior = lanes.multiply(lanes.load(alpha, at), scale)
        lanes.store(theta, at, lanes.add(lanes.load(counts, at), prior))
        lanes.store(counts, at, zero)
    end = bags.starts[doc + 1]
    for first in range(bags.starts[doc], end, WIDTH):
        rows = bags.rows[first : min(first + WIDTH, end)]
        for cell, row in enumerate(rows):
            ahead = bags.rows[np.uint64(min(first + cell + _LOOKAHEAD, len(bags.rows) - 1))]
            sums = zero
            for at in range(0, width, WIDTH):
                lanes.prefetch(bags.phi, ahead * width + at)
                phi = lanes.load(bags.phi, row * width + at)
                sums = lanes.add(sums, lanes.multiply(lanes.load(theta, at), phi))
            lanes.store(scratch.lane_sums, cell * WIDTH, sums)
        lanes.store(scratch.factors, 0, lanes.row_totals(scratch.lane_sums, 0))
        for cell in range(len(rows)):
            scratch.factors[cell] = bags.repeats[np.uint64(first + cell)] / scratch.factors[cell]
        for at in range(0, width, WIDTH):
            sums = lanes.load(counts, at)
            for cell, row in enumerate(rows):
                phi = lanes.load(bags.phi, row * width + at)
                sums = lanes.add(sums, lanes.multiply(phi, lanes.splat(scratch.factors[cell])))
            lanes.store(counts, at, sums)
    for at in range(0, width, WIDTH):
        lanes.store(counts, at, lanes.multiply(lanes.load(counts, at), lanes.load(theta, at)))


@inline
def kept_pass(kept: Kept, repeats: Floats, size: int) -> None:
    """Update a document's counts of its kept topics. Each token is weighed without its own share."""
    zero = lanes.splat(np.float32(0))
    one = lanes.splat(np.float32(1))
    for first in range(0, len(repeats), WIDTH):
        for cell in range(first, min(first + WIDTH, len(repeats))):
            own = cell * size
            factor = lanes.splat(kept.factors[np.uint64(cell)])
            sums = zero
            for at in range(0, size, WIDTH):
                share = lanes.multiply(lanes.load(kept.weights, own + at), factor)
                others = lanes.subtract(lanes.load(kept.counts, at), share)
                theta = lanes.add(lanes.maximum(others, zero), lanes.load(kept.alpha, at))
                weights = lanes.multiply(theta, lanes.load(kept.phi, own + at))
                lanes.store(kept.weights, own + at, weights)
                sums = lanes.add(sums, weights)
            lanes.store(kept.lane_sums, (cell - first) * WIDTH, sums)
        lanes.store(kept.factors, first, lanes.divide(one, lanes.row_totals(kept.lane_sums, 0)))
    for at in range(0, size, WIDTH):
        sums = zero
        for cell in range(len(repeats)):
            weights = lanes.load(kept.weights, cell * size + at)
            share = lanes.multiply(weights, lanes.splat(kept.factors[cell]))
            sums = lanes.add(sums, lanes.multiply(share, lanes.splat(repeats[cell])))
        lanes.store(kept.counts, at, sums)


@inline
def limits(counts: Floats, end: int, size: int) -> tuple[np.float32, np.float32]:
    """Bisect for two close limits: over `size` of the counts pass the lower, and no more the upper."""
    low = LEAST_COUNT
    high = np.float32(1e8)
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        over = end
        for at in range(0, end, WIDTH):
            over -= lanes.count_up_to(lanes.load(counts, at), middle)
        low, high = (middle, high) if over > size else (low, middle)
    return low, high


@inline
def _choose(counts: Floats, size: int, topics: NDArray[np.uint16]) -> None:
    """Pick the `size` topics with the largest counts."""
    low, high = limits(counts, len(counts), size)
    filled = 0
    for least, most in ((high, np.float32(np.inf)), (low, high), (np.float32(-1), low)):
        for topic in range(len(counts) if filled < size else 0):
            topics[filled] = topic
            filled = min(filled + int((counts[topic] > least) & (counts[topic] <= most)), size)


@kernel
def _pruned_counts(
    bags: Bags,
    sizes: NDArray[np.int64],
    passes: int,
    kept: Kept,
    mass: Floats,
) -> None:
    zero = lanes.splat(np.float32(0))
    for doc in range(len(mass)):
        first = bags.starts[doc]
        cells = bags.starts[doc + 1] - bags.starts[doc]
        size = sizes[doc]
        alpha = bags.alpha[row_of(bags.alpha, doc)]
        for _ in range(EM_PASSES):
            _em_pass(bags, doc, kept, mass[doc])
        if not passes:
            continue
        _choose(mass[doc], size, kept.topics)
        for at in range(size):
            kept.alpha[at] = alpha[kept.topics[at]] * bags.scales[doc]
            kept.counts[at] = mass[doc, kept.topics[at]]
        for cell in range(cells):
            row = bags.phi[bags.rows[first + cell]]
            for at in range(0, size, WIDTH):
                lanes.store(kept.phi, cell * size + at, lanes.gather(row, kept.topics, at))
                lanes.store(kept.weights, cell * size + at, zero)
            kept.factors[cell] = 0
        for _ in range(passes):
            kept_pass(kept, bags.repeats[first : first + cells], size)
        for at in range(0, bags.alpha.shape[1], WIDTH):
            lanes.store(mass, doc * bags.alpha.shape[1] + at, zero)
        for at in range(size):
            mass[doc, kept.topics[at]] = kept.counts[at]


@kernel
def _expected_counts(
    bags: Bags,
    passes: int,
    shares: Floats,
    mass: Floats,
) -> None:
    width = bags.alpha.shape[1]
    zero = lanes.splat(np.float32(0))
    for doc in range(len(mass)):
        counts = mass[doc]
        prior = bags.alpha[row_of(bags.alpha, doc)]
        scale = lanes.splat(bags.scales[doc])
        first = bags.starts[doc]
        end = bags.starts[doc + 1]
        shares[: (end - first + 1) * width] = 0  # the first row is scratch
        for _ in range(passes):
            for cell in range(first, end):
                own = (cell - first + 1) * width
                row = bags.rows[cell] * width
                sums = zero
                for at in range(0, width, WIDTH):
                    others = lanes.subtract(lanes.load(counts, at), lanes.load(shares, own + at))
                    alpha = lanes.multiply(lanes.load(prior, at), scale)
                    theta = lanes.add(lanes.maximum(others, zero), alpha)
                    weights = lanes.multiply(theta, lanes.load(bags.phi, row + at))
                    lanes.store(shares, at, weights)
                    sums = lanes.add(sums, weights)
                inverse = lanes.splat(np.float32(1) / total(sums))
                for at in range(0, width, WIDTH):
                    share = lanes.multiply(lanes.load(shares, at), inverse)
                    change = lanes.subtract(share, lanes.load(shares, own + at))
                    change = lanes.multiply(change, lanes.splat(bags.repeats[cell]))
                    lanes.store(counts, at, lanes.add(lanes.load(counts, at), change))
                    lanes.store(shares, own + at, share)
