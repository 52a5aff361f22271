"""A hierarchy of the topics, by average linkage: first within each family, and then of the families."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.gibbs.kernels.algebra import times_sparse
from ldaspark.model.trained_model import TrainedModel

TABLE = "topic_tree"
LINKED_AT_ONCE = 3000  # vectors whose distances are held together


class Join(NamedTuple):
    """Two nodes that make another. Nodes 0 to K − 1 are the topics by position, and join i is K + i."""

    first: int
    second: int
    height: float  # one less their mean similarity, and one more than that between families


def linked(vectors: sparse.csr_array, groups: NDArray[np.int64]) -> list[Join]:
    """Return the K − 1 joins, each after its children. No join leaves a group until that is one node."""
    joins: list[Join] = []

    def link(own: sparse.csr_array, nodes: Sequence[int], offset: int) -> int:
        """Join the nodes that have these vectors, and return the top one. Very many go in blocks."""
        tops = []
        for first in range(0, len(nodes), LINKED_AT_ONCE):
            block = slice(first, first + LINKED_AT_ONCE)
            known = list(nodes[block])
            for left, right, distance, _ in _linkage(own[block]):
                joins.append(Join(known[int(left)], known[int(right)], offset + float(distance)))
                known.append(len(groups) + len(joins) - 1)
            tops.append(known[-1])
        top, *others = tops
        for other in others:
            joins.append(Join(top, other, offset + 1))
            top = len(groups) + len(joins) - 1
        return top

    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    tops = [link(vectors[own], own.tolist(), 0) for own in members]
    link(means(vectors, groups), tops, 1)
    return joins


def means(vectors: sparse.csr_array, groups: NDArray[np.int64]) -> sparse.csr_array:
    return summed(vectors, groups, 1 / np.bincount(groups)[groups])


def summed(
    vectors: sparse.csr_array, groups: NDArray[np.int64], weights: NDArray[np.float64]
) -> sparse.csr_array:
    """Return each group's weighted sum of vectors. `bincount` adds in one order on every CPU."""
    cells = vectors.tocoo()
    width = vectors.shape[1]
    keys, places = np.unique(groups[cells.row] * width + cells.col, return_inverse=True)
    values = np.bincount(places, cells.data * weights[cells.row], len(keys))
    return sparse.csr_array((values, np.divmod(keys, width)), (groups.max() + 1, width))


def _linkage(vectors: sparse.csr_array) -> NDArray[np.float64]:
    from scipy.cluster.hierarchy import linkage  # which is slow to load

    count = vectors.shape[0]
    if count < 2:
        return np.empty((0, 4))
    alike = times_sparse(vectors, vectors.T)[np.triu(np.ones((count, count), bool), 1)]
    return np.asarray(linkage(1 - alike.clip(0, 1), "average"))


def joins_of(model: TrainedModel) -> Sequence[Join]:
    """Return the joins of a model's stored tree. Without one, its topics are linked by their own words."""
    if not model.folder or TABLE not in model.metadata.tables:
        groups = model.family_positions if model.families else np.zeros(model.n_topics, np.int64)
        return linked(model.roots(), groups)
    rows = model.table(TABLE).sort_by("node").to_pydict()
    children = np.argsort(rows["parent"][:-1], kind="stable").reshape(-1, 2).tolist()
    return list(map(Join, *zip(*children, strict=True), rows["height"][model.n_topics :]))


def cut(joins: Sequence[Join], count: int, is_counted: NDArray[np.bool_]) -> list[list[int]]:
    """Cut the tree into `count` groups of positions. Topics that are not counted are left out of them."""
    n_topics = len(is_counted)
    leaves = {topic: [topic] if is_counted[topic] else [] for topic in range(n_topics)}
    left = int(is_counted.sum())
    for number in sorted(range(len(joins)), key=lambda number: joins[number].height):
        if left <= count:
            break
        first = leaves.pop(joins[number].first)
        second = leaves.pop(joins[number].second)
        leaves[n_topics + number] = first + second
        left -= bool(first and second)
    return [group for group in leaves.values() if group]
