"""How new a document is to a model, from 0 to 1. docs/method.md has the formula."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.kernels.theta import Mixtures
from ldaspark.model.themes import surge_weights
from ldaspark.model.trained_model import TrainedModel
from ldaspark.text.vocabulary import Encoder

_HALF_SURPRISE_PROBABILITY = 0.01  # a word's probability at which it is half a surprise
_SURGE_FACTOR = 3
_UNSEEN_COUNT = 3  # that a word outside the vocabulary is taken to have had in training


class Surges(NamedTuple):
    """The words of an input that are far commoner than in training, known to the model or not."""

    words: list[str]
    weights: NDArray[np.float64]
    encoder: Encoder


def surging_words(model: TrainedModel, n_tokens: int, spellings: pa.Table) -> pa.Table:
    """Return the words that surge in the input, with the columns `word`, `count` and `weight`."""
    ranked = spellings.sort_by([("count", "descending"), ("word", "ascending")])
    sums = [("word", "first"), ("count", "sum"), ("doc_count", "sum")]
    terms = ranked.group_by("term", use_threads=False).aggregate(sums)
    counts = terms["count_sum"].to_numpy()
    before = np.append(model.word_counts, 0)[model.encoder.ids(terms["word_first"].to_pylist())]
    expected = np.maximum(before, _UNSEEN_COUNT) * (n_tokens / model.word_counts.sum())
    weights = surge_weights(counts, terms["doc_count_sum"].to_numpy(), expected)
    return pa.table({"word": terms["word_first"], "count": counts, "weight": weights}).filter(
        weights > 0
    )


def novelty(
    model: TrainedModel,
    documents: Documents,
    rows: NDArray[np.int64],
    theta: Mixtures,
    n_unknown: NDArray[np.int64],
    surge: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Add up the words that are unknown, those that the document's topics make unlikely, and `surge`.

    `theta` is of the documents in `rows`. In any other, every word is a whole surprise.
    """
    scored = documents.take(rows)
    surprise = documents.lengths.astype(np.float64)
    surprise[rows] = np.bincount(scored.owners(), surprises(model, scored, theta), len(rows))
    total = surprise + n_unknown + 0.5 + _SURGE_FACTOR * surge
    return np.asarray(np.minimum(total / (documents.lengths + n_unknown + 1) / 2, 1))


def surprises(model: TrainedModel, documents: Documents, theta: Mixtures) -> NDArray[np.float64]:
    """Return how unlikely each token is under its document's topics, from 0 to 1."""
    probabilities = fold_in.token_probabilities(model.estimate, documents, theta)
    return _HALF_SURPRISE_PROBABILITY / (_HALF_SURPRISE_PROBABILITY + probabilities)
