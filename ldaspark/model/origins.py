"""What each topic was when its id was given, or a person last named it."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspark.gibbs.kernels.counts import Counts, from_cells
from ldaspark.model.trained_model import TrainedModel
from ldaspark.text.vocabulary import Encoder

TABLE = "topic_origins"
_SCHEMA = pa.schema({"topic": pa.int32(), "word": pa.string(), "probability": pa.float64()})
_PSEUDO_COUNT_RATIO = 0.4  # tokens that hold a topic to its origin, for each of its own

Origins = Mapping[int, Mapping[str, float]]  # by id, the probabilities of its top words


def current(model: TrainedModel) -> Origins:
    words, probabilities = (part.tolist() for part in model.ranking)
    return {
        topic: dict(zip(map(model.vocabulary.__getitem__, ids), values, strict=True))
        for topic, ids, values in zip(model.topic_ids, words, probabilities, strict=True)
    }


def stored(model: TrainedModel) -> Origins:
    """Return a model's origins. A first model's topics, and an earlier format's, are their own."""
    if not model.folder or TABLE not in model.metadata.tables:
        return current(model)
    return renewed(from_table(model.table(TABLE)), model, ())


def from_table(table: pa.Table) -> Origins:
    origins: dict[int, dict[str, float]] = {}
    for topic, word, probability in zip(*table.cast(_SCHEMA).to_pydict().values(), strict=True):
        origins.setdefault(topic, {})[word] = probability
    return origins


def renewed(origins: Origins, model: TrainedModel, topics: Collection[int]) -> Origins:
    """Return the origins of a model's topics. New ones, and these, start again as they now are."""
    return {
        topic: words if topic in topics else origins.get(topic, words)
        for topic, words in current(model).items()
    }


def as_table(origins: Origins) -> pa.Table:
    cells = [(topic, *cell) for topic, words in origins.items() for cell in words.items()]
    return pa.table(list(map(list, zip(*cells, strict=True))), schema=_SCHEMA)


def similarity(model: TrainedModel, position: int, origin: Mapping[str, float]) -> float:
    """Return the similarity of a topic to an origin, as `TrainedModel.roots` measures it."""
    words, probabilities = (part[position] for part in model.ranking)
    now = dict(zip(words.tolist(), (probabilities / probabilities.sum()).tolist(), strict=True))
    ids = model.encoder.ids_of_foreign_words(list(origin)).tolist()
    total = sum(origin.values())
    products = (
        now.get(word, 0) * then / total for word, then in zip(ids, origin.values(), strict=True)
    )
    return min(float(sum(map(math.sqrt, products))), 1)


def pseudo_counts(
    origins: Mapping[int, Mapping[str, float]],
    sizes: Mapping[int, float],
    encoder: Encoder,
    word_counts: NDArray[np.int64],
) -> Counts:
    """Return counts that draw each origin's words to its topic. `origins` and `sizes` go by position.

    No word holds with more than it has today, so a subject that has gone holds nothing.
    """
    cells: dict[tuple[int, int], float] = {}
    for position, origin in origins.items():
        ids = encoder.ids_of_foreign_words(list(origin)).tolist()
        for word, probability in zip(ids, origin.values(), strict=True):
            if word >= 0:
                cells[word, position] = min(probability * sizes[position], word_counts[word])
    words, positions = np.array(list(cells), np.int64).reshape(-1, 2).T

    values = np.rint(_PSEUDO_COUNT_RATIO * np.array(list(cells.values())))
    return from_cells(
        words[values > 0], positions[values > 0], values[values > 0], len(word_counts)
    )
