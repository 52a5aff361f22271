"""Running the sampler to its end, through lost executors and restarts."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from ldaspark.corpus import sharding
from ldaspark.errors import DriftError, InputChangedError, InputError, StorageError
from ldaspark.execution.backend import Backend, ShardEngine
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.layout import Layout
from ldaspark.gibbs.kernels import pool
from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.shard import Shard
from ldaspark.gibbs.threads import ThreadEngine
from ldaspark.pipeline.preparing import Sharded
from ldaspark.storage.checkpoints import SHARDS, Checkpoints, shard_of, shard_row
from ldaspark.storage.location import Location
from ldaspark.storage.parts import Rows

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_ATTEMPTS = 8  # in a row, without getting further


class Progress(NamedTuple):
    """Attached, as `progress`, to the log record of each round."""

    sweeps: int
    total: int
    temperature: float | None
    tokens_per_second: float
    seconds_left: float


class _OnThreads(ThreadEngine):
    def __init__(self, backend: Backend, shards: Dataset[Shard], threads: int) -> None:
        super().__init__(list(shards.iterate()) if backend.is_lazy else shards.collect(), threads)
        self._backend, self._partitions = backend, shards.n_partitions

    def state(self) -> Dataset[Shard]:
        shards, count = self.shards, self._partitions
        return self._backend.parallelize([shards[first::count] for first in range(count)])


class Sampling:
    def __init__(
        self,
        backend: Backend,
        sharded: Sharded,
        sampler: Sampler,
        layout: Layout,
        checkpoints: Checkpoints | None,
    ) -> None:
        self._backend, self._sharded, self._sampler, self._layout = (
            backend,
            sharded,
            sampler,
            layout,
        )
        self._checkpoints = checkpoints
        self._engine: ShardEngine | None = None
        self._reached = self.recoveries = 0
        self.start_seconds = 0.0

    def run(self, finish: Callable[[State, Dataset[Shard]], Result]) -> Result:
        """`finish` may be called again, since the shards that it reads can be lost too.

        Spark retries a task itself. But a lost executor takes its shards with it, and then the run
        goes back to the last checkpoint; the rounds since then repeat exactly.
        """
        failures: tuple[type[Exception], ...] = *self._backend.errors, DriftError
        attempts, furthest = 0, -1
        while True:
            try:
                state, engine = self._sample()
                return finish(state, engine.state())
            except failures as error:
                attempts = 1 if self._reached > furthest else attempts + 1
                furthest = max(furthest, self._reached)
                cause = (
                    str(error)
                    if isinstance(error, DriftError)
                    else self._backend.recoverable(error)
                )
                if attempts == _ATTEMPTS or not cause:
                    raise
                log.warning("Recovering from a failure: %s", cause)
                self.recoveries += 1
                if self._checkpoints:
                    self._checkpoints.hasten()
            finally:
                self._release()

    def _sample(self) -> tuple[State, ShardEngine]:
        sampler, checkpoints, began = self._sampler, self._checkpoints, time.perf_counter()
        if resumed := self._resume():
            state, engine = resumed
        else:
            engine = self._load(
                sharding.packed(self._sharded.batches, self._sharded.plan, self._layout.tasks)
            )
            state = sampler.start(engine)
            if state.counts.values.sum() != sampler.n_tokens:
                raise InputChangedError
        self.start_seconds += time.perf_counter() - began
        for state in sampler.rounds(engine, state):  # noqa: B020
            self._report(state)
            if checkpoints and checkpoints.due(state):
                checkpoints.save(state, partial(self._write_shards, engine, state))
        sampler.check(engine, state)
        return state, engine

    def _write_shards(self, engine: ShardEngine, state: State, folder: Location) -> None:
        self._sampler.check(engine, state)
        rows = engine.state().map(lambda shard: Rows("shards", shard_row(shard)))
        self._backend.write(rows, folder, {"shards": SHARDS})

    def _resume(self) -> tuple[State, ShardEngine] | None:
        if not self._checkpoints:
            return None
        backend, layout = self._backend, self._layout
        failures: tuple[type[Exception], ...] = (
            *backend.errors,
            DriftError,
            InputError,
            OSError,
            pa.ArrowException,
        )
        for folder in self._checkpoints.usable():
            try:
                state = self._checkpoints.load(folder, self._sampler.n_words)
                tables = backend.reader().stored(folder / "shards").tables(SHARDS)
                engine = self._load(
                    tables.map_partitions(
                        partial(_keyed_shards, layout.tasks, layout.n_topics)
                    ).shuffle(layout.partitions)
                )
                self._sampler.check(engine, state)
            except StorageError:
                raise  # which is no reason to give up a checkpoint
            except failures as error:
                if (
                    isinstance(error, backend.errors)
                    and backend.recoverable(error)
                    and self.recoveries % _ATTEMPTS < _ATTEMPTS // 2
                ):
                    raise  # the fault may be the cluster's, and not the checkpoint's
                log.warning("The checkpoint %s is torn or unreadable; going further back.", folder)
                log.debug("Why", exc_info=True)
            else:
                log.info("Resuming after sweep %d.", state.sweeps)
                return state, engine
        return None

    def _load(self, shards: Dataset[Shard]) -> ShardEngine:
        self._release()
        backend, here = self._backend, self._sampler.settings.engine == "threads"
        remote = None if here else backend.engine(shards, self._layout, bool(self.recoveries))
        self._engine = remote or _OnThreads(backend, shards, min(pool.cores(), backend.cores))
        return self._engine

    def _release(self) -> None:
        if self._engine:
            with suppress(*self._backend.errors, OSError):  # the backend may be what failed
                self._engine.close()
            self._engine = None

    def _report(self, state: State) -> None:
        self._reached = state.sweeps
        recent = state.trace[-11:]
        before = recent[0].iteration if len(recent) > 1 else 0
        pace = sum(row.seconds for row in recent[1:] or recent) / (state.sweeps - before)
        total = state.schedule.iterations
        rate, left = self._sampler.n_tokens / pace, pace * (total - state.sweeps)
        progress = Progress(state.sweeps, total, recent[-1].temperature, rate, left)
        log.debug("Sweep %d of %d", state.sweeps, total, extra={"progress": progress})


def _keyed_shards(
    tasks: Any, n_topics: int, tables: Iterable[pa.Table]
) -> Iterator[tuple[int, Shard]]:
    for table in tables:
        for row in table.select(SHARDS.names).to_pylist():
            yield int(tasks[row["number"]]), shard_of(row, n_topics)
