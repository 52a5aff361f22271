"""A shard: some documents' tokens and their topics, packed word by word."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.counts import starts_of


class Documents(NamedTuple):
    """Word ids, document by document."""

    starts: NDArray[np.int64]  # [documents + 1]
    words: NDArray[np.int32]  # [tokens]

    @classmethod
    def from_bytes(cls, encoded: Sequence[bytes]) -> "Documents":
        """From each document's word ids as little-endian int32."""
        lengths = np.array([len(words) // 4 for words in encoded], np.int64)
        return cls(starts_of(lengths), np.frombuffer(bytearray().join(encoded), "<i4"))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def owners(self) -> NDArray[np.int64]:
        """The document of each token."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def positions(self) -> NDArray[np.int64]:
        """Of each token in its document."""
        return np.arange(len(self.words)) - self.starts[self.owners()]

    def scrambled(self) -> "Documents":
        """Each bag of words in an order that looks random, and depends on that bag alone."""
        keys = (self.positions() * 1_000_003 + self.words).astype(np.uint64)
        for _ in range(2):
            keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        return self._replace(words=self.words[np.lexsort((keys, self.owners()))])

    def keeping(self, kept: NDArray[np.bool_]) -> "Documents":
        """The same documents with only some of their tokens."""
        return Documents(starts_of(kept)[self.starts], self.words[kept])


class Shard(NamedTuple):
    """Tokens sorted by word and then by document.

    A sweep in this order needs one word's counts at a time, so it never builds a W x K table.
    """

    number: int
    words: NDArray[np.int32]  # [distinct words] ascending; only this shard's own
    starts: NDArray[np.int32]  # [distinct words + 1] where each word's tokens begin
    docs: NDArray[Any]  # [tokens] uint16 or uint32 position in doc_lengths
    topics: NDArray[Any]  # [tokens] uint8 or uint16
    doc_lengths: NDArray[np.int32]  # [documents]

    def token_words(self) -> NDArray[np.int32]:
        return np.repeat(self.words, np.diff(self.starts))

    def by_document(self) -> tuple[Documents, NDArray[np.int64]]:
        """The documents, each sorted by word, and where each of their tokens lies in the shard."""
        order = np.argsort(self.docs, kind="stable")
        return Documents(starts_of(self.doc_lengths), self.token_words()[order]), order


def default_shards(n_tokens: int) -> int:
    """A power of two: enough to use a cluster, few enough that tokens outnumber a shard's words."""
    wanted = max(math.sqrt(n_tokens / 200_000), n_tokens / 2_000_000, 1)
    return min(1 << math.ceil(math.log2(wanted)), 16_384)


def topic_type(n_topics: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if n_topics <= 1 << 8 else np.uint16


def doc_type(n_docs: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if n_docs <= 1 << 16 else np.uint32


def pack(number: int, documents: Documents) -> Shard:
    """A shard whose tokens have no topics yet."""
    keys = np.sort(documents.words.astype(np.int64) << 32 | documents.owners())
    per_word = np.bincount(documents.words)
    words = np.flatnonzero(per_word)
    lengths = documents.lengths.astype(np.int32)
    return Shard(
        number,
        words.astype(np.int32),
        starts_of(per_word[words]).astype(np.int32),
        (keys & 0xFFFFFFFF).astype(doc_type(len(lengths))),
        np.empty(0, np.uint8),
        lengths,
    )
