"""How many documents hold each pair of some words."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs.kernels.pairs import add_pairs

_DOCUMENTS_AT_ONCE = 4096


def pair_counts(documents: Documents, lists: NDArray[np.int64], n_words: int) -> NDArray[np.int64]:
    """Count, at [list, i, j], the documents that hold both the list's i-th word and its j-th."""
    words, positions = np.unique(lists, return_inverse=True)
    table = np.full(n_words, -1, np.int32)
    table[words] = np.arange(len(words))
    listed = documents.translated(table)
    counts = np.zeros((*lists.shape, lists.shape[1]), np.int64)
    n_docs = len(listed.starts) - 1
    for first in range(0, n_docs, _DOCUMENTS_AT_ONCE):
        some = listed.between(first, min(first + _DOCUMENTS_AT_ONCE, n_docs))
        bits = np.zeros((len(words), len(some.starts) // 64 + 1), np.int64)
        add_pairs(some.starts, some.words, positions.reshape(lists.shape), bits, counts)
    return counts
