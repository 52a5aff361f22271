"""The sweep for few topics: every topic is weighed for every token, sixteen at a time.

One draw is a long chain of dependent instructions, which leaves most of a CPU idle. So sixteen
words are open at once, each in a slot, and a batch takes one token from each slot, all from
different documents. Such tokens affect one another only through n_k, and a rejection step that
hardly ever fires makes up for that: the sweep is exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.priors import DocumentPriors, Priors

MAX_DOC_LENGTH = np.iinfo(np.uint16).max
_SLOTS = WIDTH  # the search for a lane runs on a vector with one lane a slot

_DOC = np.dtype([("scale", np.float32), ("batch", np.int32)])
_SLOT = np.dtype(
    [
        ("token", np.uint32),  # the word's next token
        ("end", np.uint32),  # past its last
        ("doc", np.uint32),  # the next token's document
        ("topic", np.uint32),  # its topic, old and then new; K while the slot sits a batch out
    ]
)


class _Workspace(NamedTuple):
    """The arrays that a sweep works in. Rows over topics are padded to whole vectors with zeros."""

    doc_counts: NDArray[Any]  # [D x row] n_dk, as uint16; or as float32, with the extra masses
    docs: NDArray[Any]  # [D] what α is multiplied by, and the last batch that took a token
    slots: NDArray[Any]  # [slots]
    floats: NDArray[np.float32]  # the sections below; one array saves the kernel many registers


# Sections of one vector, with one lane a slot, and then the 16 x 16 totals of each slot's lanes.
_COINS, _LANES, _RESTS, _LANE_TOTALS = range(0, 4 * WIDTH, WIDTH)
_ROWS = _LANE_TOTALS + _SLOTS * WIDTH
# Sections of one row, counted in rows from _ROWS. n_k is _TOTALS plus _MOVED, which stays exact
# where float32 could not count past 2^24. _INVERSE is 1 / (n_k + B_k) with the batch taken out.
_ALPHA, _BETA, _BETA_TOTALS, _TOTALS, _MOVED, _INVERSE, _WORDS = range(7)
# One row a slot: _WORDS is n_wk + β_wk, and _SUMS the running sums of the token's weights.
_SUMS = _WORDS + _SLOTS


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
    width = lanes.padded(priors.n_topics)
    space = _Workspace(
        aligned_zeros(len(shard.doc_lengths) * width, np.float32 if own.masses.size else np.uint16),
        np.zeros(len(shard.doc_lengths), _DOC),
        np.zeros(_SLOTS, _SLOT),
        aligned_zeros(_ROWS + (_SUMS + _SLOTS) * width, np.float32),
    )
    space.docs["scale"] = own.scales
    if own.masses.size:  # They weigh as tokens do, so they start out in the counts.
        own.add_masses(space.doc_counts.reshape(-1, width))
    rows = space.floats[_ROWS:].reshape(-1, width)
    rows[_BETA_TOTALS] = 1e30  # in the padding, which must not count as a tiny topic
    rows[:_MOVED, :n_topics] = priors.alpha, priors.beta, priors.beta_totals, totals
    topics = np.empty_like(shard.topics)
    # A tuple's length is part of its numba type, so the loops along a row are unrolled.
    _sweep(shard, counts, priors, space, stream, topics, (0,) * (width // WIDTH))
    return topics


@inline
def _at(row: int, width: int) -> int:
    return _ROWS + row * width


@inline
def _open_word(
    space: _Workspace,
    width: int,
    index: int,
    word: int,
    counts: Counts,
    priors: Priors,
    special: int,
) -> int:
    """Fill a slot's row. Words ascend, so `special` is a cursor into the priors' special cells."""
    floats = space.floats
    row = _at(_WORDS + index, width)
    for at in range(0, width, WIDTH):
        lanes.store(floats, row + at, lanes.load(floats, _at(_BETA, width) + at))
    while special < len(priors.special_words) and priors.special_words[special] <= word:
        if priors.special_words[special] == word:
            floats[row + priors.special_topics[special]] = priors.special_beta[special]
        special += 1
    for cell in range(np.uint64(counts.starts[word]), np.uint64(counts.starts[word + 1])):
        floats[np.uint64(row + counts.topics[cell])] += np.float32(counts.values[cell])
    return special


@inline
def _move(space: _Workspace, width: int, index: int, doc: int, topic: int, step: int) -> None:
    """Put a slot's token into a topic, or take it out."""
    space.floats[np.uint64(_at(_WORDS + index, width) + topic)] += np.float32(step)
    space.floats[np.uint64(_at(_MOVED, width) + topic)] += np.float32(step)
    space.doc_counts[np.uint64(doc * width + topic)] += step


@inline
def _weigh(space: _Workspace, width: int, index: int, doc: int) -> None:
    floats = space.floats
    scale = lanes.splat(space.docs[doc].scale)
    sums = scale
    for at in range(0, width, WIDTH):
        alpha = lanes.multiply(lanes.load(floats, _at(_ALPHA, width) + at), scale)
        theta = lanes.add(lanes.load(space.doc_counts, doc * width + at), alpha)
        word = lanes.load(floats, _at(_WORDS + index, width) + at)
        phi = lanes.multiply(word, lanes.load(floats, _at(_INVERSE, width) + at))
        weights = lanes.multiply(theta, phi)
        sums = lanes.add(sums, weights) if at else weights
        last = at + WIDTH == width
        where = _LANE_TOTALS + index * WIDTH if last else _at(_SUMS + index, width) + at
        lanes.store(floats, where, sums)


@inline
def _drawn(
    space: _Workspace, unrolled: tuple[int, ...], index: int, lane: int, rest: np.float32
) -> int:
    """Return the topic that a slot's draw fell in, as `draws.find_row` does but unrolled."""
    at = _at(_SUMS + index, len(unrolled) * WIDTH) + np.int64(lane)
    return int(lanes.count_down(space.floats, at, rest, unrolled) * WIDTH + np.int64(lane))


@inline
def _rejects(inverse: np.float32, others: int, coin: np.float32) -> bool:
    """Tell whether a draw is rejected, now that `others` of the batch's tokens are in its topic.

    It stands with probability n_k + B_k as weighed, over the same with those tokens put back.
    """
    return bool(coin * (np.float32(1) + np.float32(others) * inverse) >= np.float32(1))


@inline
def _settle(
    space: _Workspace,
    unrolled: tuple[int, ...],
    index: int,
    topic: int,
    last_topic: int,
    stream: np.uint64,
) -> int:
    """Draw again until a draw stands.

    The batch's tokens before this one count in their new topics, and those after it in their old.
    """
    coin = space.floats[_COINS + index]
    attempt = 0
    inverses = _at(_INVERSE, len(unrolled) * WIDTH)
    while True:
        others = 0
        for other in range(_SLOTS):
            others += int(other != index and space.slots[other].topic == topic)
        if not _rejects(space.floats[np.uint64(inverses + topic)], others, coin):
            return topic
        attempt += 1
        draws, coins = lanes.uniforms(stream, -(attempt << 32 | space.slots[index].token))
        found, rests = lanes.search_rows(space.floats, _LANE_TOTALS, draws)
        coin = lanes.extract(coins, index)
        lane = lanes.extract(found, index)
        rest = lanes.extract(rests, index)
        topic = min(_drawn(space, unrolled, index, lane, rest), last_topic)


@kernel
def _sweep(
    shard: Shard,
    counts: Counts,
    priors: Priors,
    space: _Workspace,
    stream: np.uint64,
    new_topics: Integers,
    unrolled: tuple[int, ...],
) -> None:
    """Draw each token's topic with p(z = k) ∝ (n_dk + α_dk) · (n_wk + β_wk) / (n_k + B_k)."""
    width = len(unrolled) * WIDTH
    n_tokens = len(shard.docs)
    n_topics = len(priors.alpha)
    floats = space.floats
    for token in range(n_tokens):
        space.doc_counts[np.uint64(shard.docs[token] * width + shard.topics[token])] += 1

    run = special = batch = done = 0
    while done < n_tokens:
        batch += 1
        for index in range(_SLOTS):
            slot = space.slots[index]
            slot.topic = n_topics
            if slot.token == slot.end:
                if run == len(shard.words):
                    continue
                special = _open_word(space, width, index, shard.words[run], counts, priors, special)
                slot.token = shard.starts[run]
                slot.end = shard.starts[run + 1]
                run += 1
                cells = counts.starts[shard.words[min(run + 3, len(shard.words) - 1)]]
                lanes.prefetch(counts.topics, cells)
                lanes.prefetch(counts.values, cells)
            doc = shard.docs[slot.token]
            old = shard.topics[slot.token]
            if space.docs[doc].batch != batch:
                space.docs[doc].batch = batch
                slot.doc = doc
                slot.topic = old
                _move(space, width, index, doc, old, -1)

        draws, coins = lanes.uniforms(stream, batch)
        lanes.store(floats, _COINS, coins)
        most = lanes.splat(np.float32(0))
        for at in range(0, width, WIDTH):
            mass = lanes.load(floats, _at(_TOTALS, width) + at)
            mass = lanes.add(mass, lanes.load(floats, _at(_MOVED, width) + at))
            mass = lanes.add(mass, lanes.load(floats, _at(_BETA_TOTALS, width) + at))
            inverse = lanes.divide(lanes.splat(np.float32(1)), mass)
            lanes.store(floats, _at(_INVERSE, width) + at, inverse)
            most = lanes.maximum(most, inverse)
        in_doubt = _rejects(lanes.largest(most), _SLOTS, lanes.largest(coins))
        for index in range(_SLOTS):
            slot = space.slots[index]
            upcoming = shard.docs[np.uint64(min(slot.token + 1, n_tokens - 1))]
            lanes.prefetch(space.docs, upcoming)
            lanes.prefetch(shard.docs, slot.token + 16)
            lanes.prefetch(shard.topics, slot.token + 16)
            for offset in range(0, width + WIDTH, 2 * WIDTH):
                lanes.prefetch(space.doc_counts, upcoming * width + min(offset, width - 1))
            _weigh(space, width, index, slot.doc)
        found, rests = lanes.search_rows(floats, _LANE_TOTALS, draws)
        lanes.store(floats, _LANES, found)
        lanes.store(floats, _RESTS, rests)

        for index in range(_SLOTS):
            slot = space.slots[index]
            if slot.topic != n_topics:
                new = _drawn(space, unrolled, index, floats[_LANES + index], floats[_RESTS + index])
                new = min(new, n_topics - 1)
                if in_doubt:
                    inverse_mass = floats[np.uint64(_at(_INVERSE, width) + new)]
                    if _rejects(inverse_mass, _SLOTS, floats[_COINS + index]):
                        new = _settle(space, unrolled, index, new, n_topics - 1, stream)
                    slot.topic = new
                new_topics[slot.token] = new
                _move(space, width, index, slot.doc, new, 1)
                slot.token += 1
                done += 1
