"""Topics compared by their words, which needs no common corpus or vocabulary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.model.trained_model import TrainedModel

_BLOCK_CELLS = 1_000_000
_MAX_EXACT_CELLS = 9_000_000  # the most that are held at once to find the best pairing
_CANDIDATES = 10


class Match(NamedTuple):
    first: int  # positions
    second: int
    similarity: float


class Nearest(NamedTuple):
    """For each topic, the position of the topic that is most like it, and their similarity."""

    positions: NDArray[np.int64]
    similarities: NDArray[np.float64]


def similarities(first: TrainedModel, second: TrainedModel) -> NDArray[np.float64]:
    """Return the whole table of similarities. Its size is the product of the two models' K."""
    return np.concatenate([block for _, block in _similarity_blocks(first, second)])


def nearest(model: TrainedModel) -> Nearest:
    """Find each topic's closest other topic, in memory that does not grow with K²."""
    positions = []
    values = []
    for first_row, block in _similarity_blocks(model, model):
        np.fill_diagonal(block[:, first_row:], 0)
        positions.append(block.argmax(axis=1))
        values.append(block.max(axis=1))
    return Nearest(np.concatenate(positions), np.concatenate(values))


def match(first: TrainedModel, second: TrainedModel, at_least: float = 0) -> list[Match]:
    """Pair two models' topics one to one, for the greatest total similarity."""
    if first.n_topics * second.n_topics > _MAX_EXACT_CELLS:
        return _match_greedily(first, second, at_least)
    table = similarities(first, second)
    rows, columns = _best_pairs(np.where(table >= at_least, table, 0))
    pairs = (Match(int(i), int(j), float(table[i, j])) for i, j in zip(rows, columns, strict=True))
    return [pair for pair in pairs if pair.similarity >= at_least]


def _match_greedily(first: TrainedModel, second: TrainedModel, at_least: float) -> list[Match]:
    """Pair the most similar topics first, from among each topic's few closest."""
    candidates = []
    for first_row, block in _similarity_blocks(first, second):
        closest = np.argsort(-block, axis=1, kind="stable")[:, :_CANDIDATES]
        for row, columns in enumerate(closest.tolist()):
            candidates += [Match(first_row + row, at, float(block[row, at])) for at in columns]
    pairs = {}
    taken = set()
    for pair in sorted(candidates, key=lambda pair: -pair.similarity):
        if pair.similarity >= at_least and pair.first not in pairs and pair.second not in taken:
            pairs[pair.first] = pair
            taken.add(pair.second)
    return sorted(pairs.values())


def _similarity_blocks(
    first: TrainedModel, second: TrainedModel
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Yield the table of similarities some rows at a time, each block after its first row's number."""
    rows = first.roots()
    columns = second.roots(first).T.tocsr()
    height = max(_BLOCK_CELLS // second.n_topics, 1)
    for first_row in range(0, first.n_topics, height):
        yield first_row, (rows[first_row : first_row + height] @ columns).toarray().clip(max=1)


def recurrence(first: list[list[str]], second: list[list[str]]) -> float:
    """Return the share of topics that, paired one to one, have six of their top ten words in common."""
    ours, theirs = ([set(words[:10]) for words in topics] for topics in (first, second))
    shared = np.array([[len(a & b) / max(len(a), 1) for b in theirs] for a in ours])
    return float((shared[_best_pairs(shared)] >= 0.6).mean())


def _best_pairs(table: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    best = table.argmax(axis=1)
    if len(np.unique(best)) == len(best) and table.any(axis=1).all():  # Each row can have its best.
        return np.arange(len(best)), best
    from scipy.optimize import linear_sum_assignment  # slow to load, and most nights need none

    return linear_sum_assignment(table, maximize=True)
