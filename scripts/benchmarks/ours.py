"""ldaspark on a prepared corpus, with no Spark: the shards, step and loop that every engine runs."""

import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from corpora import Corpus, as_arrays

from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.priors import Steer, unit_priors
from ldaspark.gibbs.schedule import COLD, WARM, plan
from ldaspark.gibbs.shard import Shard, default_shards, pack
from ldaspark.gibbs.step import Outcome, Task
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.model.topic_model import TopicModel
from ldaspark.model.warm_start import refit
from ldaspark.settings import SamplerSettings
from ldaspark.text.rules import TextRules
from ldaspark.text.vocabulary import Encoder


class _TimedEngine(ThreadEngine):
    def __init__(self, shards: list[Shard], threads: int) -> None:
        super().__init__(shards, threads)
        self.seconds: list[float] = []

    def run(self, task: Task) -> list[Outcome]:
        began = time.perf_counter()
        outcomes = super().run(task)
        self.seconds.append(time.perf_counter() - began)
        return outcomes


class Run(NamedTuple):
    seconds: float  # of the rounds
    sweep_seconds: list[float]  # of each round, without the driver's part
    model: TopicModel
    state: State
    shards: list[Shard]

    @property
    def topic_word(self) -> np.ndarray:
        return self.model.topic_word


def train(
    corpus: Corpus,
    threads: int,
    steers: list[Steer] | None = None,
    previous: TopicModel | None = None,
    **values: Any,
) -> Run:
    settings, words = SamplerSettings.of(values), corpus.vocabulary
    count = settings.shards or default_shards(corpus.n_tokens)
    shards = [pack(number, as_arrays(corpus.train[number::count])) for number in range(count)]
    unit = unit_priors(steers or [Steer()] * settings.topics, len(words))
    counts, unnamed = np.bincount(np.concatenate(corpus.train)), [None] * settings.topics
    earlier = previous and refit(
        previous, Encoder(TextRules(), words).ids(previous.vocabulary), counts, unit, unnamed
    )
    sampler = Sampler(
        settings,
        plan(settings, WARM if previous else COLD),
        unit,
        len(words),
        corpus.n_tokens,
        earlier,
    )
    engine = _TimedEngine(shards, threads)
    start = sampler.start(engine)
    began = time.perf_counter()
    (state,) = deque(sampler.rounds(engine, start), maxlen=1)
    seconds = time.perf_counter() - began
    model = TopicModel(
        words,
        counts,
        TextRules(),
        sampler.estimate(state),
        list(range(settings.topics)),
        [],
        unnamed,
    )
    return Run(seconds, engine.seconds[1:], model, state, engine.shards)
