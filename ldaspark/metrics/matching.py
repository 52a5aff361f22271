"""Topics compared by their words, which needs no common corpus or vocabulary."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ldaspark.model.trained_model import TrainedModel


class Match(NamedTuple):
    first: int  # positions
    second: int
    similarity: float


def similarities(first: TrainedModel, second: TrainedModel) -> NDArray[np.float64]:
    """Σ_w √(φ_w·φ′_w) over each topic's top hundred words, renormalised: 0 to 1.

    The root keeps one very common word, such as `film`, from making all topics look alike.
    """
    n_first = len(first.vocabulary)
    n_second = len(second.vocabulary)
    in_first = first.encoder.ids_of_anothers(second.vocabulary)
    second_ids = np.where(in_first >= 0, in_first, n_first + np.arange(n_second))

    def roots(model: TrainedModel, ids: NDArray[np.int64]) -> sparse.csr_array:
        words, probabilities = model.ranking
        values = np.sqrt(probabilities / probabilities.sum(axis=1, keepdims=True))
        cells = np.indices(words.shape)[0].ravel(), ids[words].ravel()
        return sparse.csr_array((values.ravel(), cells), (model.n_topics, n_first + n_second))

    products = roots(first, np.arange(n_first)) @ roots(second, second_ids).T
    return np.asarray(products.toarray().clip(max=1))


def match(first: TrainedModel, second: TrainedModel, at_least: float = 0) -> list[Match]:
    """Pair two models' topics one to one, for the greatest total similarity."""
    table = similarities(first, second)
    rows, columns = _best_pairs(np.where(table >= at_least, table, 0))
    pairs = (Match(int(i), int(j), float(table[i, j])) for i, j in zip(rows, columns, strict=True))
    return [pair for pair in pairs if pair.similarity >= at_least]


def recurrence(first: list[list[str]], second: list[list[str]]) -> float:
    """Return the share of topics that, paired one to one, have six of their top ten words in common."""
    ours, theirs = ([set(words[:10]) for words in topics] for topics in (first, second))
    shared = np.array([[len(a & b) / max(len(a), 1) for b in theirs] for a in ours])
    return float((shared[_best_pairs(shared)] >= 0.6).mean())


def _best_pairs(table: NDArray[np.float64]) -> Any:
    from scipy.optimize import linear_sum_assignment  # slow to load, and a first run needs none

    return linear_sum_assignment(table, maximize=True)
