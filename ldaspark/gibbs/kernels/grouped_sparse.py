"""The grouped sweep for many topics, in which a group weighs only the topics that its document uses.

A token's weights have two parts, as in SparseLDA (Yao et al., 2009). The part n_dk·φ_wk is summed
over the document's list of topics. The part α_dk·φ_wk has one table for each word, since φ stays as
it is in the snapshot. Groups, blocks and the Metropolised step are those of `grouped`, but a proposal
leaves out only the first part of the token's own topic.

Several shards are swept together, so that a word's table is built once for all of them. Each shard's
result is the same as if it were swept alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel, signed
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.kernels.topic_lists import LOOKAHEAD, MIN_SLOTS, Lists, Tokens, listed
from ldaspark.gibbs.kernels.word_table import (
    WordTable,
    close_word,
    open_special_word,
    open_word,
    word_table,
)
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.priors import DocumentPriors, Priors

_BLOCK = 4 * WIDTH  # tokens

# A group of the block, once it is weighed.
_GROUP = np.dtype(
    [
        ("doc", np.uint32),
        ("start", np.uint32),  # where its document's list begins
        ("size", np.uint32),  # the slots of that list
        ("sums", np.uint32),  # where its running sums begin
        ("list_total", np.float32),  # Σ_k n_dk·φ_wk
        ("total", np.float32),  # the same with Σ_k α_dk·φ_wk
        ("scale", np.float32),
        ("padding", np.uint32),
    ]
)
# A token of the block. Its weights are without the token itself.
_TOKEN = np.dtype(
    [
        ("target", np.float32),  # the point among the other weights at which its proposal lies
        ("others", np.float32),  # the total weight that its proposal is drawn from
        ("staying", np.float32),  # n_dk·φ_wk of its own topic
        ("old_count", np.float32),  # n_dk of its own topic, as the group was weighed
        ("new_count", np.float32),  # the same of its proposal
        ("proposal", np.uint32),  # a slot of the list, or a topic from the word's table
        ("coin", np.float32),  # the uniform number that decides whether that is accepted
        ("padding", np.uint32),
    ]
)


class _Block(NamedTuple):
    groups: NDArray[Any]  # [block]
    tokens: NDArray[Any]  # [block]
    floats: NDArray[np.float32]  # two uniform numbers for each token, and the groups' running sums


def sweep(
    shards: Sequence[Shard],
    counts: Counts,
    totals: NDArray[np.int64],
    priors: Priors,
    own: Sequence[DocumentPriors],
    streams: Sequence[np.uint64],
) -> list[Integers]:
    """Return new topics for each shard's tokens. `counts` and their `totals` include the old ones."""
    tokens, lists = listed(shards, own, priors.n_topics)
    word = word_table(totals, priors)
    block = _Block(
        np.zeros(_BLOCK, _GROUP),
        np.zeros(_BLOCK, _TOKEN),
        aligned_zeros(_BLOCK * (max(len(word.phi), MIN_SLOTS) + 3), np.float32),
    )
    _sweep(tokens, lists, counts, priors, word, block, np.array(streams, np.uint64))
    return [
        tokens.topics[first : first + len(shard.docs)].astype(shard.topics.dtype)
        for first, shard in zip(tokens.firsts, shards, strict=False)
    ]


@inline
def _running_sums(lists: Lists, word: WordTable, at: int) -> Any:
    weights = lanes.multiply(lanes.load(lists.counts, at), lanes.gather(word.phi, lists.topics, at))
    return lanes.running_sum(weights)


@inline
def _weigh(
    tokens: Tokens,
    lists: Lists,
    word: WordTable,
    block: _Block,
    first: int,
    end: int,
    prior_total: np.float32,
) -> None:
    """Fill the running sums of n_dk·φ_wk for a range of groups."""
    where = 2 * _BLOCK
    for number in range(np.uint64(first), np.uint64(end)):
        upcoming = signed(lists.docs[tokens.group_docs[number + np.uint64(LOOKAHEAD)]].start)
        lanes.prefetch(lists.topics, upcoming)
        lanes.prefetch(lists.counts, upcoming)
        lanes.prefetch(lists.counts, upcoming + WIDTH)
        group = block.groups[number - np.uint64(first)]
        group.doc = tokens.group_docs[number]
        doc = lists.docs[group.doc]
        start = signed(doc.start)
        size = signed(doc.size)
        sums = _running_sums(lists, word, start)
        lanes.store(block.floats, where, sums)
        for at in range(WIDTH, max(size, MIN_SLOTS), WIDTH):
            sums = lanes.add(_running_sums(lists, word, start + at), lanes.last(sums))
            lanes.store(block.floats, where + at, sums)
        group.start = start
        group.size = size
        group.sums = where
        group.scale = doc.scale
        group.list_total = lanes.extract(sums, WIDTH - 1)
        group.total = group.list_total + doc.scale * prior_total
        where += size


@inline
def _find_movers(
    tokens: Tokens, lists: Lists, word: WordTable, block: _Block, first: int, end: int
) -> tuple[int, int]:
    """Return a bit for each token whose proposal lies in its list, and the same for the word's table.

    No proposal is accepted with more than others / staying, so that much is decided beforehand.
    """
    first_group = tokens.groups[np.uint64(first)]
    in_list = 0
    moving = 0
    for token in range(np.uint64(first), np.uint64(end)):
        place = token - np.uint64(first)
        group = block.groups[np.uint64(tokens.groups[token] - first_group)]
        count = lists.counts[np.uint64(group.start + tokens.slots[token])]
        phi = word.phi[tokens.topics[token]]
        summed = count * phi
        staying = (count - np.float32(1)) * (phi - word.inverse[tokens.topics[token]])
        others = group.total - summed
        target = block.floats[place] * max(others, staying)
        own = block.tokens[place]
        own.target = target
        own.others = others
        own.staying = staying
        own.old_count = count
        in_list |= int(target + summed < group.list_total) << signed(place)
        moving |= int(target < others) << signed(place)
    return moving & in_list, moving & ~in_list


@inline
def _group_of(tokens: Tokens, block: _Block, first: int, token: np.uint64) -> Any:
    return block.groups[np.uint64(tokens.groups[token] - tokens.groups[np.uint64(first)])]


@inline
def _growth(
    word: WordTable, group: Any, topic: Any, count: Any, change: Any, own: np.float32
) -> Any:
    """Return the factor by which the group's moves so far have changed a topic's weight.

    The topic had `count` of the document's tokens, of which `own` are the token that is drawn.
    """
    theta = count - own + group.scale * word.alpha[topic]
    phi = word.phi[topic] - own * word.inverse[topic]
    least = word.prior_phi[topic]
    now = (theta + change) * max(phi + change * word.inverse[topic], least)
    return now / (theta * max(phi, least))


@inline
def _is_accepted(
    word: WordTable, group: Any, own: Any, topics: tuple[Any, Any], counts: tuple[Any, Any]
) -> bool:
    """Finish the Metropolis test of a move between two topics, whose n_dk are now `counts`.

    It compares the totals that the move and its reverse are drawn from. It also allows for the moves
    of the token's group, without which two copies of a word would swap their topics for ever.
    """
    old, new = topics
    reverse = own.others + own.staying - own.new_count * word.phi[new]
    # The word's table counts the token itself, in whichever topic it is.
    reverse += group.scale * (word.alpha_inverse[new] - word.alpha_inverse[old])
    of_old = _growth(word, group, old, own.old_count, counts[0] - own.old_count, np.float32(1))
    of_new = _growth(word, group, new, own.new_count, counts[1] - own.new_count, np.float32(0))
    return bool(own.coin * reverse * of_old < max(own.others, own.staying) * of_new)


@inline
def _propose_from_list(
    tokens: Tokens, lists: Lists, word: WordTable, block: _Block, first: int, place: int
) -> None:
    """Find the slot that a token's target falls in, past the token's own."""
    token = np.uint64(first + place)
    group = _group_of(tokens, block, first, token)
    own = block.tokens[np.uint64(place)]
    sums = signed(group.sums)
    old_slot = signed(tokens.slots[token])
    old = tokens.topics[token]
    summed = lists.counts[np.uint64(group.start + old_slot)] * word.phi[old]
    past = own.target + summed
    target = past if past >= block.floats[np.uint64(sums + old_slot)] else own.target
    slot = lanes.count_up_to(lanes.load(block.floats, sums), target)
    for at in range(WIDTH, max(signed(group.size), MIN_SLOTS), WIDTH):
        slot += lanes.count_up_to(lanes.load(block.floats, sums + at), target)
    slot = min(slot, signed(group.size) - 1)
    own.proposal = slot
    own.coin = block.floats[np.uint64(_BLOCK + place)]
    own.new_count = lists.counts[np.uint64(group.start + slot)]


@inline
def _move_within_list(
    tokens: Tokens, lists: Lists, word: WordTable, block: _Block, first: int, place: int
) -> None:
    """Move a token to the slot that it proposes, if that is accepted."""
    token = np.uint64(first + place)
    group = _group_of(tokens, block, first, token)
    own = block.tokens[np.uint64(place)]
    old_cell = np.uint64(group.start + tokens.slots[token])
    cell = np.uint64(group.start + own.proposal)
    old = tokens.topics[token]
    new = lists.topics[cell]
    accepted = _is_accepted(
        word, group, own, (old, new), (lists.counts[old_cell], lists.counts[cell])
    )
    # Once in ten million draws, rounding picks an empty slot.
    step = int(accepted & (own.new_count > 0))
    lists.counts[old_cell] -= np.float32(step)
    lists.counts[cell] += np.float32(step)
    tokens.topics[token] = signed(old) + (signed(new) - signed(old)) * step


@inline
def _propose_from_table(
    tokens: Tokens, word: WordTable, block: _Block, first: int, place: int, rows: tuple[int, int]
) -> None:
    """Find the topic that a token's target falls in, by a binary search with no branch."""
    token = np.uint64(first + place)
    group = _group_of(tokens, block, first, token)
    own = block.tokens[np.uint64(place)]
    row, end = rows
    target = word.table_ends[np.uint64(end)] - (own.others - own.target) / group.scale
    left = end - row
    while left > 1:
        half = left >> 1
        row += half & lanes.mask_up_to(word.table_ends[np.uint64(row + half)], target)
        left -= half
    own.proposal = word.table_topics[np.uint64(row)]
    own.coin = block.floats[np.uint64(_BLOCK + place)]


@inline
def _move_by_table(
    tokens: Tokens, lists: Lists, word: WordTable, block: _Block, first: int, place: int
) -> None:
    """Move a token to its proposal if that is accepted. A topic new to the list takes a free slot."""
    token = np.uint64(first + place)
    group = _group_of(tokens, block, first, token)
    own = block.tokens[np.uint64(place)]
    doc = lists.docs[group.doc]
    old = tokens.topics[token]
    new = np.uint16(own.proposal)
    start = signed(doc.start)
    end = start + signed(doc.size)
    found = end
    free = end
    for at in range(start, end, MIN_SLOTS):
        is_new = lanes.matches(lists.topics, at, new)
        is_new |= lanes.matches(lists.topics, at + WIDTH, new) << WIDTH
        is_free = lanes.zeros(lists.counts, at) | lanes.zeros(lists.counts, at + WIDTH) << WIDTH
        found = min(found, at + lanes.lowest_bit(is_new) + (int(is_new == 0) << 40))
        free = min(free, at + lanes.lowest_bit(is_free) + (int(is_free == 0) << 40))
    old_cell = np.uint64(start + tokens.slots[token])
    count = np.float32(0)
    if found < end:
        count = lists.counts[np.uint64(found)]
        free = found
    own.new_count = count
    if new == old or not _is_accepted(
        word, group, own, (old, new), (lists.counts[old_cell], count)
    ):
        return
    lists.counts[old_cell] -= np.float32(1)
    if free == end:
        if lists.counts[old_cell] == 0:
            free = signed(old_cell)
        else:
            doc.size += WIDTH
    lists.topics[np.uint64(free)] = new
    lists.counts[np.uint64(free)] += np.float32(1)
    tokens.topics[token] = new


@inline
def _sweep_block(
    tokens: Tokens,
    lists: Lists,
    word: WordTable,
    block: _Block,
    first: int,
    end: int,
    rows: tuple[int, int],
) -> None:
    first_group = signed(tokens.groups[np.uint64(first)])
    end_group = signed(tokens.groups[np.uint64(end - 1)]) + 1
    prior_total = word.table_ends[np.uint64(rows[1])] - word.table_ends[np.uint64(rows[0])]
    _weigh(tokens, lists, word, block, first_group, end_group, prior_total)
    by_list, by_table = _find_movers(tokens, lists, word, block, first, end)
    # Four short loops overlap in the CPU, where one long one would wait on itself.
    left = by_list
    while left:
        _propose_from_list(tokens, lists, word, block, first, lanes.lowest_bit(left))
        left &= left - 1
    left = by_table
    while left:
        _propose_from_table(tokens, word, block, first, lanes.lowest_bit(left), rows)
        left &= left - 1
    while by_list:
        _move_within_list(tokens, lists, word, block, first, lanes.lowest_bit(by_list))
        by_list &= by_list - 1
    while by_table:
        _move_by_table(tokens, lists, word, block, first, lanes.lowest_bit(by_table))
        by_table &= by_table - 1


@kernel
def _sweep(
    tokens: Tokens,
    lists: Lists,
    counts: Counts,
    priors: Priors,
    word: WordTable,
    block: _Block,
    streams: NDArray[np.uint64],
) -> None:
    """Move each token's topic towards p(z = k) ∝ (n_dk + α_dk) · (n_wk + β_wk) / (n_k + B_k)."""
    n_topics = len(priors.alpha)
    special = 0
    for word_id in tokens.distinct_words:
        rows = 0, open_word(word, counts, word_id, n_topics)
        while special < len(priors.special_words) and priors.special_words[special] < word_id:
            special += 1
        first_special = special
        while special < len(priors.special_words) and priors.special_words[special] == word_id:
            special += 1
        if special > first_special:
            open_special_word(word, priors, first_special, special)
            rows = n_topics, 2 * n_topics

        for shard in range(len(streams)):
            run = np.uint64(tokens.cursors[shard])
            if tokens.words[run] != word_id:
                continue
            tokens.cursors[shard] += 1
            run_end = tokens.starts[run + np.uint64(1)]
            for first in range(tokens.starts[run], run_end, _BLOCK):
                end = min(first + _BLOCK, run_end)
                for at in range(0, end - first, WIDTH):
                    position = first + at - tokens.firsts[shard]
                    draws, coins = lanes.uniforms(streams[shard], position)
                    lanes.store(block.floats, at, draws)
                    lanes.store(block.floats, _BLOCK + at, coins)
                _sweep_block(tokens, lists, word, block, first, end, rows)
        close_word(word, n_topics, rows[1])
