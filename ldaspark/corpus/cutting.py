"""A document too long for a shard is sampled in pieces, or that shard would hold up every round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.corpus.batches import Encoded, RowMetadata, no_columns
from ldaspark.corpus.passage_spans import Passages
from ldaspark.settings.limits import MAX_DOC_TOKENS

UNCUT = -1
_NEVER_CUT = 100_000  # tokens
_PIECE = 5000, 60_000  # tokens at least, and at most


class Pieces(NamedTuple):
    metadata: RowMetadata  # each piece's own key and digest are its document's, plus its place
    documents: Documents
    places: NDArray[np.int64]  # in its document, or UNCUT


class Cut(NamedTuple):
    over: int = MAX_DOC_TOKENS
    into: int = MAX_DOC_TOKENS

    @classmethod
    def for_shards_of(cls, tokens: int) -> "Cut":
        """Choose how to cut documents, so that a shard of this size holds some dozens of pieces."""
        return cls(max(tokens // 2, _NEVER_CUT), int(np.clip(tokens // 32, *_PIECE)))

    def applies(self, batch: Encoded) -> NDArray[np.bool_]:
        if passages := Passages.of(batch.metadata):
            counts = np.bincount(
                passages.rows[passages.spans[:, 2] > 0], minlength=len(batch.n_unknown)
            )
            return batch.metadata.trains & (counts > 1)
        return batch.metadata.trains & (batch.documents.lengths > self.over)

    def pieces(self, batch: Encoded) -> Pieces:
        """Cut long documents. Tokens go to the pieces in turn, so each has the mixture of the whole."""
        metadata = batch.metadata
        documents = batch.documents
        is_cut = self.applies(batch)
        if not is_cut.any():
            return Pieces(metadata, documents, np.full(len(is_cut), UNCUT))
        if passages := Passages.of(metadata):
            return _by_passages(batch, passages, is_cut)
        counts = np.where(is_cut, -(-documents.lengths // self.into), 1)
        rows = np.repeat(np.arange(len(counts)), counts)
        firsts = starts_of(counts)
        owners = documents.owners()
        places = np.arange(len(rows)) - firsts[rows]
        pieces = firsts[owners] + documents.positions() % counts[owners]
        starts = starts_of(np.bincount(pieces, minlength=len(rows)))
        metadata = metadata.take(rows)
        return Pieces(
            metadata._replace(keys=metadata.keys + places, digests=metadata.digests + places),
            Documents(starts, documents.words[np.argsort(pieces, kind="stable")]),
            np.where(is_cut[rows], places, UNCUT),
        )


def _by_passages(batch: Encoded, passages: Passages, is_cut: NDArray[np.bool_]) -> Pieces:
    """Make a piece of each passage that has a known word."""
    has_words = passages.spans[:, 2] > 0
    rows = passages.rows[has_words]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    metadata = batch.metadata._replace(kept=no_columns(len(is_cut))).take(rows)
    return Pieces(
        metadata._replace(keys=metadata.keys + places, digests=metadata.digests + places),
        passages.documents(batch.documents).take(has_words),
        np.where(is_cut[rows], places, UNCUT),
    )
