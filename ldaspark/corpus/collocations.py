"""Pairs of words that stand side by side in a sample of the training text, to name topics by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldaspark.arrays.documents import mixed
from ldaspark.corpus.batches import Tokenised
from ldaspark.text.phrases import neighbours, with_phrases
from ldaspark.text.vocabulary import Encoder

_TOKENS = 1_500_000  # of the sample


class Collocations(NamedTuple):
    keys: NDArray[np.int64]  # of pairs of word ids, ascending
    counts: NDArray[np.int64]
    share: float  # of the text that was looked at


def share_of(n_tokens: int) -> float:
    return min(_TOKENS / max(n_tokens, 1), 1)


def pairs_in(batch: Tokenised, encoder: Encoder, share: float) -> NDArray[np.int64]:
    """Return the key of each pair in the batch's part of the sample. Tokens as given have none."""
    chosen = batch.metadata.trains & (mixed(batch.metadata.keys) / 2.0**64 <= share)
    if batch.tokens.links is None or not chosen.any():
        return np.empty(0, np.int64)
    tokens = with_phrases(batch.tokens.take(chosen), encoder.rules)
    return neighbours(tokens, encoder.ids(tokens.spellings))[1]


def counted(pairs: NDArray[np.int64], share: float) -> Collocations:
    keys, counts = np.unique(pairs, return_counts=True)
    return Collocations(keys, counts, share)


def merge(parts: Sequence[Collocations]) -> Collocations:
    keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([part.counts for part in parts]), len(keys))
    return Collocations(keys, counts.astype(np.int64), parts[0].share)
