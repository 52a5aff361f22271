"""The sweep for many topics: a token weighs only the topics that its document uses."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import Integers, starts_of
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.draws import draw_product, find, total
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.kernels.tally import doc_topic_counts
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.priors import DocumentPriors, Priors

_CELL_COST = 32  # topics that vectors weigh in the time that one cell is opened and closed
_LOOKAHEAD = 4  # tokens between asking for a document's list and needing it


class _Lists(NamedTuple):
    """Each document's topics. Slots past the used ones hold the topic K, whose weight is zero."""

    starts: NDArray[np.int64]  # [D + 1] multiples of the lane width
    used: NDArray[np.int32]  # [D]
    scales: NDArray[np.float32]  # [D] what α is multiplied by
    topics: NDArray[np.uint16]  # [slots]
    counts: NDArray[np.float32]  # [slots] n_dk


class _Word(NamedTuple):
    """The current word's weights. Rows are padded to whole vectors past K + 1, with zeros."""

    alpha: NDArray[np.float32]
    beta: NDArray[np.float32]  # β_wk
    counts: NDArray[np.float32]  # n_wk; zeros between words
    inverse: NDArray[np.float32]  # 1 / topic_mass
    phi: NDArray[np.float32]  # (counts + beta) · inverse
    sums: NDArray[np.float32]  # running sums of a token's weights
    topic_mass: NDArray[np.float64]  # [K] n_k + B_k
    least_mass: NDArray[np.float64]  # [K] which only momentum can take it to
    randoms: NDArray[np.float32]  # [2 x lanes] for the next sixteen tokens


def sweep(
    shard: Shard,
    counts: Counts,
    totals: NDArray[np.int64],
    priors: Priors,
    own: DocumentPriors,
    stream: np.uint64,
) -> Integers:
    """Return new topics for the shard's tokens. `counts` and their `totals` include the old ones."""
    n_topics = priors.n_topics
    by_doc = doc_topic_counts(shard, n_topics)
    if own.masses.size:
        by_doc = _with_masses(by_doc, own, n_topics)
    most = np.minimum(shard.doc_lengths + own.masses.shape[1], n_topics)
    starts = starts_of(-(-most // WIDTH) * WIDTH)
    lists = _Lists(
        starts,
        np.diff(by_doc.starts).astype(np.int32),
        own.scales,
        aligned_zeros(starts[-1], np.uint16),
        aligned_zeros(starts[-1], np.float32),
    )
    lists.topics[:] = n_topics
    rows: Any = (aligned_zeros(lanes.padded(n_topics + 1), np.float32) for _ in range(6))
    masses = totals + priors.beta_totals, priors.beta_totals / 2
    word = _Word(*rows, *masses, aligned_zeros(2 * WIDTH, np.float32))  # type: ignore[call-arg]
    word.alpha[:n_topics] = priors.alpha
    word.beta[:n_topics] = priors.beta
    word.inverse[:n_topics] = 1 / word.topic_mass
    topics = np.empty_like(shard.topics)
    _sweep(shard, counts, priors, by_doc, lists, word, stream, topics)
    return topics


def _with_masses(by_doc: Counts, own: DocumentPriors, n_topics: int) -> Counts:
    """Add the documents' extra masses to their counts, since they weigh as tokens do."""
    shape = by_doc.n_rows, n_topics
    starts = np.arange(by_doc.n_rows + 1) * own.masses.shape[1]
    extra = csr_array((own.masses.ravel(), own.topics.ravel(), starts), shape)
    both = (
        csr_array((by_doc.values.astype(np.float32), by_doc.topics, by_doc.starts), shape) + extra
    )
    both.sort_indices()
    return Counts(both.indptr.astype(np.int64), both.indices.astype(np.uint16), both.data)


@inline
def _set_count(word: _Word, topic: Any, count: np.float32) -> float:
    """Set n_wk, and return the change in Σ_k α_k·φ_wk."""
    before = np.float64(word.phi[topic])
    # Under momentum, more tokens can leave a cell than the snapshot has in it.
    after = (max(count, np.float32(0)) + word.beta[topic]) * word.inverse[topic]
    word.counts[topic] = count
    word.phi[topic] = after
    return float(word.alpha[topic] * (after - before))


@inline
def _move(word: _Word, topic: Any, step: int) -> float:
    word.topic_mass[topic] += step
    word.inverse[topic] = np.float32(1) / np.float32(
        max(word.topic_mass[topic], word.least_mass[topic])
    )
    return _set_count(word, topic, word.counts[topic] + np.float32(step))


@inline
def _weigh_all(word: _Word) -> float:
    """Set every φ_wk, and return Σ_k α_k·φ_wk."""
    sums = lanes.splat(np.float32(0))
    for at in range(0, len(word.phi), WIDTH):
        mass = lanes.add(lanes.load(word.counts, at), lanes.load(word.beta, at))
        phi = lanes.multiply(mass, lanes.load(word.inverse, at))
        lanes.store(word.phi, at, phi)
        sums = lanes.add(sums, lanes.multiply(phi, lanes.load(word.alpha, at)))
    return float(total(sums))


@inline
def _slot(lists: _Lists, start: int, end: int, topic: Any) -> int:
    """Return where a document's list holds a topic, or `end` if it does not."""
    slot = end
    for at in range(start, end, WIDTH):
        found = lanes.matches(lists.topics, at, topic)
        slot = min(slot, at + lanes.lowest_bit(found) + (int(found == 0) << 40))
    return slot


@kernel
def _sweep(
    shard: Shard,
    counts: Counts,
    priors: Priors,
    by_doc: Counts,
    lists: _Lists,
    word: _Word,
    stream: np.uint64,
    new_topics: Integers,
) -> None:
    """Draw each token's topic with p(z = k) ∝ n_dk·φ_wk + α_dk·φ_wk, exactly.

    The first term is summed over the document's list. The second term's sum is kept up to date as
    counts change, and it is spread out over all topics only for the few draws that fall in it.
    """
    n_topics = len(priors.alpha)
    n_tokens = len(shard.docs)
    for doc in range(len(lists.used)):
        for entry in range(lists.used[doc]):
            lists.topics[lists.starts[doc] + entry] = by_doc.topics[by_doc.starts[doc] + entry]
            lists.counts[lists.starts[doc] + entry] = by_doc.values[by_doc.starts[doc] + entry]
    prior_sum = 0.0
    special = 0
    stale = True
    for run, word_id in enumerate(shard.words):
        while special < len(priors.special_words) and priors.special_words[special] < word_id:
            special += 1
        first_special = special
        while special < len(priors.special_words) and priors.special_words[special] == word_id:
            word.beta[priors.special_topics[special]] = priors.special_beta[special]
            special += 1
        cells = range(np.uint64(counts.starts[word_id]), np.uint64(counts.starts[word_id + 1]))
        # A shard opens far more cells than it has tokens, so a long row is weighed by vectors.
        by_vectors = special > first_special or len(cells) * _CELL_COST > len(word.phi)
        if by_vectors or stale:
            for cell in cells:
                word.counts[counts.topics[cell]] = counts.values[cell]
            prior_sum = _weigh_all(word)
        else:
            for cell in cells:
                prior_sum += _set_count(word, counts.topics[cell], np.float32(counts.values[cell]))

        tokens = range(np.uint32(shard.starts[run]), np.uint32(shard.starts[run + 1]))
        for token in tokens:
            ahead = lists.starts[shard.docs[np.uint64(min(token + _LOOKAHEAD, n_tokens - 1))]]
            for offset in range(0, 4 * WIDTH, 2 * WIDTH):
                lanes.prefetch(lists.topics, ahead + offset)
                lanes.prefetch(lists.counts, ahead + offset)
                lanes.prefetch(lists.counts, ahead + offset + WIDTH)
            doc = shard.docs[token]
            old = shard.topics[token]
            start = lists.starts[doc]
            end = start + lists.used[doc]
            prior_sum += _move(word, old, -1)

            # The token leaves its list in the registers first: a vector waits long for a store.
            sums = lanes.splat(np.float32(0))
            place = 0
            for at in range(start, end, WIDTH):
                own = lanes.subtract(
                    lanes.load(lists.counts, at), lanes.ones_at(lists.topics, at, old)
                )
                sums = lanes.add(
                    sums, lanes.multiply(own, lanes.gather(word.phi, lists.topics, at))
                )
                lanes.store(word.sums, at - start, sums)
                found = lanes.matches(lists.topics, at, old)
                place += (at + lanes.lowest_bit(found)) * int(found != 0)
            old_slot = np.uint64(place)
            lists.counts[old_slot] -= np.float32(1)
            doc_sum = total(sums)
            if token % WIDTH == 0:
                draws, coins = lanes.uniforms(stream, token)
                lanes.store(word.randoms, 0, draws)
                lanes.store(word.randoms, WIDTH, coins)
            draw = word.randoms[token % WIDTH]
            coin = word.randoms[token % WIDTH + WIDTH]
            if coin * (doc_sum + np.float32(prior_sum) * lists.scales[doc]) < doc_sum:
                rows = (end - start + WIDTH - 1) // WIDTH
                slot = min(start + find(word.sums, rows, sums, draw), end - 1)
                new = lists.topics[np.uint64(slot)]
            else:
                new = np.uint16(draw_product(word.sums, word.alpha, word.phi, n_topics, draw))
                slot = _slot(lists, start, end, new)
                if slot == end:
                    if lists.counts[old_slot] == 0:
                        slot = np.int64(old_slot)
                    else:
                        end += 1
                    lists.topics[np.uint64(slot)] = new
            lists.counts[np.uint64(slot)] += np.float32(1)
            if lists.counts[old_slot] == 0:
                end -= 1
                final = np.uint64(end)
                lists.topics[old_slot] = lists.topics[final]
                lists.topics[final] = n_topics
                lists.counts[old_slot] = lists.counts[final]
                lists.counts[final] = 0
            lists.used[doc] = end - start
            prior_sum += _move(word, new, 1)
            new_topics[token] = new

        stale = by_vectors
        if by_vectors:
            for at in range(0, len(word.counts), WIDTH):
                lanes.store(word.counts, at, lanes.splat(np.float32(0)))
            for topic in priors.special_topics[first_special:special]:
                word.beta[topic] = priors.beta[topic]
        else:
            for cell in cells:
                prior_sum += _set_count(word, counts.topics[cell], np.float32(0))
            for token in tokens:
                prior_sum += _set_count(word, new_topics[token], np.float32(0))
