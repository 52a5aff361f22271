"""A shard: some documents' tokens and their topics, packed word by word."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.gibbs.documents import Documents, Integers, starts_of
from ldaspark.gibbs.kernels import runs


class Shard(NamedTuple):
    """Some documents' tokens and their topics, sorted by word and then by document.

    A sweep in this order needs one word's counts at a time, so it never builds a W x K table.
    """

    number: int
    words: NDArray[np.int32]  # [distinct words] ascending; only this shard's own
    starts: NDArray[np.int32]  # [distinct words + 1] where each word's tokens begin
    docs: Integers  # [tokens] uint16 or uint32 position in doc_lengths
    topics: Integers  # [tokens] uint8 or uint16
    doc_lengths: NDArray[np.int32]  # [documents]
    vectors: NDArray[np.int8] = np.zeros(
        (0, 0), np.int8
    )  # [documents, dimensions], if there are any

    def token_words(self) -> NDArray[np.int32]:
        return np.repeat(self.words, np.diff(self.starts))

    def by_document(self) -> tuple[Documents, NDArray[np.int32]]:
        """Return the documents, each sorted by word, and where each of their tokens lies in the shard."""
        each_token = np.arange(len(self.docs) + 1)
        starts, order = runs.transposed(
            each_token, self.docs.astype(np.int32), len(self.doc_lengths)
        )
        return Documents(starts, self.token_words().take(order)), order


def topic_type(n_topics: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if n_topics <= 1 << 8 else np.uint16


def doc_type(n_docs: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if n_docs <= 1 << 16 else np.uint32


def pack(number: int, documents: Documents, vectors: NDArray[np.int8] | None = None) -> Shard:
    """Make a shard whose tokens have no topics yet."""
    starts, docs = runs.transposed(
        documents.starts, documents.words, documents.words.max(initial=-1) + 1
    )
    per_word = np.diff(starts)
    words = np.flatnonzero(per_word)
    lengths = documents.lengths.astype(np.int32)
    shard = Shard(
        number,
        words.astype(np.int32),
        starts_of(per_word[words]).astype(np.int32),
        docs.astype(doc_type(len(lengths))),
        np.empty(0, np.uint8),
        lengths,
    )
    return shard if vectors is None or not vectors.size else shard._replace(vectors=vectors)
