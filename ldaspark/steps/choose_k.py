"""Choose K: find how many topics a corpus bears, by short runs on two halves of a bounded sample."""

import logging
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ldaspark.arrays import pool
from ldaspark.arrays.documents import Documents
from ldaspark.gibbs.cooccurrence import pair_counts
from ldaspark.gibbs.loop import sampler_for
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.gibbs.transposing import pack
from ldaspark.metrics import coherence
from ldaspark.model import matching
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import SamplerSettings
from ldaspark.text.rules import TextRules

log = logging.getLogger(__name__)

CANDIDATES = 5, 10, 20, 40, 80, 160, 320
_TOKENS = 1_000_000  # of the sample
_SWEEPS = 30
_RECURRENCE_SIMILARITY = 0.5  # the similarity at which a topic has recurred
_EMPTY_TOPIC_SHARE = 0.1  # of an average topic's share
_MIN_RECURRENCE = 0.6
_MAX_NPMI_DROP = 0.1  # of NPMI, from the best so far
_FEW_TOPICS = 20  # Fewer topics may fail only because they join subjects at random.
_PATIENCE = 2  # failures in a row that end the search


class Trial(NamedTuple):
    recurrence: float  # the share of one half's topics that are not empty, and that the other finds
    npmi: float  # of one half's topics, in the other half's documents


def choose(sample: Documents, candidates: Sequence[int] = CANDIDATES) -> int:
    """Return the greatest candidate whose topics recur and stay coherent, or else the least one."""
    sample = sample.between(0, max(int(np.searchsorted(sample.starts, _TOKENS)) - 1, 0))
    words, codes = np.unique(sample.words, return_inverse=True)
    sample = sample._replace(words=codes.astype(np.int32))
    halves = [sample.take(np.arange(first, len(sample.lengths), 2)) for first in (0, 1)]
    chosen = None
    best_npmi = -1.0
    failures = 0
    for n_topics in candidates:
        if failures == _PATIENCE or n_topics > min(len(words), len(halves[1].lengths)):
            break
        recurrence, npmi = _trial(halves, len(words), n_topics)
        log.info(
            "With %d topics, %.0f%% recur in both halves of a sample, and coherence is %.2f.",
            n_topics,
            100 * recurrence,
            npmi,
        )
        best_npmi = max(best_npmi, npmi)
        holds = recurrence >= _MIN_RECURRENCE and npmi >= best_npmi - _MAX_NPMI_DROP
        chosen = n_topics if holds else chosen
        failures = 0 if holds or n_topics < _FEW_TOPICS else failures + 1
    if chosen is None:
        log.warning(
            "At no number of topics do most of them recur, so it is the least, %d. More text would help.",
            candidates[0],
        )
        return candidates[0]
    log.info(
        "%d topics are the most of which %.0f%% recur, with coherence within %.1f of the best.",
        chosen,
        100 * _MIN_RECURRENCE,
        _MAX_NPMI_DROP,
    )
    return chosen


def _trial(halves: Sequence[Documents], n_words: int, n_topics: int) -> Trial:
    first, second = pool.on_threads(partial(_trained, n_words, n_topics), halves, pool.cores())
    is_full = first.shares >= _EMPTY_TOPIC_SHARE / n_topics
    recurring = sum(
        is_full[pair.first] for pair in matching.match(first, second, _RECURRENCE_SIMILARITY)
    )
    together = pair_counts(halves[1], coherence.top_words(first), n_words)
    npmi = coherence.coherence(together, len(halves[1].lengths))["npmi"]
    return Trial(recurring / n_topics, round(float(np.mean(npmi)), 4))


def _trained(n_words: int, n_topics: int, documents: Documents) -> TrainedModel:
    settings = SamplerSettings.of({"topics": n_topics, "iterations": _SWEEPS})
    counts = np.bincount(documents.words, minlength=n_words)
    sampler = sampler_for(
        settings, shape_of_priors([Steer()] * n_topics, n_words), counts, documents
    )
    engine = ThreadEngine([pack(0, documents)])
    (state,) = deque(sampler.rounds(engine, sampler.start(engine)), maxlen=1)
    words = list(map(str, range(n_words)))
    ids = list(range(n_topics))
    return TrainedModel(
        words, counts, TextRules(as_given=True), sampler.estimate(state), ids, [], []
    )
