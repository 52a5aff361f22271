"""Between the two orders of tokens: document by document, and a shard's word by word."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.documents import Documents
from ldaspark.arrays.jit import Value, kernel
from ldaspark.arrays.offsets import Integers, starts_of
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.packed_shard import Shard, doc_type


def pack(number: int, documents: Documents, evidence: Evidence | None = None) -> Shard:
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
    return shard._replace(evidence=evidence) if evidence else shard


def documents_of(shard: Shard) -> Documents:
    """Return the documents, each sorted by word."""
    return Documents(starts_of(shard.doc_lengths), by_document(shard, shard.token_words()))


def by_document(shard: Shard, values: NDArray[Value]) -> NDArray[Value]:
    """Take a value for each token from the shard's order to that of `documents_of`."""
    moved = np.empty_like(values)
    _scatter(shard.docs, _first_places(shard), values, moved)
    return moved


def by_word(shard: Shard, values: NDArray[Value]) -> NDArray[Value]:
    """Undo `by_document`."""
    moved = np.empty_like(values)
    _gather(shard.docs, _first_places(shard), values, moved)
    return moved


def _first_places(shard: Shard) -> NDArray[np.uint32]:
    return starts_of(shard.doc_lengths).astype(np.uint32)


@kernel
def _scatter(
    docs: Integers, places: NDArray[np.uint32], values: NDArray[Value], moved: NDArray[Value]
) -> None:
    for token, doc in enumerate(docs):
        moved[places[doc]] = values[token]
        places[doc] += 1


@kernel
def _gather(
    docs: Integers, places: NDArray[np.uint32], values: NDArray[Value], moved: NDArray[Value]
) -> None:
    for token, doc in enumerate(docs):
        moved[token] = values[places[doc]]
        places[doc] += 1
