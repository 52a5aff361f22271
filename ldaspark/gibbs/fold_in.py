"""Score documents against a fixed φ. Each result depends on its own document alone."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.document_priors import document_priors
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.expectation import (
    Bags,
    Shortlists,
    over_all_topics,
    over_likeliest_topics,
    shortlists_of,
)
from ldaspark.gibbs.kernels.fixed_phi import (
    Chunk,
    add_log_probabilities,
    draw_tokens,
    fill_rows,
    predict_in_order,
)

MAX_CACHED_PHI_CELLS = 1 << 27  # of a φ that is kept spelled out
_PASSES = {1: 30, 2: 8, 3: 8, 4: 8}  # by version of the scoring
_LARGEST_TOPICS = 4
_SHORTLISTED_PAST = 256  # topics
_CELLS = 1 << 24  # of φ and θ together, spelled out at a time


class _Rows(NamedTuple):
    phi: NDArray[np.float32]
    shortlists: Shortlists


def _rows(estimate: Estimate, words: Integers) -> _Rows:
    """Return `Estimate.rows` as padded rows of float32, without its temporary tables."""
    priors = estimate.priors
    width = lanes.padded(estimate.priors.n_topics)
    phi = lanes.aligned_zeros(len(words) * width, np.float32).reshape(-1, width)
    unseen = (priors.beta / estimate.topic_mass).astype(np.float32)
    fill_rows(
        estimate.count_sums,
        priors,
        unseen,
        estimate.topic_mass,
        estimate.samples,
        words.astype(np.int64),
        phi,
    )
    is_shortlisted = estimate.scoring > 2 and priors.n_topics > _SHORTLISTED_PAST
    listed = words.astype(np.int64)[: None if is_shortlisted else 0]
    return _Rows(
        phi,
        shortlists_of(estimate.count_sums, 1 / (estimate.samples * estimate.topic_mass), listed),
    )


class _PhiCache(dict[tuple[int, int], tuple[Estimate, _Rows]]):
    """A cache of the whole φ of the last few estimates that scored much text."""

    lock = threading.Lock()

    def of(self, estimate: Estimate, n_tokens: int) -> _Rows | None:
        key = id(estimate.topic_mass), estimate.scoring
        n_words = estimate.count_sums.n_rows
        cells = n_words * estimate.priors.n_topics
        with self.lock:
            if key not in self and 4 * n_tokens > n_words and cells <= MAX_CACHED_PHI_CELLS:
                if len(self) > 2 or cells > _CELLS:
                    self.clear()
                self[key] = (
                    estimate,
                    _rows(estimate, np.arange(n_words)),
                )  # which keeps its id in use
            return self[key][1] if key in self else None


_PHI_CACHE = _PhiCache()


def clear_phi_cache() -> None:
    """Free the tables of φ that scoring keeps for its next call."""
    with _PHI_CACHE.lock:
        _PHI_CACHE.clear()


def _chunks(
    estimate: Estimate, documents: Documents, evidence: Evidence | None = None
) -> Iterator[tuple[slice, slice, Chunk]]:
    """Yield the documents in chunks of bounded size, each after the documents and tokens that it covers."""
    priors = estimate.priors
    starts = documents.starts
    n_topics = priors.n_topics
    width = lanes.padded(priors.n_topics)
    alpha = np.pad(priors.alpha.astype(np.float32), (0, width - n_topics))
    budget = _CELLS // width
    directions = None if estimate.classifier and estimate.scoring < 4 else estimate.directions
    whole = _PHI_CACHE.of(estimate, len(documents.words))
    first = 0
    while first < len(starts) - 1:
        end = min(first + budget, len(starts) - 1)
        if whole is None:
            fitting = int(np.searchsorted(starts, starts[first] + budget, "right")) - 1
            end = max(first + 1, min(end, fitting))
        tokens = slice(starts[first], starts[end])
        if whole is None:
            words, inverse = np.unique(documents.words[tokens], return_inverse=True)
            rows = inverse.astype(np.int32)
            phi, shortlists = _rows(estimate, words)
        else:
            rows = np.array(documents.words[tokens], np.int32)
            phi, shortlists = whole
        own = starts[first : end + 1] - starts[first]
        some = None if evidence is None else evidence.take(slice(first, end))
        if estimate.classifier:
            some = estimate.classifier.topic_priors(documents.between(first, end), some)
        own_priors = document_priors(priors, directions, np.diff(own), some)
        chunk = Chunk(own, rows, phi, alpha[None], own_priors.scales, n_topics, shortlists)
        if own_priors.masses.size:
            ones = np.ones_like(own_priors.scales)
            chunk = chunk._replace(alpha=own_priors.spelled_out(alpha), scales=ones)
        yield slice(first, end), tokens, chunk
        first = end


def _mixtures(
    chunk: Chunk, scoring: int, passes: int, is_sorted: bool = False
) -> NDArray[np.float32]:
    """Return n_dk + α_dk for each document, with expected counts in place of sampled ones."""
    width = chunk.alpha.shape[1]
    lengths = np.diff(chunk.starts)
    in_order = (
        Documents(chunk.starts, chunk.rows)
        if is_sorted
        else Documents(chunk.starts, chunk.rows).sorted_by_word(len(chunk.phi))
    )
    bags = Bags(*runs.distinct(*in_order), chunk.phi, chunk.alpha, chunk.scales)
    mass = np.zeros((len(lengths), width), np.float32)
    if scoring == 1:
        over_all_topics(bags, passes, mass)
        np.maximum(mass, 0, out=mass)
    else:
        over_likeliest_topics(bags, passes, mass, chunk.shortlists)
    mass += chunk.scales[:, None] * chunk.alpha
    return mass


def mixtures(
    estimate: Estimate, documents: Documents, evidence: Evidence | None = None
) -> NDArray[np.float64]:
    """Return θ, with a row for each document. One with no tokens and no vector gets the prior's mean."""
    alpha = estimate.priors.alpha
    theta = np.empty((len(documents.lengths), len(alpha)))
    for docs, _, chunk in _chunks(estimate, documents, evidence):
        theta[docs] = _mixtures(chunk, estimate.scoring, _PASSES[estimate.scoring])[:, : len(alpha)]
    theta[~can_be_scored(documents, evidence)] = alpha
    theta /= theta.sum(axis=1, keepdims=True)
    return theta


def can_be_scored(documents: Documents, evidence: Evidence | None) -> NDArray[np.bool_]:
    """Tell which documents can be given topics, by a known word or by their evidence."""
    has_words = documents.lengths > 0
    return has_words | evidence.is_given if evidence else has_words


def draw_topics(
    estimate: Estimate,
    documents: Documents,
    draws: NDArray[np.float32],
    passes: int,
    by_word: bool = False,
    evidence: Evidence | None = None,
) -> NDArray[np.uint16]:
    """Draw a topic for each token, from its document's mixture and a uniform number of its own.

    Set `by_word` if each document is already sorted by word, which saves sorting it.
    """
    topics = np.empty(len(documents.words), np.uint16)
    # At large K the anchors leave most words with the prior alone. One row in the cache serves them.
    bare = np.diff(estimate.count_sums.starts) == 0
    bare[estimate.priors.special_words] = False
    is_sorted = by_word and bare.mean() <= 0.5
    if bare.mean() > 0.5:
        words = np.where(bare[documents.words], bare.argmax(), documents.words)
        documents = documents._replace(words=words)
    for _, tokens, chunk in _chunks(estimate, documents, evidence):
        theta = _mixtures(chunk, estimate.scoring, passes, is_sorted)
        draw_tokens(chunk, theta, draws[tokens], topics[tokens])
    return topics


def log_probabilities(
    estimate: Estimate, documents: Documents, theta: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return log P(words | θ, φ) for each document."""
    logs = np.zeros(len(theta))
    for docs, _, chunk in _chunks(estimate, documents):
        add_log_probabilities(chunk, theta[docs], logs[docs])
    return logs


def token_probabilities(
    estimate: Estimate, documents: Documents, theta: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return each token's probability under its document's few largest topics."""
    probabilities = np.zeros(len(documents.words))
    for docs, tokens, chunk in _chunks(estimate, documents):
        left = theta[docs].copy()
        owners = np.repeat(np.arange(len(left)), np.diff(chunk.starts))
        for _ in range(_LARGEST_TOPICS):
            cells = np.arange(len(left)), left.argmax(axis=1)
            probabilities[tokens] += left[cells][owners] * chunk.phi[chunk.rows, cells[1][owners]]
            left[cells] = 0
    return probabilities


def left_to_right(
    estimate: Estimate, documents: Documents, particles: int, evidence: Evidence | None = None
) -> NDArray[np.float64]:
    """Return log P(words | φ, α) for each document, with θ integrated out (Wallach et al. 2009)."""
    logs = np.zeros(len(documents.lengths))
    for docs, tokens, chunk in _chunks(estimate, documents, evidence):
        topics = np.empty(np.diff(chunk.starts).max(), np.uint16)
        space = np.zeros((3, chunk.alpha.shape[1]), np.float32)
        predict_in_order(chunk, documents.words[tokens], particles, topics, space, logs[docs])
    return logs
