"""ldaspark on a prepared corpus, through the pipeline that users run, with no Spark."""

from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from corpora import Corpus

import ldaspark


class Run(NamedTuple):
    seconds: float  # of the rounds
    topic_word: np.ndarray  # in the corpus's word order
    model: ldaspark.TopicModel


def train(corpus: Corpus, threads: int, **settings: Any) -> Run:
    with patch("ldaspark.arrays.pool.cores", lambda: threads):
        model = ldaspark.fit(corpus.train_words(), min_doc_count=1, **settings)
    return Run(model.manifest["timings"]["rounds"], in_order(model, corpus), model)


def in_order(model: ldaspark.TopicModel, corpus: Corpus) -> np.ndarray:
    """A word that a sample of the corpus lacks has next to no probability."""
    ids = model.encoder.ids(corpus.vocabulary)
    return np.where(ids >= 0, model.topic_word[:, ids], 1e-9)
