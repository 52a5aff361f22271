"""Running the sampler to its end, through lost executors and restarts."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame

from ldaspark.errors import DriftError
from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.shard import Shard
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.spark import failures, sharding
from ldaspark.spark.checkpoints import Checkpoints
from ldaspark.spark.engine import SparkEngine
from ldaspark.spark.resources import Layout
from ldaspark.spark.session import is_local

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_ATTEMPTS = 5  # in a row, without getting further


class Progress(NamedTuple):
    """Attached, as `progress`, to the log record of each round."""

    sweeps: int
    total: int
    temperature: float | None
    tokens_per_second: float
    seconds_left: float


class Fit:
    def __init__(
        self,
        sharded: sharding.Sharded,
        sampler: Sampler,
        layout: Layout,
        checkpoints: Checkpoints | None,
    ) -> None:
        self._sharded, self._sampler, self._layout = sharded, sampler, layout
        self._checkpoints = checkpoints
        self._spark = sharded.documents.sparkSession
        self._engine: SparkEngine | ThreadEngine | None = None
        self._reached = 0
        self.start_seconds = 0.0

    def run(self, finish: Callable[[State, "RDD[Shard]"], Result]) -> Result:
        """`finish` may be called again, since the shards that it reads can be lost too.

        Spark retries a task itself. But a lost executor takes its shards with it, and then the run
        goes back to the last checkpoint; the rounds since then repeat exactly.
        """
        attempts, furthest = 0, -1
        while True:
            try:
                state, engine = self._sample()
                return finish(state, self._shards(engine))
            except (*failures.SPARK_ERRORS, DriftError) as error:
                attempts = 1 if self._reached > furthest else attempts + 1
                furthest = max(furthest, self._reached)
                if attempts == _ATTEMPTS or failures.is_hopeless(error):
                    raise
                log.warning("Recovering from a failure: %s", failures.cause(error))
            finally:
                self._release()

    def _sample(self) -> tuple[State, SparkEngine | ThreadEngine]:
        sampler, checkpoints, began = self._sampler, self._checkpoints, time.perf_counter()
        resumed = self._resume()
        if resumed:
            state, engine = resumed
        else:
            engine = self._load(self._sharded.shard_rows())
            state = sampler.start(engine)
        self.start_seconds = time.perf_counter() - began
        for state in sampler.rounds(engine, state):  # noqa: B020
            self._report(state)
            if checkpoints and checkpoints.due(state):
                began = time.perf_counter()
                sampler.check(engine, state)
                checkpoints.save(state, self._shards(engine), began)
        sampler.check(engine, state)
        return state, engine

    def _resume(self) -> tuple[State, SparkEngine | ThreadEngine] | None:
        if not self._checkpoints:
            return None
        for folder in self._checkpoints.usable():
            try:
                state, rows = self._checkpoints.load(folder, self._sampler.n_words)
                engine = self._load(rows)
                self._sampler.check(engine, state)
            except (*failures.SPARK_ERRORS, DriftError, OSError, pa.ArrowException):
                log.warning("The checkpoint %s is torn or unreadable; going further back.", folder)
                log.debug("Why", exc_info=True)
            else:
                log.info("Resuming after sweep %d.", state.sweeps)
                return state, engine
        return None

    def _load(self, rows: DataFrame) -> SparkEngine | ThreadEngine:
        self._release()
        n_topics, layout = self._sampler.unit.n_topics, self._layout
        shards = sharding.from_frame(rows, n_topics, layout.partitions)
        if self._sampler.settings.engine == "threads":
            local = is_local(self._spark)
            self._engine = ThreadEngine(
                list(shards.toLocalIterator()), layout.partitions if local else None
            )
        else:
            self._engine = SparkEngine(shards, n_topics, layout.word_ranges)
        return self._engine

    def _shards(self, engine: SparkEngine | ThreadEngine) -> "RDD[Shard]":
        if isinstance(engine, SparkEngine):
            return engine.shards
        return self._spark.sparkContext.parallelize(engine.shards, self._layout.partitions)

    def _release(self) -> None:
        if self._engine:
            with suppress(*failures.SPARK_ERRORS, OSError):  # Spark may be what failed
                self._engine.close()

    def _report(self, state: State) -> None:
        self._reached = state.sweeps
        recent = state.trace[-11:]
        before = recent[0].iteration if len(recent) > 1 else 0
        pace = sum(row.seconds for row in recent[1:] or recent) / (state.sweeps - before)
        total = state.schedule.iterations
        rate, left = self._sampler.n_tokens / pace, pace * (total - state.sweeps)
        progress = Progress(state.sweeps, total, recent[-1].temperature, rate, left)
        log.debug("Sweep %d of %d", state.sweeps, total, extra={"progress": progress})
