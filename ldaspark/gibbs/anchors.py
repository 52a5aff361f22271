"""A start from anchor words, after Arora et al. (2013). docs/method.md has the steps.

A word's profile is the distribution of the words that it meets. Anchors are the words with the most
distinct profiles, and every other word's profile is then a mixture of theirs.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs import subtopics
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels.algebra import Floats, mixtures_of, times, times_sparse
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.priors import Priors

_SOLVED_TOPICS = 1000  # the most that anchors are solved for; more are split off from those
_COLUMNS = 3000
_CANDIDATES_A_TOPIC = 20
_CANDIDATES = (1000, 4000)
_CELLS = 4_000_000  # words times topics that are solved for
_PASSES = 12
_RESOLUTION = 16
_RESIDUAL_TOLERANCE = 1e-4  # of the first anchor's squared norm: what is left is rounding


def start(
    sample: Documents, word_counts: NDArray[np.int64], prior_shape: Priors
) -> Estimate | None:
    """Return a model to draw the first topics from, or None where the start should be random."""
    sample = sample.take(sample.lengths > 1)
    if not len(sample.words):
        return None
    if prior_shape.n_topics <= _SOLVED_TOPICS:
        # One fixed rule draws the first topics, so that a faster way to score changes no model.
        return _solve(sample, word_counts, prior_shape)._replace(scoring=2)

    # Steered topics and large ones come first, so that they get anchors of their own.
    is_steered = np.isin(np.arange(prior_shape.n_topics), prior_shape.special_topics)
    if is_steered.sum() >= _SOLVED_TOPICS:
        return None
    order = np.lexsort([-prior_shape.alpha, ~is_steered])
    ordered = prior_shape.reordered(order)
    parents = ordered._replace(
        alpha=ordered.alpha[:_SOLVED_TOPICS],
        beta=ordered.beta[:_SOLVED_TOPICS],
        beta_totals=ordered.beta_totals[:_SOLVED_TOPICS],
    )
    coarse = _solve(sample, word_counts, parents)
    counts = subtopics.split(coarse, sample, order, int(is_steered.sum()))
    return Estimate.of(counts, 1, first_priors(prior_shape, len(word_counts)))


def _solve(sample: Documents, word_counts: NDArray[np.int64], prior_shape: Priors) -> Estimate:
    """Choose an anchor for each topic, and write each word's profile as a mixture of the anchors'."""
    n_topics = prior_shape.n_topics
    cells = np.ones(len(sample.words), np.float32), sample.words, sample.starts
    bags = sparse.csr_array(cells, (len(sample.lengths), len(word_counts)), copy=True)
    bags.sum_duplicates()
    profiles = _Profiles(bags, sample.lengths)
    rows, topics = _anchors(profiles, prior_shape)
    words = np.sort(profiles.ranked[: _CELLS // n_topics])
    shares = np.zeros((len(words), n_topics), np.float32)
    shares[:, topics] = mixtures_of(profiles.dots(words, rows), times(rows, rows.T), _PASSES)
    return _estimate(words, shares, word_counts, prior_shape)


class _Profiles:
    """The matrix of how often each word meets each common word, which is never built whole.

    Q[w, c] = Σ_d n_dw·(n_dc − [w = c]) / (L_d − 1), with rows normalised and columns scaled.
    """

    def __init__(self, bags: sparse.csr_array, lengths: NDArray[np.int64]) -> None:
        doc_counts = np.bincount(bags.indices, minlength=bags.shape[1])
        self.ranked = np.argsort(-doc_counts, kind="stable")[: np.count_nonzero(doc_counts)]
        self._columns = self.ranked[:_COLUMNS]
        self._met = bags[:, self._columns]
        owners, met = (
            np.repeat(np.arange(len(lengths)), np.diff(each.indptr)) for each in (bags, self._met)
        )
        weights = bags.data / (lengths - 1)[owners]
        bags.data = weights.astype(np.float32)
        self._weighted = bags.T.tocsr()  # [word, document]
        # bincount adds in the order given.
        self._own = np.bincount(bags.indices, weights, bags.shape[1]).astype(np.float32)
        totals = np.bincount(
            bags.indices,
            weights * np.bincount(met, self._met.data, len(lengths))[owners],
            bags.shape[1],
        )
        totals[self._columns] = totals[self._columns] - self._own[self._columns]
        self._inverse = (1 / np.maximum(totals, 1e-3)).astype(np.float32)
        by_doc = np.bincount(
            met, self._met.data * self._inverse[self._columns][self._met.indices], len(lengths)
        )
        sums = np.bincount(self._met.indices, self._met.data * (by_doc / (lengths - 1))[met])
        means = (sums - (self._own * self._inverse)[self._columns]).astype(np.float32)
        # Two roots, which every CPU rounds alike, where a power is not.
        self._scales = np.float32(1) / np.sqrt(np.sqrt(np.maximum(means, np.float32(1e-3))))

    def rows(self, words: Integers) -> Floats:
        rows = times_sparse(self._weighted[words], self._met)
        _, own, columns = np.intersect1d(words, self._columns, return_indices=True)
        rows[own, columns] -= self._own[words[own]]
        return np.asarray(rows * self._inverse[words, None] * self._scales)

    def dots(self, words: Integers, others: Floats) -> Floats:
        """Return `rows(words) @ others.T`, without building the rows."""
        scaled = np.asarray(others * self._scales, np.float32).T
        dots = times(self._weighted[words], times(self._met, scaled))
        _, own, columns = np.intersect1d(words, self._columns, return_indices=True)
        dots[own] -= self._own[words[own], None] * scaled[columns]
        return np.asarray(dots * self._inverse[words, None])


def _anchors(profiles: _Profiles, prior_shape: Priors) -> tuple[Floats, list[int]]:
    """Return the anchors' profiles and their topics. There are fewer than K if the words run out."""
    candidates = profiles.rows(
        profiles.ranked[: np.clip(_CANDIDATES_A_TOPIC * prior_shape.n_topics, *_CANDIDATES)]
    )
    mean = candidates.mean(axis=0)
    given = dict.fromkeys(
        np.flatnonzero(prior_shape.alpha >= 0.499)[: int(prior_shape.n_topics > 2)].tolist(), mean
    )
    favoured = prior_shape.special_beta > prior_shape.beta[prior_shape.special_topics]
    for topic in np.unique(prior_shape.special_topics[favoured]).tolist():
        given[topic] = profiles.rows(
            prior_shape.special_words[favoured & (prior_shape.special_topics == topic)]
        ).mean(axis=0)
    rows = np.concatenate(
        [np.reshape(list(given.values()), (-1, len(mean))), candidates], dtype=np.float32
    )
    chosen = _most_distinct(rows - mean, len(given), prior_shape.n_topics)
    others = [
        topic
        for topic in np.argsort(-prior_shape.alpha, kind="stable").tolist()
        if topic not in given
    ]
    pairs = [
        (row, topic)
        for row, topic in zip(chosen, [*given, *others], strict=False)
        if rows[row].any()
    ]
    return rows[[row for row, _ in pairs]], [topic for _, topic in pairs]


def _most_distinct(rows: Floats, given: int, count: int) -> list[int]:
    """Choose rows one by one, each the furthest from any mixture of those chosen before it.

    The first `given` rows are chosen in any case.
    """
    chosen = [0 if given else int(np.cumsum(rows * rows, axis=1)[:, -1].argmax())]
    rows = rows - rows[chosen]
    across = np.ascontiguousarray(rows.T)
    left = (across * across).sum(axis=0)
    gram = times(rows, across)
    spent = _RESIDUAL_TOLERANCE * left.max()
    parts = np.zeros((count, len(rows)), np.float32)  # each row's part along each direction
    for step in range(1, count):
        row = step if step < given else int(left.argmax())
        if left[row] > spent:
            dots = gram[row] - times(parts[:step, [row]].T, parts[:step])
            parts[step] = dots[0] / np.sqrt(left[row])
            left = left - parts[step] * parts[step]
        elif step >= given:
            break
        chosen.append(row)
    return chosen


def _estimate(
    words: Integers, shares: Floats, word_counts: NDArray[np.int64], prior_shape: Priors
) -> Estimate:
    """Turn each word's shares of the topics into a model. A word with none has only the prior."""
    n_words = len(word_counts)
    known = np.isin(prior_shape.special_words, words)
    special = (
        np.searchsorted(words, prior_shape.special_words[known]),
        prior_shape.special_topics[known],
    )
    favoured = (prior_shape.special_beta > prior_shape.beta[prior_shape.special_topics])[known]
    shares[special] = np.where(favoured, shares[special] + 1, 0)
    rows, topics = np.nonzero(shares)
    totals = np.maximum(np.cumsum(shares, axis=1)[:, -1], np.float32(1e-9))
    counts = np.rint(shares[rows, topics] / totals[rows] * word_counts[words[rows]] * _RESOLUTION)
    kept = counts > 0
    table = from_cells(words[rows[kept]], topics[kept], counts[kept], n_words)
    return Estimate.of(table, _RESOLUTION, first_priors(prior_shape, n_words))


def first_priors(prior_shape: Priors, n_words: int) -> Priors:
    priors = prior_shape.with_totals(np.full(prior_shape.n_topics, 0.01 * n_words))
    return priors._replace(by_length=True)
