"""Some shards' tokens side by side, with a short list for each document of the topics that it uses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel, signed
from ldaspark.arrays.offsets import starts_of
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.priors import DocumentPriors

MIN_SLOTS = 2 * WIDTH  # Most lists fit in these, so the CPU foresees the loops over them.
LOOKAHEAD = 8  # groups between asking for a document's list and needing it
_NO_WORD = np.int32(2**31 - 1)
_DOCUMENT = np.dtype([("start", np.uint32), ("size", np.uint32), ("scale", np.float32)])


class Lists(NamedTuple):
    """Each document's topics, in whole vectors, with room to grow. An unused slot has the topic K."""

    docs: NDArray[Any]  # [documents] where each list starts, its size, and what multiplies α
    topics: NDArray[np.uint16]  # [slots]
    counts: NDArray[np.float32]  # [slots] n_dk, and any extra mass of the document's prior


class Tokens(NamedTuple):
    """The tokens of one shard after another. The copies of a word in one document are a group."""

    distinct_words: NDArray[np.int64]  # ascending
    words: NDArray[np.int32]  # [runs] each shard's words, and then one that matches no word
    starts: NDArray[np.int64]  # [runs] where each run's tokens begin
    cursors: NDArray[np.int64]  # [shards] each shard's next run
    firsts: NDArray[np.int64]  # [shards + 1] where each shard's tokens begin
    topics: NDArray[np.uint16]  # [tokens]
    slots: NDArray[np.uint16]  # [tokens] where the document's list has the token's old topic
    groups: NDArray[np.uint32]  # [tokens]
    group_docs: NDArray[np.uint32]  # [groups]


def listed(
    shards: Sequence[Shard], own: Sequence[DocumentPriors], n_topics: int
) -> tuple[Tokens, Lists]:
    """Join the shards' tokens, and list each document's topics."""
    firsts = starts_of(np.array([len(shard.docs) for shard in shards]))
    words = np.concatenate([np.append(shard.words, _NO_WORD) for shard in shards])
    tokens = Tokens(
        np.flatnonzero(np.bincount(words[words != _NO_WORD])),
        words,
        np.concatenate([shard.starts + firsts[at] for at, shard in enumerate(shards)]),
        starts_of(np.array([len(shard.starts) for shard in shards]))[:-1],
        firsts,
        np.concatenate([shard.topics for shard in shards], dtype=np.uint16),
        np.empty(firsts[-1], np.uint16),
        np.empty(firsts[-1], np.uint32),
        np.zeros(firsts[-1] + LOOKAHEAD + 1, np.uint32),
    )

    lengths = np.concatenate([shard.doc_lengths for shard in shards])
    most = np.minimum(lengths + max(each.masses.shape[1] for each in own), n_topics)
    starts = starts_of(np.maximum(-(-most // MIN_SLOTS), 1) * MIN_SLOTS)
    lists = Lists(
        np.zeros(len(lengths), _DOCUMENT),
        aligned_zeros(starts[-1], np.uint16),
        aligned_zeros(starts[-1], np.float32),
    )
    lists.topics[:] = n_topics
    lists.docs["start"] = starts[:-1]
    lists.docs["scale"] = np.concatenate([each.scales for each in own])

    first_doc = 0
    group = 0
    for shard, priors, first in zip(shards, own, firsts, strict=False):
        places = starts_of(shard.doc_lengths).astype(np.uint32)
        by_doc = np.empty(len(shard.docs), np.uint16)
        _sort_by_doc(shard, places.copy(), by_doc)
        _fill_lists(priors, places, by_doc, np.full(n_topics, -1), first_doc, lists)
        group = _fill_tokens(shard, places, by_doc, first, first_doc, group, tokens)
        first_doc += len(shard.doc_lengths)
    return tokens, lists


@kernel
def _sort_by_doc(shard: Shard, places: NDArray[np.uint32], by_doc: NDArray[np.uint16]) -> None:
    for token in range(np.uint64(len(shard.docs))):
        doc = shard.docs[token]
        by_doc[places[doc]] = shard.topics[token]
        places[doc] += 1


@inline
def _add(
    lists: Lists, cell_of: NDArray[np.int64], start: int, end: int, topic: Any, mass: np.float32
) -> int:
    """Add to a topic's slot in the list between `start` and `end`, or to a new one. Return that slot."""
    cell = cell_of[np.uint64(topic)]
    cell += (end - cell) & (cell - start) >> 63  # `end`, if an earlier document left the cell there
    cell_of[np.uint64(topic)] = cell
    lists.topics[np.uint64(cell)] = topic
    lists.counts[np.uint64(cell)] += mass
    return int(cell)


@kernel
def _fill_lists(
    own: DocumentPriors,
    places: NDArray[np.uint32],
    by_doc: NDArray[np.uint16],
    cell_of: NDArray[np.int64],
    first_doc: int,
    lists: Lists,
) -> None:
    """Fill each document's list, and replace each topic in `by_doc` by its slot there."""
    for number in range(len(places) - 1):
        doc = lists.docs[first_doc + number]
        start = signed(doc.start)
        end = start
        for extra in range(own.masses.shape[1]):
            topic = own.topics[number, extra]
            end = max(end, _add(lists, cell_of, start, end, topic, own.masses[number, extra]) + 1)
        for token in range(np.uint64(places[number]), np.uint64(places[number + 1])):
            cell = _add(lists, cell_of, start, end, by_doc[token], np.float32(1))
            by_doc[token] = cell - start
            end = max(end, cell + 1)
        doc.size = max((end - start + WIDTH - 1) // WIDTH * WIDTH, MIN_SLOTS)


@kernel
def _fill_tokens(
    shard: Shard,
    places: NDArray[np.uint32],
    by_doc: NDArray[np.uint16],
    first: int,
    first_doc: int,
    group: int,
    tokens: Tokens,
) -> int:
    """Give each of a shard's tokens its slot and its group. Return the number of the last group."""
    for run in range(len(shard.words)):
        last_doc = -1
        for token in range(np.uint64(shard.starts[run]), np.uint64(shard.starts[run + 1])):
            doc = shard.docs[token]
            group += int(signed(doc) != last_doc)
            last_doc = signed(doc)
            tokens.groups[np.uint64(first) + token] = group
            tokens.group_docs[np.uint64(group)] = first_doc + last_doc
            tokens.slots[np.uint64(first) + token] = by_doc[places[doc]]
            places[doc] += 1
    return group
