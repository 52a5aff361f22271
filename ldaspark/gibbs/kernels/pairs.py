"""Counting the documents that hold two words, on a bit for each word and document."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.jit import kernel
from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.kernels import lanes


@kernel
def add_pairs(
    starts: Integers,
    words: Integers,
    lists: NDArray[np.int64],
    bits: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> None:
    """Set a bit for each word in each document, and add the bits that two words share to `counts`."""
    for doc in range(len(starts) - 1):
        for token in range(starts[doc], starts[doc + 1]):
            bits[np.uint32(words[token]), doc >> 6] |= 1 << (doc & 63)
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
