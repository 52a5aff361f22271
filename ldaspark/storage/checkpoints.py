"""Checkpoints in Parquet, which any later run can resume from, on either backend."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from ldaspark.errors import InputError
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.kernels.counts import Counts, from_cells
from ldaspark.gibbs.loop import State, TraceRow
from ldaspark.gibbs.packed_shard import Shard, doc_type, topic_type
from ldaspark.gibbs.priors import Priors
from ldaspark.gibbs.schedule import Schedule
from ldaspark.storage.location import Location
from ldaspark.storage.lock import Lock
from ldaspark.storage.manifest import JsonObject, Record
from ldaspark.storage.snapshots import Snapshot
from ldaspark.version import VERSION

log = logging.getLogger(__name__)

VECTORS = "vectors"  # a folder beside the checkpoints, for what an embedder has computed
_MARK = "complete.json"
_KEPT = 2
_WORK_PER_COST = 25
_MIN_WORK_PER_COST = 3
_FIRST_COST = 1.0  # seconds, before one has been timed
_FIRST_COST_ON_A_CLUSTER = 0.1

_ARRAYS = Shard._fields[1:-1]
TRACE = pa.schema({"iteration": pa.int32(), **dict.fromkeys(TraceRow._fields[1:], pa.float64())})
SHARDS = pa.schema(
    {"number": pa.int32(), **dict.fromkeys([*_ARRAYS, *Evidence._fields], pa.binary())}
)


def trace_table(state: State) -> pa.Table:
    return pa.Table.from_pylist([row._asdict() for row in state.trace], TRACE)


def counts_table(counts: Counts) -> pa.Table:
    columns = [counts.rows().astype(np.int32), counts.topics.astype(np.int32), counts.values]
    return pa.table(columns, ["word_id", "position", "count"])


def counts_of(cells: pa.Table, n_words: int) -> Counts:
    words, topics, values = (cells[name].to_numpy() for name in ("word_id", "position", "count"))
    if len(words) and not (0 <= words.min() <= words.max() < n_words and topics.min() >= 0):
        raise pa.ArrowInvalid("a count is of no word or topic")
    return from_cells(words, topics, values, n_words)


def shard_row(shard: Shard) -> pa.Table:
    """Return a shard as one row, with a column of raw bytes for each of its arrays."""
    arrays = *shard[1:-1], *shard.evidence
    return pa.table([[shard.number], *([array.tobytes()] for array in arrays)], schema=SHARDS)


def shard_of(number: int, row: Mapping[str, bytes], n_topics: int) -> Shard:
    docs = doc_type(len(row["doc_lengths"]) // 4)
    types: list[DTypeLike] = [np.int32, np.int32, docs, topic_type(n_topics), np.int32]
    arrays = [
        np.frombuffer(row[name], kind).copy() for name, kind in zip(_ARRAYS, types, strict=True)
    ]
    evidence = Evidence.from_bytes([row[name] for name in Evidence._fields], len(arrays[-1]))
    return Shard._make([number, *arrays, evidence])


class _Mark(Record):
    """The entries of a checkpoint's mark that say which run it is of."""

    release: str | None = None
    identity: JsonObject = {}
    snapshot: Snapshot | None = None


class Checkpoints:
    """A run's checkpoints. With a `lock`, none is written once another run has taken the output over."""

    def __init__(self, folder: Location, interval: int | None, lock: Lock | None = None) -> None:
        self._folder = folder
        self._interval = interval
        self._lock = lock
        self._identity: JsonObject = {}
        self._snapshot: Snapshot | None = None
        self._since = time.perf_counter()
        self._costs: list[tuple[int, float]] = []  # each one's stage (its first sweep) and seconds
        self._first_cost = _FIRST_COST
        self._work_per_cost = _WORK_PER_COST
        self._last_sweeps = 0

    @property
    def seconds(self) -> float:
        return sum(seconds for _, seconds in self._costs)

    def usable(self) -> list[Location]:
        """Return the checkpoints that are marked complete, the newest first."""
        folders = (self._folder / name for name in reversed(self._folder.names()))
        return [folder for folder in folders if (folder / _MARK).read_json()]

    def snapshot(self) -> Snapshot | None:
        """Return the snapshot of the input that the unfinished run read, if that had one."""
        newest = self._newest()
        return newest.snapshot if newest else None

    def _newest(self) -> _Mark | None:
        """Return what the newest checkpoint says of itself."""
        marks = (_Mark.model_validate((folder / _MARK).read_json()) for folder in self.usable())
        return next(marks, None)

    def adopt(self, identity: JsonObject, discard: bool, snapshot: Snapshot | None = None) -> None:
        """Record what this run depends on, and refuse or discard a checkpoint of another run."""
        self._identity = identity
        self._snapshot = snapshot
        self._since = time.perf_counter()
        newest = self._newest()
        if not newest:
            return
        if newest.release != VERSION:
            log.warning("Starting afresh: the checkpoint is from another release of ldaspark.")
            self._discard()
            return
        changes = [
            f"the {name}" if not name.startswith("--") else f"{name} (was {old!r})"
            for name, old in newest.identity.items()
            if identity.get(name, old) != old
        ]
        # A changed flag explains the changes to what is derived from it.
        changes = [change for change in changes if change.startswith("--")] or changes[:1]
        if changes and not discard:
            raise InputError(
                f"An unfinished run is checkpointed in {self._folder}, but {', '.join(changes)}"
                " changed. Change it back to resume, or add --overwrite to start afresh."
            )
        if changes:
            log.warning("Starting afresh: %s changed since the checkpoint.", ", ".join(changes))
            self._discard()

    def _discard(self) -> None:
        for name in set(self._folder.names()) - {VECTORS}:
            (self._folder / name).delete()

    def start_early(self) -> None:
        """Write the first checkpoint sooner, since a lost executor would undo all that came before it."""
        self._first_cost = _FIRST_COST_ON_A_CLUSTER

    def shorten_interval(self) -> None:
        """Checkpoint twice as often from now on, since a cluster that has lost work will do so again."""
        self._work_per_cost = max(self._work_per_cost // 2, _MIN_WORK_PER_COST)

    def due(self, state: State) -> bool:
        if state.sweeps == state.schedule.iterations:
            return False
        if self._interval:
            return state.sweeps - self._last_sweeps >= self._interval
        # Writing takes a few rounds' time, which is all there is to go by at first.
        guess = max(self._first_cost, 3 * state.trace[-1].seconds)
        # One slow checkpoint may only have waited for a new executor to start.
        # But a sample's were far smaller, so only those of the latest one's stage count.
        recent = [seconds for stage, seconds in self._costs[-2:] if stage == self._costs[-1][0]]
        cost = min(recent, default=guess)
        return time.perf_counter() - self._since > self._work_per_cost * cost

    @contextmanager
    def saving(self, state: State) -> Iterator[Location]:
        """Write a checkpoint. The block must fill `shards/` in the folder that it is given."""
        began = time.perf_counter()
        folder = self._folder / f"{state.sweeps:09d}"
        self._confirm()
        (folder / _MARK).delete()
        folder.delete()
        yield folder
        (folder / "counts").write_table(counts_table(state.counts))
        if state.count_sums:
            (folder / "count_sums").write_table(counts_table(state.count_sums))
        if state.ahead:
            (folder / "ahead").write_table(counts_table(state.ahead))
        (folder / "trace").write_table(trace_table(state))
        mark = {
            "release": VERSION,
            "identity": self._identity,
            "snapshot": self._snapshot,
            "sweeps": state.sweeps,
            "samples": state.samples,
            "runs_ahead": bool(state.ahead),
            "schedule": state.schedule._asdict(),
            "learned": state.learned and state.learned.as_lists(),
            "vector_sums": None if state.vector_sums is None else state.vector_sums.tolist(),
        }
        self._confirm()
        (folder / _MARK).write_json(mark)
        kept = [each.uri for each in self.usable() if each.uri <= folder.uri][:_KEPT]
        for name in self._folder.names():
            if (self._folder / name).uri not in kept and name != VECTORS:
                (self._folder / name / _MARK).delete()
                (self._folder / name).delete()
        self._since = time.perf_counter()
        self._last_sweeps = state.sweeps
        seconds = self._since - began
        self._costs.append((state.schedule.first, seconds))
        log.info("Checkpoint after sweep %d, in %.1f s.", state.sweeps, seconds)

    def _confirm(self) -> None:
        if self._lock:
            self._lock.confirm()

    def load(self, folder: Location, n_words: int) -> State:
        mark = (folder / _MARK).read_json()
        self._last_sweeps = mark["sweeps"]

        def stored(name: str) -> Counts:
            return counts_of((folder / name).read_table(), n_words)

        return State(
            mark["sweeps"],
            Schedule(**mark["schedule"]),
            stored("counts"),
            mark["learned"] and Priors.from_lists(mark["learned"]),
            stored("count_sums") if mark["samples"] else None,
            mark["samples"],
            tuple(TraceRow(**row) for row in (folder / "trace").read_table().to_pylist()),
            np.array(mark["vector_sums"], np.int64) if mark["vector_sums"] else None,
            stored("ahead") if mark["runs_ahead"] else None,
        )
