"""Sample: run the sampler's rounds to the end, from its start or from a checkpoint."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import NamedTuple, TypeVar

import pyarrow as pa

from ldaspark.errors import DriftError, InputChangedError, InputError, StorageError
from ldaspark.execution.backend import Backend, ShardEngine, write_now
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import stored_table
from ldaspark.execution.layout import Layout
from ldaspark.execution.progress import Progress
from ldaspark.execution.recovery import Recovery
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.loop import Sampler, State
from ldaspark.gibbs.packed_shard import Shard
from ldaspark.gibbs.schedule import MAX_SAMPLE_SHARE
from ldaspark.steps.shard import Shards
from ldaspark.storage.checkpoints import SHARDS, Checkpoints, shard_of, shard_row
from ldaspark.storage.part_files import Rows

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_PACE_ROUNDS = 10  # that the time left is estimated from


class Chain(NamedTuple):
    """A finished run of the sampler."""

    state: State
    estimate: Estimate
    shards: Callable[[], Dataset[Shard]]  # with each token's last topic
    free_shards: Callable[[], None]
    start_seconds: float
    checkpoint_seconds: float


class _Stage(NamedTuple):
    """Some documents, with the sampler that sweeps them and their place on the cores."""

    shards: Shards
    sampler: Sampler
    layout: Layout
    packed: Callable[[], Dataset[Shard]] | None = None  # if their packing has begun

    def of_a_sample(self) -> "_Stage | None":
        if not self.sampler.sample_first:
            return None
        plan = self.shards.plan.of_a_sample(self.sampler.sample_first.share)
        n_tokens = int(plan.buckets.tokens.sum())
        if (
            n_tokens > 1.5 * MAX_SAMPLE_SHARE * self.sampler.n_tokens
        ):  # as when it has a text's many copies
            return None
        layout = self.layout.for_shards(plan.tokens_per_shard)
        return _Stage(self.shards._replace(plan=plan), self.sampler.for_a_sample(n_tokens), layout)


def sample(
    backend: Backend,
    shards: Shards,
    sampler: Sampler,
    layout: Layout,
    checkpoints: Checkpoints | None,
    use: Callable[[Chain], Result],
    packed: Callable[[], Dataset[Shard]] | None = None,
) -> Result:
    """Sample to the end, and return what `use` makes of the chain. Give `packed` if packing has begun.

    Spark retries a task itself. But a lost executor takes its shards with it, whose lineage is cut at
    every round. So both are then tried again from the last checkpoint, and the rounds repeat exactly.
    """
    recovery = Recovery(backend, checkpoints)
    whole = _Stage(shards, sampler, layout, packed)
    while True:
        with recovery.attempt(), ExitStack() as engines:
            return use(_chain(backend, whole, recovery, engines))


def _chain(backend: Backend, whole: _Stage, recovery: Recovery, engines: ExitStack) -> Chain:
    """Sample to the end: first a sample of the documents, if there is one, and then all of them.

    The chain's shards are held until `engines` is closed.
    """
    began = time.perf_counter()
    first = whole.of_a_sample() or whole
    resumed = _resume(backend, first, whole, recovery, engines)
    stage, engine, state = resumed or (first, *_start(backend, first, recovery, engines))
    if stage is not whole:
        share = stage.sampler.n_tokens / whole.sampler.n_tokens
        log.info("Finding the topics in a sample: %.0f%% of the tokens.", 100 * share)
    start_seconds = time.perf_counter() - began
    state = _rounds(backend, stage.sampler, engine, state, recovery)

    if stage is not whole:
        log.info("Sweeping all the documents.")
        began = time.perf_counter()
        engines.close()
        stage = whole._replace(sampler=whole.sampler.after(stage.sampler, state))
        engine, started = _start(backend, stage, recovery, engines)
        start_seconds += time.perf_counter() - began
        state = _rounds(
            backend, stage.sampler, engine, started._replace(trace=state.trace), recovery
        )
    checkpoint_seconds = recovery.checkpoints.seconds if recovery.checkpoints else 0.0
    estimate = stage.sampler.estimate(state)
    return Chain(state, estimate, engine.state, engines.close, start_seconds, checkpoint_seconds)


def _start(
    backend: Backend, stage: _Stage, recovery: Recovery, engines: ExitStack
) -> tuple[ShardEngine, State]:
    packed = stage.packed() if stage.packed else stage.shards.packed(stage.layout)
    engine = engines.enter_context(_engine(backend, packed, stage.layout, recovery))
    state = stage.sampler.start(engine)
    packed.unpersist()
    if state.counts.values.sum() != stage.sampler.n_tokens:
        raise InputChangedError
    return engine, state


def _rounds(
    backend: Backend, sampler: Sampler, engine: ShardEngine, state: State, recovery: Recovery
) -> State:
    checkpoints = recovery.checkpoints
    for state in sampler.rounds(engine, state):  # noqa: B020
        recovery.note_progress(state.sweeps)
        _log_progress(state, sampler.n_tokens)
        if checkpoints and checkpoints.due(state):
            with checkpoints.saving(state) as folder:
                sampler.check(engine, state)
                rows = engine.state().map(lambda shard: Rows("shards", shard_row(shard)))
                write_now(backend, rows, folder, {"shards": SHARDS})
    sampler.check(engine, state)
    return state


@contextmanager
def _engine(
    backend: Backend, shards: Dataset[Shard], layout: Layout, recovery: Recovery
) -> Iterator[ShardEngine]:
    engine = backend.engine(shards, layout, replicate=recovery.failures > 0)
    try:
        yield engine
    finally:
        with suppress(*backend.errors, OSError):  # the backend may be what failed
            engine.close()


def _resume(
    backend: Backend, first: _Stage, whole: _Stage, recovery: Recovery, engines: ExitStack
) -> tuple[_Stage, ShardEngine, State] | None:
    """Load the newest checkpoint whose counts agree with its shards, if there is one."""
    if not (checkpoints := recovery.checkpoints):
        return None
    failures: tuple[type[Exception], ...] = (
        *backend.errors,
        DriftError,
        InputError,
        OSError,
        pa.ArrowException,
    )
    for folder in checkpoints.usable():
        try:
            state = checkpoints.load(folder, whole.sampler.n_words)
            stage = whole if state.schedule.first else first
            _, sampler, layout, _ = stage
            stored = stored_table(backend, folder / "shards")
            tables = stored.read(SHARDS)
            shards = tables.map_partitions(partial(_shards_by_task, layout)).shuffle(
                layout.partitions
            )
            engine = engines.enter_context(_engine(backend, shards, layout, recovery))
            sampler.check(engine, state)
        except failures as error:
            engines.close()
            if isinstance(error, StorageError) or recovery.may_be_transient(error):
                raise
            log.warning("The checkpoint %s is torn or unreadable; going further back.", folder)
            log.debug("Why", exc_info=True)
        else:
            log.info("Resuming after sweep %d.", state.sweeps)
            return stage, engine, state
    return None


def _shards_by_task(layout: Layout, tables: Iterable[pa.Table]) -> Iterator[tuple[int, Shard]]:
    for table in tables:
        for row in table.to_pylist():
            yield int(layout.tasks[row["number"]]), shard_of(row["number"], row, layout.n_topics)


def _log_progress(state: State, n_tokens: int) -> None:
    # The first round of all also compiles the kernels, so it counts only while it is alone.
    first = state.schedule.first
    recent = [row for row in state.trace[-_PACE_ROUNDS - 1 :] if row.iteration > first]
    sweeps_before = recent[0].iteration if len(recent) > 1 else first
    seconds_per_sweep = sum(row.seconds for row in recent[1:] or recent) / (
        state.sweeps - sweeps_before
    )
    total = state.schedule.iterations
    seconds_left = seconds_per_sweep * (total - state.sweeps)
    progress = Progress(
        state.sweeps, total, recent[-1].temperature, n_tokens / seconds_per_sweep, seconds_left
    )
    log.debug("Sweep %d of %d", state.sweeps, total, extra={"progress": progress})
