"""ldaspark on a prepared corpus, with no Spark: the shards, step and loop that every engine runs."""

import time
from typing import Any, NamedTuple

import numpy as np
from corpora import Corpus, as_arrays

from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.priors import Steer, unit_priors
from ldaspark.gibbs.schedule import COLD, plan
from ldaspark.gibbs.shard import Shard, default_shards, pack
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.settings import SamplerSettings


class Run(NamedTuple):
    seconds: float
    topic_word: np.ndarray
    state: State
    shards: list[Shard]


def train(corpus: Corpus, threads: int, steers: list[Steer] | None = None, **values: Any) -> Run:
    settings, n_words = SamplerSettings.of(values), len(corpus.vocabulary)
    count = settings.shards or default_shards(corpus.n_tokens)
    shards = [pack(number, as_arrays(corpus.train[number::count])) for number in range(count)]
    unit = unit_priors(steers or [Steer()] * settings.topics, n_words)
    sampler = Sampler(settings, plan(settings, COLD), unit, n_words, corpus.n_tokens)
    engine = ThreadEngine(shards, threads)
    state = sampler.start(engine)
    began = time.perf_counter()
    for state in sampler.rounds(engine, state):  # noqa: B007, B020
        pass
    seconds = time.perf_counter() - began
    return Run(seconds, sampler.estimate(state).rows(np.arange(n_words)).T, state, engine.shards)
