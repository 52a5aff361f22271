"""Documents as word ids."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.offsets import Integers, Selection, starts_of


def balanced(sizes: NDArray[np.int64], count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Put each size into one of `count` bins, the largest first. Return the bins and their totals."""
    heap = [(0, number) for number in range(count)]
    bins = np.zeros(len(sizes), np.int64)
    for at in np.argsort(-sizes, kind="stable").tolist():
        load, number = heap[0]
        bins[at] = number
        heapq.heapreplace(heap, (load + int(sizes[at]), number))
    return bins, np.array([load for load, _ in sorted(heap, key=lambda pair: pair[1])])


def mixed(numbers: Integers) -> NDArray[np.uint64]:
    """Return a hash of each number."""
    keys = numbers.astype(np.uint64)
    for _ in range(2):
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return keys


class Documents(NamedTuple):
    """Word ids, document by document."""

    starts: NDArray[np.int64]  # [documents + 1]
    words: NDArray[np.int32]  # [tokens]

    @classmethod
    def joined(cls, parts: Sequence["Documents"]) -> "Documents":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(starts_of(lengths), np.concatenate([part.words for part in parts]))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def owners(self) -> NDArray[np.int64]:
        """Return the document of each token."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def positions(self) -> NDArray[np.int64]:
        """Return the position of each token in its document."""
        return np.arange(len(self.words)) - self.starts[self.owners()]

    def doc_counts(self, n_words: int) -> NDArray[np.int64]:
        """Return the number of documents that hold each word."""
        return runs.runs_holding(self.starts, self.words, n_words)

    def translated(self, table: NDArray[np.int32]) -> "Documents":
        """Replace each word by its entry in the table, and drop those whose entry is negative."""
        return Documents(*runs.translated(self.starts, self.words, table))

    def sorted_by_word(self, n_words: int) -> "Documents":
        """Return the same documents, each with its words in ascending order."""
        by_word = runs.transposed(self.starts, self.words, n_words)
        return Documents(*runs.transposed(*by_word, len(self.starts) - 1))

    def between(self, first: int, end: int) -> "Documents":
        starts = self.starts[first : end + 1]
        return Documents(starts - starts[0], self.words[starts[0] : starts[-1]])

    def scrambled(self) -> "Documents":
        """Put each document's words in an order that looks random, and depends on that document alone."""
        keys = mixed(self.positions() * 1_000_003 + self.words)
        return self._replace(words=self.words[np.lexsort((keys, self.owners()))])

    def keeping(self, kept: NDArray[np.bool_]) -> "Documents":
        """Return the same documents with only some of their tokens."""
        return Documents(starts_of(kept)[self.starts], self.words[kept])

    def take(self, chosen: Selection) -> "Documents":
        """Return the documents at these positions, or where this mask is set."""
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        return Documents(*runs.gathered(self.starts, self.words, positions))
