"""The tokens of a batch of documents."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.documents import Documents
from ldaspark.arrays.jit import kernel, plain
from ldaspark.arrays.octets import OCTET, octet, put_octet
from ldaspark.arrays.offsets import Selection
from ldaspark.text.tokenizer import END

_SLACK = bytes(2 * OCTET)  # that a copy may run over by


class Tokens(NamedTuple):
    """Some documents, whose words are positions in their own list of spellings."""

    spellings: list[str]
    documents: Documents
    links: NDArray[np.uint8] | None = (
        None  # of each token to the one before; tokens as given have none
    )

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> "Tokens":
        data = b"".join(packed)
        offsets = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == END[0]) + 1)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        coded = pa.Array.from_buffers(
            pa.large_binary(), len(offsets) - 1, buffers
        ).dictionary_encode()
        starts = np.searchsorted(offsets, np.cumsum([0, *map(len, packed)]))
        spellings = [
            spelling[:-1].decode() for spelling in coded.dictionary.to_numpy(zero_copy_only=False)
        ]
        return cls(spellings, Documents(starts, coded.indices.to_numpy()))

    def packed(self) -> Iterator[memoryview]:
        """Yield each document's tokens as `pack` would."""
        spelled = np.frombuffer(
            bytearray(END).join([*map(str.encode, self.spellings), _SLACK]), np.uint8
        )
        starts = np.append(0, np.flatnonzero(spelled == END[0]) + 1)
        documents = Documents(plain(self.documents.starts), plain(self.documents.words))
        ends = np.zeros(len(documents.starts), np.int64)
        _measure(documents, starts, ends)
        data = np.empty(ends[-1] + len(_SLACK), np.uint8)
        _spell(documents.words, starts, spelled, data)
        view = data.data
        return (view[start:end] for start, end in pairwise(ends.tolist()))

    def joining(self, count: int) -> "Tokens":
        """Make one document of each so many in a row."""
        return self._replace(
            documents=self.documents._replace(starts=self.documents.starts[::count].copy())
        )

    def of_documents(self, chosen: Selection) -> "Tokens":
        """Return some of the documents, with the same list of spellings."""
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        starts = self.documents.starts
        links = None if self.links is None else runs.gathered(starts, self.links, rows)[1]
        return Tokens(self.spellings, self.documents.take(rows), links)

    def take(self, chosen: Selection) -> "Tokens":
        _, documents, links = self.of_documents(chosen)
        used = np.bincount(documents.words, minlength=len(self.spellings)) > 0
        codes = (np.cumsum(used, dtype=np.int32) - 1)[documents.words]
        spellings = [self.spellings[code] for code in np.flatnonzero(used).tolist()]
        return Tokens(spellings, documents._replace(words=codes), links)


@kernel
def _measure(documents: Documents, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
    """Fill in where each document's bytes end."""
    size = 0
    for doc in range(len(ends) - 1):
        for token in range(np.uint64(documents.starts[doc]), np.uint64(documents.starts[doc + 1])):
            word = np.uint32(documents.words[token])
            size += starts[word + np.uint32(1)] - starts[word]
        ends[doc + 1] = size


@kernel
def _spell(
    words: NDArray[np.int32],
    starts: NDArray[np.int64],
    spelled: NDArray[np.uint8],
    data: NDArray[np.uint8],
) -> None:
    """Copy each word's bytes, sixteen at a time. The next word writes over those that are too many."""
    filled = 0
    for word in words:
        first = starts[np.uint32(word)]
        size = starts[np.uint32(word + 1)] - first
        at = 0
        while at < size:
            put_octet(data, filled + at, octet(spelled, first + at))
            put_octet(data, filled + at + OCTET, octet(spelled, first + at + OCTET))
            at += 2 * OCTET
        filled += size
