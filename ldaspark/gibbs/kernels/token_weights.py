"""Each token's θ_dk · φ_wk, for documents whose mixtures are known: added up, or drawn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.jit import inline, kernel
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.draws import total
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.kernels.phi import Phi, look_up
from ldaspark.gibbs.kernels.theta import Mixtures, spell_out

Floats = NDArray[np.float32]

_LEAST_DRAWN = 0.01  # of a token: a smaller count is not worth looking up φ for


class _Drawing(NamedTuple):
    """One document's topics that have a count, and one word's weights over them."""

    topics: NDArray[np.uint16]
    counts: Floats
    sums: Floats
    row: Floats  # the scratch of `look_up`
    prior_ends: NDArray[np.float64]  # [K] the running sum of α_k times the φ of no count


def log_probabilities(documents: Documents, mixtures: Mixtures, phi: Phi) -> NDArray[np.float64]:
    """Return log P(words | θ, φ) for each document."""
    logs = np.zeros(mixtures.n_documents)
    _add_logs(documents, mixtures, phi, np.empty_like(phi.unseen), phi.unseen.copy(), logs)
    return logs


def probabilities_under(
    documents: Documents, positions: NDArray[np.int64], weights: NDArray[np.float64], phi: Phi
) -> NDArray[np.float64]:
    """Return each token's probability under up to sixteen topics of its document."""
    probabilities = np.zeros(len(documents.words))
    topics = np.zeros((len(positions), WIDTH), np.uint16)
    topics[:, : positions.shape[1]] = positions
    found = np.zeros(WIDTH, np.float32)
    _add_probabilities(documents, topics, weights, phi, phi.unseen.copy(), found, probabilities)
    return probabilities


def draw_listed(
    documents: Documents, mixtures: Mixtures, phi: Phi, draws: Floats, topics: NDArray[np.uint16]
) -> None:
    """Draw each token's topic in proportion to n_dk · φ_wk, plus α_dk times the φ of no count."""
    width = len(phi.unseen)
    drawing = _Drawing(
        np.zeros(width + WIDTH, np.uint16),
        aligned_zeros(width + WIDTH, np.float32),
        aligned_zeros(width + WIDTH, np.float32),
        phi.unseen.copy(),
        np.cumsum((mixtures.alpha * phi.unseen)[: mixtures.n_topics], dtype=np.float64),
    )
    _draw(documents, mixtures, phi, draws, drawing, topics)


@inline
def _dot(left: Floats, right: Floats) -> float:
    sums = lanes.splat(np.float32(0))
    for at in range(0, len(left), WIDTH):
        sums = lanes.add(sums, lanes.multiply(lanes.load(left, at), lanes.load(right, at)))
    return float(total(sums))


@kernel
def _add_logs(
    documents: Documents,
    mixtures: Mixtures,
    phi: Phi,
    masses: Floats,
    row: Floats,
    logs: NDArray[np.float64],
) -> None:
    """Spell out the row of a word that has none, so that both forms of φ round alike."""
    for doc in range(len(logs)):
        spell_out(mixtures, doc, masses)
        for word in documents.words[documents.starts[doc] : documents.starts[doc + 1]]:
            cells = range(phi.starts[word], phi.starts[word + 1])
            for cell in cells:
                row[phi.topics[cell]] = phi.values[cell]
            own = phi.rows[phi.row_of[word]] if phi.row_of[word] >= 0 else row
            logs[doc] += np.log(_dot(masses, own) / mixtures.totals[doc])
            for cell in cells:
                row[phi.topics[cell]] = phi.unseen[phi.topics[cell]]


@kernel
def _add_probabilities(
    documents: Documents,
    topics: NDArray[np.uint16],
    weights: NDArray[np.float64],
    phi: Phi,
    row: Floats,
    found: Floats,
    probabilities: NDArray[np.float64],
) -> None:
    for doc in range(len(topics)):
        for token in range(documents.starts[doc], documents.starts[doc + 1]):
            look_up(phi, documents.words[token], topics[doc], WIDTH, row, found, 0)
            for rank in range(weights.shape[1]):
                probabilities[token] += weights[doc, rank] * found[rank]


@inline
def _counted_topics(mixtures: Mixtures, doc: int, drawing: _Drawing) -> int:
    """List a document's topics that have a count, and return their number."""
    size = 0
    for cell in range(mixtures.starts[doc], mixtures.ends[doc]):
        topic = mixtures.topics[cell]
        drawing.topics[size] = topic
        drawing.counts[size] = mixtures.masses[cell] - mixtures.alpha[topic] * mixtures.scales[doc]
        size += int(drawing.counts[size] >= _LEAST_DRAWN)
    lanes.store(drawing.counts, size, lanes.splat(np.float32(0)))
    return size


@kernel
def _draw(
    documents: Documents,
    mixtures: Mixtures,
    phi: Phi,
    draws: Floats,
    drawing: _Drawing,
    topics: NDArray[np.uint16],
) -> None:
    """Copies of a word that stand together are weighed once."""
    sums = drawing.sums
    for doc in range(len(mixtures.starts)):
        size = _counted_topics(mixtures, doc, drawing)
        padded = (size + WIDTH - 1) // WIDTH * WIDTH
        prior_total = mixtures.scales[doc] * drawing.prior_ends[-1]
        last_word = -1
        listed_total = np.float32(0)
        for token in range(documents.starts[doc], documents.starts[doc + 1]):
            if documents.words[token] != last_word:
                last_word = documents.words[token]
                look_up(phi, last_word, drawing.topics, padded, drawing.row, sums, 0)
                ends = lanes.splat(np.float32(0))
                for at in range(0, padded, WIDTH):
                    weights = lanes.multiply(lanes.load(sums, at), lanes.load(drawing.counts, at))
                    ends = lanes.add(lanes.running_sum(weights), lanes.last(ends))
                    lanes.store(sums, at, ends)
                listed_total = np.float32(lanes.extract(ends, WIDTH - 1))
            target = draws[token] * (listed_total + prior_total)
            if target < listed_total:
                slot = 0
                for at in range(0, padded, WIDTH):
                    slot += lanes.count_up_to(lanes.load(sums, at), np.float32(target))
                topics[token] = drawing.topics[min(slot, size - 1)]
            else:
                rest = (target - listed_total) / mixtures.scales[doc]
                topics[token] = min(_place(drawing.prior_ends, rest), mixtures.n_topics - 1)


@inline
def _place(ends: NDArray[np.float64], target: float) -> int:
    """Count the ascending ends that are at most the target."""
    low = 0
    high = len(ends)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ends[middle] <= target else (low, middle)
    return low
