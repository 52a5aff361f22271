"""A model in the form that pyLDAvis takes."""

from typing import Any

import numpy as np

from ldaspark.model import neighbours
from ldaspark.parts import store
from ldaspark.storage.location import Location


def arguments(folder: Location, max_documents: int) -> dict[str, Any]:
    """Return pyLDAvis's arguments, without the rows that have no topics, which it would refuse."""
    model = store.load(folder)
    mixtures = []
    lengths = []
    for rows, theta in neighbours.mixtures(model.table_location("doc_topics"), model.n_topics):
        mixtures.append(theta)
        lengths.append(rows["n_tokens"].to_numpy())
        if sum(map(len, lengths)) >= max_documents:
            break
    return {
        "topic_term_dists": model.topic_word,
        "doc_topic_dists": np.concatenate(mixtures)[:max_documents],
        "doc_lengths": np.concatenate(lengths)[:max_documents],
        "vocab": model.vocabulary,
        "term_frequency": model.word_counts,
    }
