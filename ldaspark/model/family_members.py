"""Which family each topic is in. A topic stays in its family, and a new one joins or founds one."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.kernels.algebra import times_sparse
from ldaspark.model import tree
from ldaspark.model.scored_sample import ScoredSample
from ldaspark.model.trained_model import TrainedModel

# The usual number of families is the square root of K times one of these, but at most this share of K.
_FACTOR_FOR_SHORT_TEXTS = 5
_FACTOR_FOR_LONG_TEXTS = 2.2
_MAX_SHARE = 2 / 3
_UNRELATED = 0.05  # the mean similarity under which topics are not joined, unless that is asked for
_STEPS = 5

Members = dict[int, int]  # each topic's family, by their ids


def _clustered(
    sample: ScoredSample, shares: NDArray[np.float64], n_families: int | None
) -> NDArray[np.int64]:
    """Return a group for each topic, by cutting the tree of the largest and moving each to its nearest."""
    contexts = sample.contexts
    largest = np.sort(np.argsort(-shares, kind="stable")[: tree.LINKED_AT_ONCE])
    if n_families and n_families > len(largest):
        largest = np.arange(len(shares))
    joins = tree.linked(contexts[largest], np.zeros(len(largest), np.int64))
    if not n_families:
        factor = _FACTOR_FOR_SHORT_TEXTS if sample.has_short_texts else _FACTOR_FOR_LONG_TEXTS
        usual = int(min(factor * math.sqrt(len(shares)), _MAX_SHARE * len(shares)))
        n_families = max(usual, 1 + sum(join.height > 1 - _UNRELATED for join in joins))

    groups = np.zeros(len(shares), np.int64)
    weights = np.zeros(len(shares))
    for number, own in enumerate(tree.cut(joins, n_families, np.ones(len(largest), bool))):
        groups[largest[own]] = number
    weights[largest] = shares[largest]
    for _ in range(_STEPS):
        centres = tree.summed(contexts, groups, weights)
        lengths = np.sqrt(np.bincount(centres.tocoo().row, centres.data**2, centres.shape[0]))
        alike = times_sparse(contexts, centres.T) / np.maximum(lengths, 1e-12)
        moved = alike.argmax(axis=1)
        # A group that would be left empty keeps its topics.
        while (is_emptied := ~np.isin(groups, moved)).any():
            moved[is_emptied] = groups[is_emptied]
        if np.array_equal(moved, groups):
            break
        groups = moved
        weights = shares
    return groups


def with_new_topics(
    model: TrainedModel,
    members: Members,
    sample: ScoredSample,
    n_families: int | None,
    next_id: int,
) -> Members:
    """Give a family to each topic that lacks one.

    All the topics are clustered afresh. A new one joins the nearest family that its cluster has a topic
    of, and a cluster of new topics alone founds a family.
    """
    contexts = sample.contexts
    groups = _clustered(sample, model.shares, n_families)
    ids = np.array(model.topic_ids)
    is_old = np.isin(ids, list(members))
    old = np.flatnonzero(is_old)
    family_ids, old_families = np.unique(
        [members[topic] for topic in ids[old]], return_inverse=True
    )
    alike = np.zeros((model.n_topics, 0), np.float32)
    if len(old):
        alike = times_sparse(contexts, tree.means(contexts[old], old_families).T)

    members = dict(members)
    room = (n_families or model.n_topics) - len(family_ids)
    for group in np.argsort(-np.bincount(groups, model.shares), kind="stable"):
        new = np.flatnonzero((groups == group) & ~is_old)
        candidates = np.unique(old_families[groups[old] == group])
        if not len(candidates) and room > 0:
            members |= dict.fromkeys(ids[new].tolist(), next_id)
            next_id += 1
            room -= 1
            continue
        candidates = candidates if len(candidates) else np.arange(len(family_ids))
        nearest = candidates[alike[np.ix_(new, candidates)].argmax(axis=1)]
        members |= zip(ids[new].tolist(), family_ids[nearest].tolist(), strict=True)
    return members


def regrouped(
    model: TrainedModel,
    members: Members,
    joins: Sequence[tree.Join],
    n_families: int,
    named: set[int],
    next_id: int,
) -> Members:
    """Join or split the families along their tree, until there are so many.

    A family's id goes to its largest part. Among joined families, a `named` one or else the largest keeps
    its id. A topic that a person has moved stays with its family's id.
    """
    ids = model.topic_ids
    with_unmoved = {members[topic] for topic in ids if topic not in model.moved}
    is_counted = [topic not in model.moved or members[topic] not in with_unmoved for topic in ids]
    groups = tree.cut(joins, n_families, np.array(is_counted))

    parts: Mapping[int, Counter[int]] = defaultdict(Counter)  # each family's share in each group
    for number, group in enumerate(groups):
        for position in group:
            parts[members[ids[position]]][number] += model.shares[position]
    home = {family: own.most_common(1)[0][0] for family, own in parts.items()}
    by_rank = sorted(parts, key=lambda family: (family in named, parts[family].total(), -family))
    id_of = {home[family]: family for family in by_rank}
    new_ids = count(next_id)
    group_ids = [
        id_of[number] if number in id_of else next(new_ids) for number in range(len(groups))
    ]

    found = {topic: group_ids[home[members[topic]]] for topic in ids}
    for family, group in zip(group_ids, groups, strict=True):
        found |= {ids[position]: family for position in group}
    return found
