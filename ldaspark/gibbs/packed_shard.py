"""A shard: some documents' tokens and their topics, packed word by word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.offsets import Integers
from ldaspark.gibbs.evidence import Evidence

_NO_EVIDENCE = Evidence.none(0)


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
    evidence: Evidence = _NO_EVIDENCE

    def token_words(self) -> NDArray[np.int32]:
        return np.repeat(self.words, np.diff(self.starts))


def topic_type(n_topics: int) -> type[np.unsignedinteger]:
    return np.uint8 if n_topics <= 1 << 8 else np.uint16


def doc_type(n_docs: int) -> type[np.unsignedinteger]:
    return np.uint16 if n_docs <= 1 << 16 else np.uint32
