"""How many documents hold each pair of some words, counted on a bit for each word and document."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.documents import Documents
from ldaspark.gibbs.kernels import lanes
from ldaspark.gibbs.kernels.jit import kernel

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
        _count(some, positions.reshape(lists.shape), bits, counts)
    return counts


@kernel
def _count(
    documents: Documents,
    lists: NDArray[np.int64],
    bits: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> None:
    for doc in range(len(documents.starts) - 1):
        for token in range(documents.starts[doc], documents.starts[doc + 1]):
            bits[np.uint32(documents.words[token]), doc >> 6] |= 1 << (doc & 63)
    for number in range(len(lists)):
        for i in range(lists.shape[1]):
            for j in range(i + 1):
                first = bits[lists[number, i]]
                second = bits[lists[number, j]]
                both = 0
                for block in range(len(first)):
                    both += lanes.count_bits(first[block] & second[block])
                counts[number, i, j] += both
                counts[number, j, i] = counts[number, i, j]
