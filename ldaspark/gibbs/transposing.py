"""Between the two orders of tokens: document by document, and a shard's word by word."""

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays import runs
from ldaspark.arrays.documents import Documents
from ldaspark.arrays.jit import kernel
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


def by_document(shard: Shard) -> tuple[Documents, NDArray[np.int32]]:
    """Return the documents, each sorted by word, and where each of their tokens lies in the shard."""
    starts = starts_of(shard.doc_lengths)
    order = np.empty(len(shard.docs), np.int32)
    _order(shard.docs, starts[:-1].astype(np.int32), order)
    return Documents(starts, shard.token_words().take(order)), order


@kernel
def _order(docs: Integers, cursors: NDArray[np.int32], order: NDArray[np.int32]) -> None:
    for token, doc in enumerate(docs):
        place = cursors[doc]
        cursors[doc] = place + 1
        order[np.uint32(place)] = token
