"""Tokens to word ids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import Integers
from ldaspark.corpus.batches import (
    NO_WORDS,
    OK,
    Encoded,
    Tokenised,
    check_lengths,
)
from ldaspark.errors import InputError
from ldaspark.text.vocabulary import Encoder


def encode(encoder: Encoder, are_bags: bool, batch: Tokenised) -> Encoded:
    """Replace tokens by word ids. Bags of words are shuffled, so either half is a fair sample."""
    documents, n_unknown = encoder(batch.tokens)
    statuses = batch.metadata.statuses
    statuses = np.where((statuses == OK) & (documents.lengths == 0), np.int8(NO_WORDS), statuses)
    documents = documents.scrambled() if are_bags else documents
    return Encoded(batch.metadata._replace(statuses=statuses), documents, n_unknown)


def from_counts(cell_starts: Integers, words: Integers, counts: NDArray[Any]) -> Documents:
    """Make documents from the cells of a sparse matrix of counts, given row by row."""
    if len(wrong := counts[~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts)))]):
        raise InputError(
            f"The vectors must hold whole counts, but one holds {wrong[0]:g}. Gibbs sampling assigns"
            " tokens, not weights: drop IDF or any other scaling, and pass CountVectorizer's output."
        )
    starts = np.append(0, np.cumsum(counts))[cell_starts]
    check_lengths(np.diff(starts))
    return Documents(
        starts.astype(np.int64), np.repeat(words.astype(np.int32), counts.astype(np.int64))
    )
