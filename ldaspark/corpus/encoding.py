"""Tokens to word ids."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.corpus import hashes
from ldaspark.corpus.batches import (
    EMPTY,
    NO_WORDS,
    OK,
    Encoded,
    Facts,
    Tokenised,
    check_lengths,
    no_columns,
)
from ldaspark.errors import InputError
from ldaspark.gibbs.documents import Documents
from ldaspark.text.vocabulary import Encoder


def encode(encoder: Encoder, are_bags: bool, batch: Tokenised) -> Encoded:
    """A bag lists a word's tokens together, so half of it would give the other half away."""
    documents, n_unknown = encoder(batch.tokens)
    statuses = batch.facts.statuses
    statuses = np.where((statuses == OK) & (documents.lengths == 0), np.int8(NO_WORDS), statuses)
    documents = documents.scrambled() if are_bags else documents
    return Encoded(batch.facts._replace(statuses=statuses), documents, n_unknown)


def of_bags(partition: int, batches: Iterable[Documents]) -> Iterator[Encoded]:
    """Count vectors, as word ids in order. Rows are numbered only so that copies can be told apart."""
    first = partition << 40
    for bags in batches:
        data = bags.words.astype("<i4").tobytes()
        keys = hashes.of_bytes(
            data[start:end] for start, end in pairwise((bags.starts * 4).tolist())
        )
        ids, nothing = pa.array(first + np.arange(len(keys))), np.zeros(len(keys), bool)
        statuses = np.where(bags.lengths > 0, OK, EMPTY).astype(np.int8)
        facts = Facts(
            ids,
            keys,
            keys,
            hashes.digests(keys, ids),
            statuses,
            nothing,
            nothing,
            no_columns(len(keys)),
        )
        yield Encoded(facts, bags.scrambled(), np.zeros(len(keys), np.int64))
        first += len(keys)


def from_counts(cell_starts: NDArray[Any], words: NDArray[Any], counts: NDArray[Any]) -> Documents:
    """From the cells of a sparse matrix, row by row."""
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
