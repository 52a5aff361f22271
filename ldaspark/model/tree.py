"""A hierarchy of the topics, by Ward's linkage on √φ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.model.trained_model import TrainedModel

_AT_ONCE = 2500  # topics whose distances are held together


class Join(NamedTuple):
    """Two nodes that make another. Nodes 0 to K − 1 are the topics by position, and join i is K + i."""

    first: int
    second: int
    height: float


def joins_of(model: TrainedModel) -> list[Join]:
    """Return the K − 1 joins, each after its children.

    A very large model is linked in blocks of topics with like top words, and then block to block.
    """
    from scipy.cluster.hierarchy import linkage  # which is slow to load

    roots = model.roots()
    by_top_word = np.argsort(model.ranking[0][:, 0], kind="stable")
    joins: list[Join] = []
    tops = []
    for block in np.array_split(by_top_word, -(-model.n_topics // _AT_ONCE)):
        nodes = sorted(block.tolist())
        if len(nodes) > 1:
            alike = (roots[nodes] @ roots[nodes].T).toarray()[
                np.triu(np.ones((len(nodes),) * 2, bool), 1)
            ]
            for first, second, height, _ in linkage(np.sqrt(np.maximum(2 - 2 * alike, 0)), "ward"):
                joins.append(Join(nodes[int(first)], nodes[int(second)], float(height)))
                nodes.append(model.n_topics + len(joins) - 1)
        tops.append(nodes[-1])
    top, *others = tops
    highest = max((join.height for join in joins), default=0)
    for other in others:
        joins.append(Join(top, other, highest))
        top = model.n_topics + len(joins) - 1
    return joins


def families(model: TrainedModel, count: int) -> list[list[int]]:
    """Cut the tree into `count` families of topics, by position. Hidden topics are left out of them."""
    joins = joins_of(model)
    shown: NDArray[np.bool_] = model.shown
    leaves = {topic: [topic] if shown[topic] else [] for topic in range(model.n_topics)}
    left = int(shown.sum())
    for number in sorted(range(len(joins)), key=lambda number: joins[number].height):
        if left <= count:
            break
        first = leaves.pop(joins[number].first)
        second = leaves.pop(joins[number].second)
        leaves[model.n_topics + number] = first + second
        left -= bool(first and second)
    return [family for family in leaves.values() if family]
