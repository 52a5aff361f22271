"""The kernels that draw topics for documents' tokens, against whole rows of a fixed φ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.draws import draw_product, find_row, total, weigh
from ldaspark.gibbs.kernels.expectation import row_of
from ldaspark.gibbs.kernels.lanes import WIDTH

_LOOKAHEAD = 12  # tokens between asking for a row of φ and needing it
_RESAMPLED = 8  # earlier tokens that the left-to-right estimate draws again at each step


class Chunk(NamedTuple):
    """Some documents with the rows of φ that they need. Rows are padded to whole vectors."""

    starts: NDArray[np.int64]  # [documents + 1]
    rows: NDArray[np.int32]  # [tokens] each token's row of phi
    phi: NDArray[np.float32]  # [distinct words, row]
    alpha: NDArray[np.float32]  # [1, row] shared by all documents, or [documents, row]
    scales: NDArray[np.float32]  # [documents] what α is multiplied by
    n_topics: int


class _Block(NamedTuple):
    """The scratch for sixteen tokens, whose draws are looked up together."""

    sums: NDArray[np.float32]  # [16, row] the running sums of each distinct word's weights
    sums_of: NDArray[np.uint32]  # [16] each token's row of those
    lane_totals: NDArray[np.float32]  # [16 x 16]
    targets: NDArray[np.float32]  # [16] the draws, and then how far into its lane each one falls
    lanes: NDArray[np.float32]  # [16]


def draw_tokens(
    chunk: Chunk, theta: NDArray[np.float32], draws: NDArray[np.float32], topics: NDArray[np.uint16]
) -> None:
    """Draw each token's topic in proportion to θ_dk · φ_wk."""
    block = _Block(
        lanes.aligned_zeros(WIDTH * theta.shape[1], np.float32).reshape(WIDTH, -1),
        np.zeros(WIDTH, np.uint32),
        *(lanes.aligned_zeros(size, np.float32) for size in (WIDTH * WIDTH, WIDTH, WIDTH)),
    )
    _draw_tokens(chunk, theta, draws, block, topics)


@inline
def _weigh_block(
    chunk: Chunk, theta: NDArray[np.float32], first: int, count: int, block: _Block
) -> None:
    """Weigh some tokens of one document. Copies of a word that stand together are weighed once."""
    last_row = filled = -1
    totals = lanes.splat(np.float32(0))
    for at in range(count):
        row = chunk.rows[np.uint64(first + at)]
        if row != last_row:
            upcoming = chunk.rows[np.uint64(min(first + at + _LOOKAHEAD, len(chunk.rows) - 1))]
            for part in range(0, len(theta), WIDTH):
                lanes.prefetch(chunk.phi, upcoming * len(theta) + part)
            filled += 1
            totals = weigh(block.sums[filled], theta, chunk.phi[row])
            last_row = row
        block.sums_of[at] = filled
        lanes.store(block.lane_totals, at * WIDTH, totals)


@kernel
def _draw_tokens(
    chunk: Chunk,
    theta: NDArray[np.float32],
    draws: NDArray[np.float32],
    block: _Block,
    topics: NDArray[np.uint16],
) -> None:
    n_rows = theta.shape[1] // WIDTH
    for doc in range(len(theta)):
        for first in range(chunk.starts[doc], chunk.starts[doc + 1], WIDTH):
            count = min(chunk.starts[doc + 1] - first, WIDTH)
            _weigh_block(chunk, theta[doc], first, count, block)
            for at in range(count):
                block.targets[at] = draws[np.uint64(first + at)]
            found, rests = lanes.search_rows(block.lane_totals, 0, lanes.load(block.targets, 0))
            lanes.store(block.lanes, 0, found)
            lanes.store(block.targets, 0, rests)
            for at in range(count):
                sums = block.sums[block.sums_of[at]]
                topic = find_row(sums, 0, n_rows, int(block.lanes[at]), block.targets[at])
                topics[np.uint64(first + at)] = min(topic, chunk.n_topics - 1)


@inline
def _count(space: NDArray[np.float32], topic: int, step: int, alpha: np.float32) -> None:
    space[0, topic] += step
    space[1, topic] = space[0, topic] + alpha


@kernel
def predict_in_order(
    chunk: Chunk,
    words: NDArray[np.int32],
    particles: int,
    topics: NDArray[np.uint16],
    space: NDArray[np.float32],
    logs: NDArray[np.float64],
) -> None:
    """Add up each token's log-probability, averaged over samples of the topics of those before it.

    The samples come from one chain (Buntine's sequential form), so more of them remove the bias.
    Each redraws a bounded number of tokens, which keeps the cost linear in a document's length.
    The rows of `space` are n_dk, n_dk + α_dk, and scratch.
    """
    counts = space[0]
    theta = space[1]
    sums = space[2]
    for doc in range(len(logs)):
        first = chunk.starts[doc]
        length = chunk.starts[doc + 1] - chunk.starts[doc]
        scale = chunk.scales[doc]
        alpha = chunk.alpha[row_of(chunk.alpha, doc)]
        stream = np.uint64(length)
        alpha_sum = 0.0
        for word in words[first : first + length]:  # the stream comes from the content
            stream = (stream ^ np.uint64(word)) * np.uint64(0xBF58476D1CE4E5B9)
            stream ^= stream >> np.uint64(29)
        for topic in range(len(counts)):
            counts[topic] = 0
            theta[topic] = alpha[topic] * scale
            alpha_sum += theta[topic]
        for seen in range(length):
            next_phi = chunk.phi[chunk.rows[first + seen]]
            probability = 0.0
            next_draw = scale
            for particle in range(particles):
                draws, picks = lanes.uniforms(stream, seen * particles + particle)
                for step in range(min(seen, _RESAMPLED)):
                    picked = int(lanes.extract(picks, step) * np.float64(seen))
                    token = picked if seen > _RESAMPLED else step
                    _count(space, topics[token], -1, alpha[topics[token]] * scale)
                    phi = chunk.phi[chunk.rows[first + token]]
                    draw = lanes.extract(draws, step)
                    topics[token] = draw_product(sums, theta, phi, chunk.n_topics, draw)
                    _count(space, topics[token], 1, alpha[topics[token]] * scale)
                probability += total(weigh(sums, theta, next_phi)) / (seen + alpha_sum)
                next_draw = lanes.extract(draws, _RESAMPLED)
            logs[doc] += np.log(probability / particles)
            topics[seen] = draw_product(sums, theta, next_phi, chunk.n_topics, next_draw)
            _count(space, topics[seen], 1, alpha[topics[seen]] * scale)
