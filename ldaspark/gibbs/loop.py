"""The round loop, which serves every engine."""

import time
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ldaspark.errors import DriftError
from ldaspark.gibbs import anchors
from ldaspark.gibbs.documents import Documents
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.kernels import likelihood, pool
from ldaspark.gibbs.kernels.counts import Counts, add
from ldaspark.gibbs.learning import learn
from ldaspark.gibbs.priors import Priors, annealed, classical
from ldaspark.gibbs.schedule import COLD, WARM, Schedule, plan
from ldaspark.gibbs.step import Outcome, Recount, Start, Sweep, Task
from ldaspark.settings import SamplerSettings

_SCORE_EVERY = 10
_LEARN_EVERY = 5


class Engine(Protocol):
    def run(self, task: Task) -> list[Outcome]:
        """Advance every shard. The outcomes cover each shard once, grouped in any way."""


class TraceRow(NamedTuple):
    iteration: int
    temperature: float | None  # None under fixed or learned priors
    log_likelihood: float | None
    seconds: float


class State(NamedTuple):
    """With the shards' topics, all that the next round depends on."""

    sweeps: int
    schedule: Schedule  # stopping early shortens its burn-in
    counts: Counts
    learned: Priors | None = None
    count_sums: Counts | None = None
    samples: int = 0
    trace: tuple[TraceRow, ...] = ()


class Sampler(NamedTuple):
    """One training run. `prior_shape` is the shape of its priors; `earlier`, a model to start from."""

    settings: SamplerSettings
    schedule: Schedule
    prior_shape: Priors
    n_words: int
    n_tokens: int
    earlier: Estimate | None = None
    settled: Priors | None = None  # to go on with, in place of annealing

    def start(self, engine: Engine) -> State:
        priors = self._priors_at(self.schedule.start)
        outcomes = engine.run(Start(self.settings.seed, self.n_words, priors, self.earlier))
        counts = add([each.delta for each in outcomes], priors.n_topics, pool.cores())
        return State(0, self.schedule, counts, self.settled)

    def rounds(self, engine: Engine, state: State) -> Iterator[State]:
        while state.sweeps < state.schedule.iterations:
            state = self._round(engine, state)
            yield state

    def check(self, engine: Engine, state: State) -> None:
        outcomes = engine.run(Recount(self.n_words, self.prior_shape.n_topics))
        if not add([each.delta for each in outcomes], self.prior_shape.n_topics).equals(
            state.counts
        ):
            raise DriftError(
                f"After sweep {state.sweeps} the counts differ from a recount of the assignments."
                " Check that every executor has the same ldaspark, and run again to resume."
            )

    def estimate(self, state: State) -> Estimate:
        return Estimate.of(
            state.count_sums or state.counts, state.samples or 1, self._priors(state)
        )

    def _round(self, engine: Engine, state: State) -> State:
        began, schedule, n_topics = time.perf_counter(), state.schedule, self.prior_shape.n_topics
        first = state.sweeps
        bounds = schedule.cooling, schedule.burn_in, schedule.iterations
        end = min(first + self.settings.sweeps_per_merge, *(b for b in bounds if b > first))
        scored = end // _SCORE_EVERY > first // _SCORE_EVERY or end == schedule.iterations
        learning = (
            self.settings.priors == "learned"
            and schedule.cooling <= end <= schedule.burn_in
            and (end in bounds or end // _LEARN_EVERY > first // _LEARN_EVERY)
        )
        priors = self._priors(state)
        target = self._priors_at(schedule.end) if scored else None

        task = Sweep(self.settings.seed, first, end - first, state.counts, priors, target, learning)
        outcomes = engine.run(task)
        counts = add(
            [state.counts, *(outcome.delta for outcome in outcomes)], n_topics, pool.cores()
        )

        annealing = not state.learned and self.settings.priors != "fixed"
        state = state._replace(sweeps=end, counts=counts)
        if learning:
            histogram = add([o.histogram for o in outcomes if o.histogram], n_topics + 1)
            state = state._replace(learned=learn(self.prior_shape, priors, histogram, counts))
        if end > schedule.burn_in:
            sums = (
                add([state.count_sums, counts], n_topics, pool.cores())
                if state.count_sums
                else counts
            )
            state = state._replace(count_sums=sums, samples=state.samples + 1)
        score = None
        if target:
            words = likelihood.words_part(counts, counts.totals(n_topics), target, pool.cores())
            score = (words + sum(outcome.micronats for outcome in outcomes) / 1e6) / self.n_tokens
            if self._is_flat(state, score):
                state = state._replace(schedule=schedule._replace(burn_in=end))
        temperature = schedule.temperature(first) if annealing else None
        row = TraceRow(end, temperature, score, time.perf_counter() - began)
        return state._replace(trace=(*state.trace, row))

    def _is_flat(self, state: State, score: float) -> bool:
        """Whether the likelihood has stopped moving, between two scores taken after cooling."""
        if state.sweeps >= state.schedule.burn_in:
            return False
        for iteration, _, earlier, _ in reversed(state.trace):
            if earlier is not None and iteration >= state.schedule.cooling:
                change = abs(score - earlier) * _SCORE_EVERY / (state.sweeps - iteration)
                return change < self.settings.stop_tolerance
        return False

    def _priors(self, state: State) -> Priors:
        return state.learned or self._priors_at(state.schedule.temperature(state.sweeps))

    def _priors_at(self, temperature: float) -> Priors:
        settings, prior_shape = self.settings, self.prior_shape
        if settings.priors == "fixed":
            alpha_sum = settings.alpha * prior_shape.n_topics if settings.alpha else 5.0
            alpha = np.asarray(prior_shape.alpha * alpha_sum)
            return classical(prior_shape, alpha, settings.beta or 0.01, self.n_words)
        word_temperature = temperature * settings.word_temperature_ratio
        return annealed(prior_shape, self.n_tokens, temperature, word_temperature)


def sampler_for(
    settings: SamplerSettings,
    prior_shape: Priors,
    word_counts: NDArray[np.int64],
    sample: Documents,
    earlier: Estimate | None = None,
    go_on: bool = False,
) -> Sampler:
    """The one place where a sampler is put together.

    It starts from `earlier`, with that model's own priors if it is to `go_on`; or else from the
    anchor words of the `sample`, or at random.
    """
    schedule = plan(settings, WARM if earlier else COLD)
    if not earlier and settings.init == "anchors":
        earlier = anchors.start(sample, word_counts, prior_shape)
    settled = earlier.priors if earlier and go_on else None
    return Sampler(
        settings, schedule, prior_shape, len(word_counts), int(word_counts.sum()), earlier, settled
    )
