"""Documents against a fixed φ. Each result depends on its own document alone."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.documents import Documents
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.draws import draw_product, total, weigh
from ldaspark.gibbs.kernels.expectation import Bags, over_all_topics, over_likeliest_topics
from ldaspark.gibbs.kernels.jit import inline, kernel
from ldaspark.gibbs.priors import Priors

WHOLE_CELLS = 1 << 27  # of a φ that is kept spelled out
_PASSES = {1: 30, 2: 8}  # by version of the scoring
_CELLS = 1 << 24  # of φ and θ together, spelled out at a time
_RESAMPLED = 8  # earlier tokens that the left-to-right estimate draws again at each step


class _Chunk(NamedTuple):
    """Some documents with the rows of φ that they need. Rows are padded to whole vectors."""

    starts: NDArray[np.int64]  # [documents + 1]
    rows: NDArray[np.int64]  # [tokens] each token's row of phi
    phi: NDArray[np.float32]  # [distinct words, row]
    alpha: NDArray[np.float32]  # [row]
    scales: NDArray[np.float32]  # [documents] what α is multiplied by
    n_topics: int


def _phi(estimate: Estimate, words: NDArray[Any]) -> NDArray[np.float32]:
    """`Estimate.rows`, as padded rows of float32, without its temporary tables."""
    priors, width = estimate.priors, lanes.padded(estimate.priors.n_topics)
    phi = lanes.aligned_zeros(len(words) * width, np.float32).reshape(-1, width)
    unseen = (priors.beta / estimate.topic_mass).astype(np.float32)
    _fill_rows(
        estimate.count_sums,
        priors,
        unseen,
        estimate.topic_mass,
        estimate.samples,
        words.astype(np.int64),
        phi,
    )
    return phi


class _Tables(dict[int, tuple[Estimate, NDArray[np.float32]]]):
    """The whole φ of the last estimates that scored much text."""

    lock = threading.Lock()

    def of(self, estimate: Estimate, n_tokens: int) -> NDArray[np.float32] | None:
        key, n_words = id(estimate.topic_mass), estimate.count_sums.n_rows
        cells = n_words * estimate.priors.n_topics
        with self.lock:
            if key not in self and 4 * n_tokens > n_words and cells <= WHOLE_CELLS:
                if len(self) > 2 or cells > _CELLS:
                    self.clear()
                self[key] = (
                    estimate,
                    _phi(estimate, np.arange(n_words)),
                )  # which keeps its id in use
            return self[key][1] if key in self else None


_TABLES = _Tables()


def _chunks(estimate: Estimate, documents: Documents) -> Iterator[tuple[slice, slice, _Chunk]]:
    """Each chunk, after the documents and the tokens that it covers."""
    priors, starts = estimate.priors, documents.starts
    n_topics, width = priors.n_topics, lanes.padded(priors.n_topics)
    alpha = np.pad(priors.alpha.astype(np.float32), (0, width - n_topics))
    budget, whole = _CELLS // width, _TABLES.of(estimate, len(documents.words))
    first = 0
    while first < len(starts) - 1:
        end = min(first + budget, len(starts) - 1)
        if whole is None:
            fitting = int(np.searchsorted(starts, starts[first] + budget, "right")) - 1
            end = max(first + 1, min(end, fitting))
        tokens = slice(starts[first], starts[end])
        if whole is None:
            words, rows = np.unique(documents.words[tokens], return_inverse=True)
            phi = _phi(estimate, words)
        else:
            rows, phi = documents.words[tokens].astype(np.int64), whole
        own = starts[first : end + 1] - starts[first]
        scales = priors.doc_scales(np.diff(own))
        yield slice(first, end), tokens, _Chunk(own, rows, phi, alpha, scales, n_topics)
        first = end


def _mixtures(chunk: _Chunk, scoring: int, passes: int) -> NDArray[np.float32]:
    """n_dk + α_dk for each document, with expected counts."""
    width, lengths = len(chunk.alpha), np.diff(chunk.starts)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    cells, repeats = np.unique(owners << 32 | chunk.rows, return_counts=True)
    starts = np.searchsorted(cells, np.arange(len(lengths) + 1) << 32)
    bags = Bags(
        starts, cells & 0xFFFFFFFF, repeats.astype(np.float32), chunk.phi, chunk.alpha, chunk.scales
    )
    mass = np.zeros((len(lengths), width), np.float32)
    (over_all_topics if scoring == 1 else over_likeliest_topics)(bags, passes, mass)
    return np.maximum(mass, 0) + chunk.scales[:, None] * chunk.alpha


def mixtures(estimate: Estimate, documents: Documents) -> NDArray[np.float64]:
    """θ, one row a document; the prior's mean for a document with no tokens."""
    alpha = estimate.priors.alpha
    theta = np.empty((len(documents.lengths), len(alpha)))
    for docs, _, chunk in _chunks(estimate, documents):
        theta[docs] = _mixtures(chunk, estimate.scoring, _PASSES[estimate.scoring])[:, : len(alpha)]
    theta[documents.lengths == 0] = alpha
    theta /= theta.sum(axis=1, keepdims=True)
    return theta


def draw_topics(
    estimate: Estimate, documents: Documents, draws: NDArray[np.float32], passes: int
) -> NDArray[np.uint16]:
    """A topic for each token, from its document's mixture and a uniform draw of its own."""
    topics = np.empty(len(documents.words), np.uint16)
    # At large K the anchors leave most words with the prior alone. One row in the cache serves them.
    bare = np.diff(estimate.count_sums.starts) == 0
    bare[estimate.priors.special_words] = False
    if bare.mean() > 0.5:
        words = np.where(bare[documents.words], bare.argmax(), documents.words)
        documents = documents._replace(words=words)
    for _, tokens, chunk in _chunks(estimate, documents):
        sums = np.empty_like(chunk.alpha)
        _draw_topics(
            chunk, _mixtures(chunk, estimate.scoring, passes), draws[tokens], sums, topics[tokens]
        )
    return topics


def log_probabilities(
    estimate: Estimate, documents: Documents, theta: NDArray[np.float64]
) -> NDArray[np.float64]:
    """log P(words | θ, φ) of each document."""
    logs = np.zeros(len(theta))
    for docs, _, chunk in _chunks(estimate, documents):
        _score(chunk, theta[docs], logs[docs])
    return logs


def left_to_right(estimate: Estimate, documents: Documents, particles: int) -> NDArray[np.float64]:
    """log P(words | φ, α) of each document, with θ integrated out (Wallach et al. 2009)."""
    logs = np.zeros(len(documents.lengths))
    for docs, tokens, chunk in _chunks(estimate, documents):
        topics = np.empty(np.diff(chunk.starts).max(), np.uint16)
        space = np.zeros((3, len(chunk.alpha)), np.float32)
        _left_to_right(chunk, documents.words[tokens], particles, topics, space, logs[docs])
    return logs


@kernel
def _fill_rows(
    counts: Counts,
    priors: Priors,
    unseen: NDArray[np.float32],
    mass: NDArray[np.float64],
    samples: int,
    words: NDArray[np.int64],
    phi: NDArray[np.float32],
) -> None:
    special = 0
    for row, word in enumerate(words):
        for topic in range(len(unseen)):
            phi[row, topic] = unseen[topic]
        while special < len(priors.special_words) and priors.special_words[special] <= word:
            if priors.special_words[special] == word:
                own = priors.special_topics[special]
                phi[row, own] = priors.special_beta[special] / mass[own]
            special += 1
        for cell in range(counts.starts[word], counts.starts[word + 1]):
            phi[row, counts.topics[cell]] += counts.values[cell] / (
                samples * mass[counts.topics[cell]]
            )


@kernel
def _draw_topics(
    chunk: _Chunk,
    theta: NDArray[np.float32],
    draws: NDArray[np.float32],
    sums: NDArray[np.float32],
    topics: NDArray[np.uint16],
) -> None:
    for doc in range(len(theta)):
        for token in range(chunk.starts[doc], chunk.starts[doc + 1]):
            phi = chunk.phi[chunk.rows[token]]
            topics[token] = draw_product(sums, theta[doc], phi, chunk.n_topics, draws[token])


@kernel
def _score(chunk: _Chunk, theta: NDArray[np.float64], logs: NDArray[np.float64]) -> None:
    for doc in range(len(theta)):
        for token in range(chunk.starts[doc], chunk.starts[doc + 1]):
            probability = 0.0
            for topic in range(chunk.n_topics):
                probability += theta[doc, topic] * chunk.phi[chunk.rows[token], topic]
            logs[doc] += np.log(probability)


@inline
def _count(space: NDArray[np.float32], topic: int, step: int, alpha: np.float32) -> None:
    space[0, topic] += step
    space[1, topic] = space[0, topic] + alpha


@kernel
def _left_to_right(
    chunk: _Chunk,
    words: NDArray[np.int32],
    particles: int,
    topics: NDArray[np.uint16],
    space: NDArray[np.float32],
    logs: NDArray[np.float64],
) -> None:
    """Each token's probability is averaged over samples of the topics of the tokens before it.

    The samples come from one chain (Buntine's sequential form), so more of them remove the bias.
    Each redraws a bounded number of tokens, which keeps the cost linear in a document's length.
    The rows of `space` are n_dk, n_dk + α_dk, and scratch.
    """
    counts, theta, sums = space[0], space[1], space[2]
    for doc in range(len(logs)):
        first, length = chunk.starts[doc], chunk.starts[doc + 1] - chunk.starts[doc]
        scale, stream, alpha_sum = chunk.scales[doc], np.uint64(length), 0.0
        for word in words[first : first + length]:  # the stream comes from the content
            stream = (stream ^ np.uint64(word)) * np.uint64(0xBF58476D1CE4E5B9)
            stream ^= stream >> np.uint64(29)
        for topic in range(len(counts)):
            counts[topic], theta[topic] = 0, chunk.alpha[topic] * scale
            alpha_sum += theta[topic]
        for seen in range(length):
            next_phi, probability, next_draw = chunk.phi[chunk.rows[first + seen]], 0.0, scale
            for particle in range(particles):
                draws, picks = lanes.uniforms(stream, seen * particles + particle)
                for step in range(min(seen, _RESAMPLED)):
                    picked = int(lanes.extract(picks, step) * np.float64(seen))
                    token = picked if seen > _RESAMPLED else step
                    _count(space, topics[token], -1, chunk.alpha[topics[token]] * scale)
                    phi, draw = chunk.phi[chunk.rows[first + token]], lanes.extract(draws, step)
                    topics[token] = draw_product(sums, theta, phi, chunk.n_topics, draw)
                    _count(space, topics[token], 1, chunk.alpha[topics[token]] * scale)
                probability += total(weigh(sums, theta, next_phi)) / (seen + alpha_sum)
                next_draw = lanes.extract(draws, _RESAMPLED)
            logs[doc] += np.log(probability / particles)
            topics[seen] = draw_product(sums, theta, next_phi, chunk.n_topics, next_draw)
            _count(space, topics[seen], 1, chunk.alpha[topics[seen]] * scale)
