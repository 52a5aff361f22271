"""Counts made from assignments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel
from ldaspark.arrays.offsets import Integers, starts_of
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts, from_cells, room_for, trimmed
from ldaspark.gibbs.kernels.lanes import WIDTH
from ldaspark.gibbs.packed_shard import Shard

_NO_WORD = np.int32(2**31 - 1)
_BLOCK_CELLS = 1 << 14
_CELLS_A_TOKEN = 2  # of a table by document and topic, up to which it is quicker than sorting
_COMPARED = 64  # tokens at a time, which may reach past the last one


def word_delta(
    before: Sequence[Shard], after: Sequence[Shard], n_words: int, n_topics: int
) -> Counts:
    """Return how the topic-word counts change between two states of the same shards.

    With nothing `before`, it is a recount.
    """
    if not after:
        return trimmed(room_for(n_words, 0))
    spare = np.zeros(_COMPARED, after[0].topics.dtype)
    new = np.concatenate([*(shard.topics for shard in after), spare])
    old = np.concatenate([*(shard.topics for shard in before), spare]) if before else new[:0]
    # One run of tokens for each word of each shard, and a last one that matches no word.
    words = np.concatenate([np.append(shard.words, _NO_WORD) for shard in after])
    offsets = starts_of(np.array([len(shard.topics) for shard in after]))
    starts = np.concatenate([shard.starts + offsets[i] for i, shard in enumerate(after)])
    cursors = starts_of(np.array([len(shard.starts) for shard in after]))[:-1]
    delta = room_for(n_words, min(len(new) + len(old), n_words * n_topics))
    width = -(-n_topics // 64) * 64
    sums = np.zeros((min(max(_BLOCK_CELLS // width, 1), 32), width), np.int32)
    _word_delta(words, starts, cursors, old, new, sums, delta)
    return trimmed(delta)


def doc_topic_counts(shard: Shard, n_topics: int) -> Counts:
    """Count a shard's tokens by document and topic."""
    n_docs = len(shard.doc_lengths)
    counts = room_for(n_docs, int(np.minimum(shard.doc_lengths, n_topics).sum()))
    width = lanes.padded(n_topics)
    if n_docs * width <= _CELLS_A_TOKEN * len(shard.docs):
        table = np.zeros((n_docs, width), np.int32)
        _count_in_a_table(shard.docs, shard.topics, table, counts)
        return trimmed(counts)
    starts = starts_of(shard.doc_lengths)
    by_doc = np.empty(starts[-1], np.uint16)
    cursors = starts[:-1].copy()
    _group_by_doc(shard.docs, shard.topics, cursors, by_doc)
    _count_runs(starts, by_doc, np.zeros(n_topics, np.int64), counts)
    return trimmed(counts)


def doc_histogram(doc_counts: Counts, doc_lengths: NDArray[np.int32], n_topics: int) -> Counts:
    """Return a table whose cell (n, k) counts the documents with n tokens in topic k.

    Column K counts those with n tokens in all.
    """
    sizes = np.concatenate([doc_counts.values, doc_lengths])
    topics = np.concatenate([doc_counts.topics, np.full(len(doc_lengths), n_topics)])
    cells, docs = np.unique(sizes << 16 | topics, return_counts=True)
    return from_cells(cells >> 16, cells & 0xFFFF, docs, int(sizes.max(initial=0)) + 1)


@inline
def _flush(sums: NDArray[np.int64], topic: int, table: Counts, filled: int) -> int:
    """Move a topic's sum into the table unless it is zero. A branch here would be unpredictable."""
    value = sums[np.uint64(topic)]
    table.topics[np.uint64(filled)] = topic
    table.values[np.uint64(filled)] = value
    sums[np.uint64(topic)] = 0
    return filled + int(value != 0)


@inline
def _tally(
    sums: NDArray[np.int32], row: np.uint64, old: Integers, new: Integers, first: int, end: int
) -> None:
    """Add one run of tokens to a row. Most keep their topics, so only the others are visited."""
    if not len(old):
        for token in range(np.uint64(first), np.uint64(end)):
            sums[row, new[token]] += 1
        return
    for at in range(first, end, _COMPARED):
        moved = 0
        for part in range(0, _COMPARED, WIDTH):
            moved |= lanes.differing(old, new, at + part) << part
        if end - at < _COMPARED:
            moved &= (1 << (end - at)) - 1
        while moved:
            place = np.uint64(at + lanes.lowest_bit(moved))
            moved &= moved - 1
            sums[row, new[place]] += 1
            sums[row, old[place]] -= 1


@kernel
def _word_delta(
    words: NDArray[np.int32],
    starts: NDArray[np.int64],
    cursors: NDArray[np.int64],
    old: Integers,
    new: Integers,
    sums: NDArray[np.int32],
    delta: Counts,
) -> None:
    """Fill the delta a block of words at a time, whose sums stay in the cache for every shard."""
    (block, width) = sums.shape
    n_words = len(delta.starts) - 1
    filled = 0
    for first in range(0, n_words, block):
        touched = 0
        for shard in range(len(cursors)):
            run = np.uint64(cursors[shard])
            while words[run] < first + block:
                row = np.uint64(words[run] - first)
                touched |= 1 << int(words[run] - first)
                _tally(sums, row, old, new, starts[run], starts[run + np.uint64(1)])
                run += np.uint64(1)
            cursors[shard] = run
        for word in range(first, min(first + block, n_words)):
            own = np.uint64(word - first)
            for at in range(0, width if touched >> (word - first) & 1 else 0, 64):
                bits = 0
                for part in range(0, 64, WIDTH):
                    bits |= lanes.nonzero(sums, (word - first) * width + at + part) << part
                while bits:
                    topic = np.uint64(at + lanes.lowest_bit(bits))
                    bits &= bits - 1
                    delta.topics[np.uint64(filled)] = topic
                    delta.values[np.uint64(filled)] = sums[own, topic]
                    sums[own, topic] = 0
                    filled += 1
            delta.starts[word + 1] = filled


@kernel
def _count_in_a_table(
    docs: Integers, topics: Integers, table: NDArray[np.int32], counts: Counts
) -> None:
    (n_docs, width) = table.shape
    for token in range(len(docs)):
        table[docs[token], topics[token]] += 1
    filled = 0
    for doc in range(n_docs):
        for at in range(0, width, 64):
            bits = 0
            for part in range(0, min(width - at, 64), WIDTH):
                bits |= lanes.nonzero(table, doc * width + at + part) << part
            while bits:
                topic = np.uint64(at + lanes.lowest_bit(bits))
                bits &= bits - 1
                counts.topics[np.uint64(filled)] = topic
                counts.values[np.uint64(filled)] = table[doc, topic]
                filled += 1
        counts.starts[doc + 1] = filled


@kernel
def _group_by_doc(
    docs: Integers, topics: Integers, cursors: NDArray[np.int64], by_doc: NDArray[np.uint16]
) -> None:
    for token in range(len(docs)):
        by_doc[np.uint64(cursors[docs[token]])] = topics[token]
        cursors[docs[token]] += 1


@kernel
def _count_runs(
    starts: NDArray[np.int64], topics: NDArray[np.uint16], sums: NDArray[np.int64], table: Counts
) -> None:
    filled = 0
    for row in range(len(starts) - 1):
        for token in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            sums[topics[token]] += 1
        for token in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            filled = _flush(sums, topics[token], table, filled)
        table.starts[row + 1] = filled
