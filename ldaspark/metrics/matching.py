"""Topics compared by their words, which needs no common corpus or vocabulary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ldaspark.model.topic_model import TopicModel


class Match(NamedTuple):
    first: int  # positions
    second: int
    similarity: float


def similarities(first: TopicModel, second: TopicModel) -> NDArray[np.float64]:
    """Σ_w √(φ_w·φ′_w) over each topic's top hundred words, renormalised: 0 to 1.

    The root keeps one very common word, such as `film`, from making all topics look alike.
    """
    n_first, n_second = len(first.vocabulary), len(second.vocabulary)
    in_first = first.encoder.ids(second.vocabulary)
    second_ids = np.where(in_first >= 0, in_first, n_first + np.arange(n_second))

    def roots(model: TopicModel, ids: NDArray[np.int64]) -> sparse.csr_array:
        words, probabilities = model.ranking
        values = np.sqrt(probabilities / probabilities.sum(axis=1, keepdims=True))
        cells = np.indices(words.shape)[0].ravel(), ids[words].ravel()
        return sparse.csr_array((values.ravel(), cells), (model.n_topics, n_first + n_second))

    products = roots(first, np.arange(n_first)) @ roots(second, second_ids).T
    return np.asarray(products.toarray().clip(max=1))


def match(first: TopicModel, second: TopicModel, at_least: float = 0) -> list[Match]:
    """The one-to-one pairs with the greatest total similarity."""
    table = similarities(first, second)
    rows, columns = linear_sum_assignment(np.where(table >= at_least, table, 0), maximize=True)
    pairs = (Match(int(i), int(j), float(table[i, j])) for i, j in zip(rows, columns, strict=True))
    return [pair for pair in pairs if pair.similarity >= at_least]
