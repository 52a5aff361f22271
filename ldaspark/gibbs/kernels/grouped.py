"""The sweep for large corpora, which weighs the topics once for all copies of a word in a document.

Those copies are a group. A block of one word's tokens is drawn at once, each token given the counts
without itself. The block's other tokens count in their old topics, and φ stays as it is in the
snapshot. So this sweep is approximate within a shard, in the way that every sweep is across shards.

The draw is Liu's Metropolised Gibbs step (1996): it proposes a topic other than the token's own,
and accepts it with probability (1 - p_old) / (1 - p_new). That keeps the same distribution as a plain
draw, but moves more tokens, so the topics settle in fewer sweeps.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import inline, kernel, signed
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.counts import Counts
from ldaspark.gibbs.kernels.lanes import WIDTH, aligned_zeros
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.priors import DocumentPriors, Priors

_BLOCK = 4 * WIDTH  # tokens
_LOOKAHEAD = 8  # groups between asking for a document's row and needing it

# A token of the block that may leave its topic.
_MOVER = np.dtype(
    [
        ("token", np.uint32),
        ("sums", np.uint32),  # where its group's running sums begin
        ("theta", np.uint64),  # where its document's row begins
        ("target", np.float32),  # the point among the weights at which its proposal lies
        ("least", np.float32),  # the weight that the proposal must exceed to be accepted
        ("old", np.uint32),
        ("new", np.uint32),
    ]
)


class _Workspace(NamedTuple):
    """The arrays that a sweep works in. Rows over topics are padded to whole vectors with zeros."""

    theta: NDArray[np.float32]  # [D x row] n_dk + α_dk
    token_groups: NDArray[np.uint32]  # [tokens]
    group_docs: NDArray[np.uint32]  # [groups]
    movers: NDArray[Any]  # [block]
    floats: NDArray[np.float32]  # the sections below; one array saves the kernel many registers


# The first section holds a uniform number for each token of the block, or for each mover.
# Then come rows: 1 / (n_k + B_k), the φ of a word with no counts, and the present word's φ.
_INVERSE, _PRIOR_PHI, _PHI, _GROUPS = range(4)
# From _GROUPS on, each group of the block has the running sums of its weights: a vector of zeros,
# the sums down each lane to every row but the last, and the running sum of the lanes' totals.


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
    width = lanes.padded(n_topics)
    space = _Workspace(
        aligned_zeros(len(shard.doc_lengths) * width, np.float32),
        np.empty(len(shard.docs), np.uint32),
        np.zeros(len(shard.docs) + _LOOKAHEAD + 1, np.uint32),
        np.zeros(_BLOCK, _MOVER),
        aligned_zeros(_BLOCK + _GROUPS * width + _BLOCK * (width + WIDTH), np.float32),
    )
    if own.masses.size:
        own.add_masses(space.theta.reshape(-1, width))
    rows = space.floats[_BLOCK : _BLOCK + _GROUPS * width].reshape(-1, width)
    inverse = 1 / (totals + priors.beta_totals)
    rows[_INVERSE, :n_topics] = inverse
    rows[_PRIOR_PHI, :n_topics] = priors.beta * inverse
    alpha = np.zeros(width, np.float32)
    alpha[:n_topics] = priors.alpha
    _prepare(shard, alpha, own.scales, space)
    topics = shard.topics.copy()
    # A tuple's length is part of its numba type, so the loops along a row are unrolled.
    _sweep(shard, counts, priors, space, stream, topics, (0,) * (width // WIDTH))
    return topics


@kernel
def _prepare(
    shard: Shard, alpha: NDArray[np.float32], scales: NDArray[np.float32], space: _Workspace
) -> None:
    """Add the priors and the counts to θ, and number the groups."""
    width = len(alpha)
    for doc in range(len(scales)):
        scale = lanes.splat(scales[doc])
        for at in range(0, width, WIDTH):
            prior = lanes.multiply(lanes.load(alpha, at), scale)
            cell = doc * width + at
            lanes.store(space.theta, cell, lanes.add(lanes.load(space.theta, cell), prior))
    group = 0
    for run in range(len(shard.words)):
        last_doc = -1
        for token in range(np.uint64(shard.starts[run]), np.uint64(shard.starts[run + 1])):
            doc = signed(shard.docs[token])
            group += int(doc != last_doc)
            last_doc = doc
            space.token_groups[token] = group
            space.group_docs[np.uint64(group)] = doc
            space.theta[np.uint64(doc * width + shard.topics[token])] += np.float32(1)


@inline
def _row(row: int, width: int) -> int:
    return _BLOCK + row * width


@inline
def _sums(place: int, width: int) -> int:
    """Return where the running sums begin, for the group at this place in the block."""
    return _row(_GROUPS, width) + place * (width + WIDTH)


@inline
def _open_word(
    floats: NDArray[np.float32], width: int, word: int, counts: Counts, priors: Priors, special: int
) -> int:
    """Work out a word's φ. Words ascend, so `special` is a cursor into the priors' special cells."""
    phi = _row(_PHI, width)
    inverse = _row(_INVERSE, width)
    for at in range(0, width, WIDTH):
        lanes.store(floats, phi + at, lanes.load(floats, _row(_PRIOR_PHI, width) + at))
    while special < len(priors.special_words) and priors.special_words[special] <= word:
        if priors.special_words[special] == word:
            topic = priors.special_topics[special]
            floats[phi + topic] = priors.special_beta[special] * floats[inverse + topic]
        special += 1
    for cell in range(np.uint64(counts.starts[word]), np.uint64(counts.starts[word + 1])):
        topic = counts.topics[cell]
        share = np.float32(counts.values[cell]) * floats[np.uint64(inverse + topic)]
        floats[np.uint64(phi + topic)] += share
    return special


@inline
def _weigh(space: _Workspace, width: int, group: int, first_group: int) -> None:
    """Fill a group's running sums of θ_dk · φ_wk."""
    floats = space.floats
    upcoming = signed(space.group_docs[np.uint64(group + _LOOKAHEAD)]) * width
    theta = signed(space.group_docs[np.uint64(group)]) * width
    where = _sums(group - first_group, width) + WIDTH
    sums = lanes.splat(np.float32(0))
    for at in range(0, width, WIDTH):
        lanes.prefetch(space.theta, upcoming + at)
        phi = lanes.load(floats, _row(_PHI, width) + at)
        weights = lanes.multiply(lanes.load(space.theta, theta + at), phi)
        sums = lanes.add(sums, weights) if at else weights
        lanes.store(floats, where + at, sums if at + WIDTH < width else lanes.running_sum(sums))


@inline
def _fill_uniforms(
    floats: NDArray[np.float32], count: int, stream: np.uint64, position: int
) -> None:
    for at in range(0, count, 2 * WIDTH):
        low, high = lanes.uniforms(stream, position + at)
        lanes.store(floats, at, low)
        lanes.store(floats, at + WIDTH, high)


@inline
def _own_weights(
    space: _Workspace, width: int, theta: Any, sums: Any, old: Any
) -> tuple[Any, Any, Any]:
    """Return the old topic's weight as it was summed, the same without the token, and all the others'."""
    theta_old = space.theta[np.uint64(theta) + np.uint64(old)]
    phi_old = space.floats[np.uint64(_row(_PHI, width) + old)]
    inverse = space.floats[np.uint64(_row(_INVERSE, width) + old)]
    summed = theta_old * phi_old
    staying = (theta_old - np.float32(1)) * (phi_old - inverse)
    return summed, staying, space.floats[np.uint64(sums + width + WIDTH - 1)] - summed


@inline
def _find_movers(shard: Shard, space: _Workspace, width: int, first: int, end: int) -> int:
    """List the tokens that go on to a proposal, and return their number.

    No proposal is accepted with more than (1 - p_old) / p_old, so that much is decided beforehand.
    """
    first_group = signed(space.token_groups[np.uint64(first)])
    moving = 0
    for token in range(np.uint64(first), np.uint64(end)):
        theta = signed(shard.docs[token]) * width
        sums = _sums(signed(space.token_groups[token]) - first_group, width)
        _, staying, others = _own_weights(space, width, theta, sums, shard.topics[token])
        place = token - np.uint64(first)
        target = space.floats[place] * max(others, staying)
        space.floats[place] = target
        moving |= int(target < others) << signed(place)
    count = 0
    while moving:
        at = lanes.lowest_bit(moving)
        moving &= moving - 1
        mover = space.movers[np.uint64(count)]
        mover.token = first + at
        mover.sums = _sums(signed(space.token_groups[mover.token]) - first_group, width)
        mover.target = space.floats[np.uint64(at)]
        count += 1
    return count


@inline
def _lane_start(floats: NDArray[np.float32], sums: int, width: int, lane: int) -> Any:
    """Return the weight of all the lanes before this one."""
    return floats[np.uint64(sums + (width + lane - 1) * int(lane > 0))]


@inline
def _aim(shard: Shard, space: _Workspace, width: int, mover: Any, coin: Any) -> None:
    """Move the target past the old topic's own weight, and work out what the proposal must weigh."""
    old = signed(shard.topics[mover.token])
    sums = signed(mover.sums)
    mover.old = old
    mover.theta = signed(shard.docs[mover.token]) * width
    summed, staying, others = _own_weights(space, width, mover.theta, sums, old)
    lane_start = _lane_start(space.floats, sums, width, old & (WIDTH - 1))
    old_start = lane_start + space.floats[np.uint64(sums + old)]
    mover.target += summed * np.float32(mover.target >= old_start)
    mover.least = others + staying - max(others, staying) / coin


@inline
def _propose(space: _Workspace, unrolled: tuple[int, ...], mover: Any, last_topic: int) -> None:
    """Find the topic that the target falls in, and keep it if it is accepted."""
    floats = space.floats
    width = len(unrolled) * WIDTH
    sums = signed(mover.sums)
    lane = lanes.count_up_to(lanes.load(floats, sums + width), mover.target) & (WIDTH - 1)
    rest = mover.target - _lane_start(floats, sums, width, lane)
    row = lanes.count_down(floats, sums + WIDTH + lane, rest, unrolled)
    new = min(row * WIDTH + lane, last_topic)
    weight = space.theta[mover.theta + np.uint64(new)] * floats[np.uint64(_row(_PHI, width) + new)]
    mover.new = mover.old + (new - mover.old) * int(weight > mover.least)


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
    """Move each token's topic towards p(z = k) ∝ (n_dk + α_dk) · (n_wk + β_wk) / (n_k + B_k)."""
    width = len(unrolled) * WIDTH
    last_topic = len(priors.alpha) - 1
    floats = space.floats
    special = 0
    for run in range(len(shard.words)):
        special = _open_word(floats, width, shard.words[run], counts, priors, special)
        cells = counts.starts[shard.words[min(run + 3, len(shard.words) - 1)]]
        lanes.prefetch(counts.topics, cells)
        lanes.prefetch(counts.values, cells)
        run_end = signed(shard.starts[run + 1])
        for first in range(signed(shard.starts[run]), run_end, _BLOCK):
            end = min(first + _BLOCK, run_end)
            first_group = signed(space.token_groups[np.uint64(first)])
            for group in range(first_group, signed(space.token_groups[np.uint64(end - 1)]) + 1):
                _weigh(space, width, group, first_group)
            _fill_uniforms(floats, end - first, stream, 2 * first)
            n_movers = _find_movers(shard, space, width, first, end)
            _fill_uniforms(floats, n_movers, stream, 2 * first + 1)
            # Three short loops overlap in the CPU, where one long one would wait on itself.
            for at in range(np.uint64(n_movers)):
                _aim(shard, space, width, space.movers[at], floats[at])
            for at in range(np.uint64(n_movers)):
                _propose(space, unrolled, space.movers[at], last_topic)
            for at in range(np.uint64(n_movers)):
                mover = space.movers[at]
                space.theta[mover.theta + mover.old] -= np.float32(1)
                space.theta[mover.theta + mover.new] += np.float32(1)
                new_topics[mover.token] = mover.new
